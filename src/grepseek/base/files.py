"""Writing files safely when a process may be killed, or run twice."""

import errno
import fcntl
import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from grepseek.base.errors import GrepSeekError
from grepseek.base.forks import not_inherited

_log = logging.getLogger(__name__)

Stamp = list[int]


class Busy(GrepSeekError):
    """Another process holds the lock."""


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """The system's error for a failed write, as on a full disk, names no file. This gives it one."""
    try:
        yield
    except OSError as error:
        if error.errno is not None and error.filename is None:
            error.filename = str(path)
        raise


def stamp_of(path: str | Path | int) -> Stamp:
    """Empty if there is no such file. The change time is last: unlike the other, no copy can set it back."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would double an idle run)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def partial_path(path: Path) -> Path:
    """Where `replacing` writes, and so what a killed writer leaves."""
    return path.with_name(f".{path.name}.partial")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that takes the name `path` only once it is whole. For one writer at a time."""
    partial, is_ours = partial_path(path), True
    try:
        with naming(path), partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            # If the folder was deleted meanwhile, another writer's half of a file may have this name.
            if not (is_ours := is_named(file.fileno(), partial)):
                raise deleted_meanwhile(path)
        partial.replace(path)
    except BaseException:
        if is_ours:
            partial.unlink(missing_ok=True)
        raise


def deleted_meanwhile(path: Path) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, "it was deleted while it was being written", str(path))


def is_named(descriptor: int, path: Path) -> bool:
    """Whether an open file still has this name."""
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


@contextmanager
def sole_writer(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Make `folder` and hold its lock. The system drops it with the process, so a kill leaves none.

    If another has the lock, this is an error unless `wait` is true.
    """
    if folder.is_file():
        raise GrepSeekError(f"{folder} is a file, and a folder is needed")
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        with not_inherited(io.FileIO(folder / ".lock", "a")) as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Busy(f"another grepseek is writing to {folder}") from None
            except OSError as error:
                # Some cluster file systems are mounted without locks.
                _log.warning("cannot lock %s (%s): start no second writer", folder, error)
            # The last holder may have deleted the folder.
            if is_named(lock.fileno(), folder / ".lock"):
                yield
                return


def copy_bytes(source: BinaryIO, target: BinaryIO, count: int) -> None:
    step = 1 << 20
    for left in range(count, 0, -step):
        target.write(source.read(min(left, step)))
