"""What a forked child must not take over. It gets none of the threads that would let go of these."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar
from weakref import WeakSet


class _Renewable(Protocol):
    def renew_after_fork(self) -> None: ...


Renewable = TypeVar("Renewable", bound=_Renewable)

_files: WeakSet[io.FileIO] = WeakSet()
_renewables: WeakSet[_Renewable] = WeakSet()
_gate = threading.Condition(threading.Lock())
_holding_off = 0


@contextmanager
def holding_off_forks() -> Iterator[None]:
    """For a moment in which descriptors are open that `not_inherited` does not know."""
    global _holding_off
    with _gate:
        _holding_off += 1
    try:
        yield
    finally:
        with _gate:
            _holding_off -= 1
            _gate.notify_all()


def not_inherited(file: io.FileIO) -> io.FileIO:
    """A child closes it, or else it would hold a lock or keep a pipe from ending for as long as it lives."""
    _files.add(file)
    return file


def renewed_in_children(holder: Renewable) -> Renewable:
    _renewables.add(holder)
    return holder


def _wait_at_the_gate() -> None:
    _gate.acquire()
    _gate.wait_for(lambda: not _holding_off)


def _start_afresh() -> None:
    _gate.release()
    for file in list(_files):
        file.close()
    for holder in list(_renewables):
        holder.renew_after_fork()


os.register_at_fork(before=_wait_at_the_gate, after_in_parent=_gate.release, after_in_child=_start_afresh)
