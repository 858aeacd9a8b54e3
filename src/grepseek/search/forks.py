"""What a forked child must not take over. It gets none of the threads that would let go of these."""

import io
import os
from typing import Protocol, TypeVar
from weakref import WeakSet


class _Renewable(Protocol):
    def renew_after_fork(self) -> None: ...


Renewable = TypeVar("Renewable", bound=_Renewable)

_files: WeakSet[io.FileIO] = WeakSet()
_renewables: WeakSet[_Renewable] = WeakSet()


def not_inherited(file: io.FileIO) -> io.FileIO:
    """A child closes it, or else it would hold a lock or keep a pipe from ending for as long as it lives."""
    _files.add(file)
    return file


def renewed_in_children(holder: Renewable) -> Renewable:
    _renewables.add(holder)
    return holder


def _start_afresh() -> None:
    for file in list(_files):
        file.close()
    for holder in list(_renewables):
        holder.renew_after_fork()


os.register_at_fork(after_in_child=_start_afresh)
