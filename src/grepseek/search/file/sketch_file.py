"""Where a corpus's sketch lives, and writing it so that no failure leaves a broken one."""

import fcntl
import io
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grepseek.base import GrepSeekError, entry_folder, is_named, make_entry, not_inherited

SMALLEST_SKETCHED = 8 << 20
"""A smaller file is scanned in under a millisecond, so no sketch is built for it unasked."""
LARGEST_WITHOUT_WORDS = 512_000_000
"""Above this size, a sketch also has an index of words. A smaller corpus is searched quickly without."""
_SHARE_OF_CORPUS, _SHARE_WITH_WORDS = 0.2, 0.4
_MAGIC = b"GSSKETCH"


def sketch_paths(corpus: Path) -> tuple[Path, Path]:
    """Beside the corpus, and in the user's cache."""
    real = corpus.resolve()
    return real.with_name(real.name + ".sketch"), entry_folder("sketches", real) / "corpus.sketch"


def newest_sketch(corpus: Path) -> Path:
    """The corpus must have one."""
    return max(filter(is_sketch, sketch_paths(corpus)), key=lambda path: path.stat().st_mtime)


def writable_sketch_path(corpus: Path) -> Path:
    """Beside the corpus, unless that folder is read-only or another program's file has the name."""
    beside, cached = sketch_paths(corpus)
    is_taken = (os.path.lexists(beside) and not is_sketch(beside)) or not _may_be_a_draft(_draft_of(beside))
    # Root may write anywhere, but a folder without write bits is meant to stay as it is.
    if not is_taken and os.access(beside.parent, os.W_OK) and beside.parent.stat().st_mode & 0o222:
        return beside
    make_entry(cached.parent, {corpus.resolve(): ""})
    return cached


def is_sketch(path: Path) -> bool:
    """Whether it is one of ours, sound or not. The design program Sketch uses the same suffix."""
    return (start := _start_of(path)) is not None and _MAGIC.startswith(start)


def _may_be_a_draft(path: Path) -> bool:
    """A draft gets its head last. A browser calls an unfinished download `.part` too."""
    return not os.path.lexists(path) or is_sketch(path) or not any(_start_of(path) or b"?")


def _start_of(path: Path) -> bytes | None:
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return file.read(len(_MAGIC))
    return None


def _draft_of(sketch: Path) -> Path:
    return sketch.with_name(sketch.name + ".part")


def check_room(sketch: Path, corpus_bytes: int, *, words: bool = False) -> None:
    needed = (_SHARE_WITH_WORDS if words else _SHARE_OF_CORPUS) * corpus_bytes
    free = shutil.disk_usage(sketch.parent).free
    if needed > free:
        raise GrepSeekError(
            f"the sketch needs {needed / 1e6:,.0f} MB, and {sketch.parent} has {free / 1e6:,.0f} MB free"
        )


@contextmanager
def sole_draft(sketch: Path, mode: int, while_waiting: Callable[[], object]) -> Iterator[tuple[Path, int]]:
    """An empty file to build in, and its descriptor. It is removed unless it has been renamed.

    The draft is also the lock: racing builds take turns, and a killed build's draft is reused.
    """
    draft = _draft_of(sketch)
    while True:
        # Opened for the lock alone: the kernel duplicates what it writes to, and a fork would inherit that.
        with not_inherited(
            io.FileIO(os.open(draft, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, mode), "r+")
        ) as lock:
            while not _try_lock(lock.fileno()):
                while_waiting()
                time.sleep(0.05)
            # The last holder has renamed or removed the file that we waited for.
            if not is_named(lock.fileno(), draft):
                continue
            try:
                with io.FileIO(os.open(draft, os.O_RDWR | os.O_TRUNC | os.O_NOFOLLOW), "r+") as out:
                    yield draft, out.fileno()
                return
            finally:
                if is_named(lock.fileno(), draft):
                    draft.unlink()


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
