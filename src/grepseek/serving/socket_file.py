"""The file by which a Unix socket is reached."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def removed_afterwards(path: Path) -> Iterator[None]:
    """Unless another server has taken the name meanwhile."""
    ours = _identity(path)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            if _identity(path) == ours:
                path.unlink()


def _identity(path: Path) -> tuple[int, int]:
    """An inode's number alone may be reused at once."""
    status = path.stat()
    return status.st_ino, status.st_mtime_ns
