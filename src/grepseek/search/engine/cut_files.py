"""Turns a file that is cut short under a search, as `cp new old` does, into an error.

What was read until then belongs to neither the old file nor the new one. A file that grows, or that
another is renamed over, is no trouble.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from grepseek.base import GrepSeekError

READ_AT_ONCE = 32 << 10
"""`rg` and `grep` take a file of up to this many bytes in one read, so no cut can come in the middle."""
_ENDING_BYTES = 256


class _Ending(NamedTuple):
    inode: int
    end: int
    data: bytes


def cut_error(name: object = "a file") -> GrepSeekError:
    return GrepSeekError(f"{name} was cut short or overwritten during the search. Search again")


@contextmanager
def watching_for_cuts(folder: Path, names: Iterable[str]) -> Iterator[None]:
    """For files that a real program reads. It takes a cut for the file's end, and says nothing."""
    endings = {name: _ending(folder / name) for name in names}
    yield
    for name, before in endings.items():
        now = before and _ending(folder / name, before.end)
        if before and now and now.inode == before.inode and now.data != before.data:
            raise cut_error((folder / name).resolve())


def _ending(path: Path, end: int | None = None) -> _Ending | None:
    """The bytes before `end`, or else the last ones. None for anything but a file that can be read."""
    try:
        if not path.is_file():
            return None
        with path.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            end = status.st_size if end is None else end
            start = max(0, end - _ENDING_BYTES)
            return _Ending(status.st_ino, end, os.pread(file.fileno(), end - start, start))
    except OSError:
        return None
