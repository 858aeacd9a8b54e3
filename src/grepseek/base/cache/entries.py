"""The cache's folder, and the parts of it that are made from a user's files.

Each of those is a folder that records its sources.
"""

import fcntl
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, get_args
from urllib.parse import quote, unquote_to_bytes

from platformdirs import user_cache_path

from grepseek.base.files import Stamp, naming, sole_writer, stamp_of

CacheKind = Literal["documents", "trees", "sketches", "shards"]

DAYS_KEPT = 30
CHAT_HISTORY = "chat_history"
RECORD = "sources.json"
"""Its modification time is that of the entry's last use."""

# GREPSEEK_CACHE may name a folder that has a `documents` of the user's own.
_OUR_NAME = re.compile(r"[0-9a-f]{32}(\.sketch(\.part)?)?")
_OUR_FILE = re.compile(
    r"\.?(corpus|manifest|sources|files|list|held|older|drafts|judged\d+|\d{20})(\.\w+)*|\d+-\d+-\d+"
    r"|recent|records|text|index"
)
_HELD = ".held"
OWN_FILES = (RECORD, _HELD, ".lock")
"""Those that say what an entry is and who is using it."""


def cache_dir() -> Path:
    """`GREPSEEK_CACHE`, or else the platform's cache folder. It may not exist yet."""
    return Path(os.environ.get("GREPSEEK_CACHE") or user_cache_path("grepseek"))


@dataclass(frozen=True, slots=True)
class CacheEntry:
    folder: Path
    kind: CacheKind
    sources: dict[Path, str]
    """The folders and files that it was made from, and what the corpus calls each."""
    last_used: float
    """In seconds since 1970."""
    choices: str = ""
    """Any encoding and globs that it was made with, in words."""
    source_stamp: Stamp | None = None
    """For a copy of one file, the state that was copied."""

    @property
    def size(self) -> int:
        """In bytes."""
        paths = (f"{folder}/{name}" for folder, _, names in os.walk(self.folder) for name in names)
        return sum(sum(stamp_of(path)[:1]) for path in paths if not os.path.islink(path))  # noqa: PTH114

    def overlaps(self, path: Path) -> bool:
        return any(source.is_relative_to(path) or path.is_relative_to(source) for source in self.sources)


def entry_folder(kind: CacheKind, *key: object) -> Path:
    """Where the entry with this key is, or would be."""
    digest = hashlib.sha256(json.dumps(key, default=os.fspath).encode()).hexdigest()
    return cache_dir().absolute() / kind / digest[:32]


def make_entry(
    folder: Path, sources: Mapping[Path, str], source_stamp: Stamp | None = None, choices: str = ""
) -> None:
    """Call it before writing there. Only its owner can read the folder, since it holds their text."""
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    # As bytes, since the next process may have another locale.
    named = {quote(bytes(path)): quote(os.fsencode(name)) for path, name in sources.items()}
    record = json.dumps({"sources": named, "choices": choices, "source_stamp": source_stamp}).encode()
    with suppress(OSError):
        if (folder / RECORD).read_bytes() == record:
            return mark_used(folder)
    # No lock is held yet, and an entry with half a record would be taken for litter.
    with naming(folder / RECORD), tempfile.NamedTemporaryFile(dir=folder.parent, delete=False) as draft:
        draft.write(record)
    Path(draft.name).replace(folder / RECORD)
    return None


def mark_used(folder: Path) -> None:
    with suppress(OSError):  # A cache may be read-only.
        os.utime(folder / RECORD)


def hold(folder: Path) -> BinaryIO | None:
    """Keep builds and purges from changing an entry, until the result is closed."""
    with suppress(OSError):  # Nothing changes in a read-only cache.
        lock = (folder / _HELD).open("ab")
        fcntl.flock(lock, fcntl.LOCK_SH)
        return lock
    return None


def is_held(folder: Path) -> bool:
    try:
        with (folder / _HELD).open("rb+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def cache_entries() -> list[CacheEntry]:
    """What the cache holds of your files, the last used first.

    An entry whose source is gone, or that has not been used for 30 days, is deleted and not listed.

    Example:
        for entry in grepseek.cache_entries():
            print(list(entry.sources), entry.size)
    """
    kept = []
    for kind, folder in _folders():
        entry = _read(kind, folder)
        if entry is not None and (_is_wanted(entry) or is_held(folder)):
            kept.append(entry)
        elif entry is not None or _is_litter(kind, folder):
            with suppress(OSError):
                delete(folder)
    return sorted(kept, key=lambda entry: -entry.last_used)


def clear_cache(path: str | os.PathLike[str] | None = None) -> int:
    """Delete every entry that holds text from a folder or a file, and return how many bytes that freed.

    With no `path`, it deletes them all, and the questions that `chat` recalls. Downloads are kept.
    """
    top = Path("/") if path is None else Path(os.path.expanduser(path)).resolve()  # noqa: PTH111
    freed = 0
    for entry in cache_entries():
        if entry.overlaps(top):
            freed += entry.size
            with sole_writer(entry.folder, wait=True):
                delete(entry.folder)
    if path is None:
        (cache_dir() / CHAT_HISTORY).unlink(missing_ok=True)
    cache_entries()  # Shards may have been copied from a corpus that is now gone.
    return freed


def delete(folder: Path) -> None:
    with suppress(FileNotFoundError):
        if folder.is_dir():
            # A waiting build starts afresh at once. If this is killed, what is left still passes for ours.
            shutil.rmtree(folder.rename(folder.with_name(os.urandom(16).hex())))
        else:
            folder.unlink()


def _folders() -> Iterator[tuple[CacheKind, Path]]:
    cache = cache_dir().absolute()
    for kind in get_args(CacheKind):
        for name in filter(_OUR_NAME.fullmatch, _names_in(cache / kind)):
            yield kind, cache / kind / name


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []


def _read(kind: CacheKind, folder: Path) -> CacheEntry | None:
    """None if nothing says whose text it holds."""
    try:
        record, used = json.loads((folder / RECORD).read_bytes()), (folder / RECORD).stat().st_mtime
        sources = {Path(_unquoted(path)): _unquoted(name) for path, name in record["sources"].items()}
        return CacheEntry(folder, kind, sources, used, record["choices"], record["source_stamp"])
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _unquoted(path: str) -> str:
    return os.fsdecode(unquote_to_bytes(path))


def _is_litter(kind: CacheKind, path: Path) -> bool:
    """Whether it is ours, though it has no record. An empty folder is about to get one."""
    if path.suffix:
        return kind == "sketches"
    names = [name for name in _names_in(path) if name != ".lock"]
    return bool(names) and all(map(_OUR_FILE.fullmatch, names)) and _read(kind, path) is None


def _is_wanted(entry: CacheEntry) -> bool:
    if time.time() - entry.last_used > DAYS_KEPT * 86400:
        return False
    stamps = map(stamp_of, entry.sources)
    return all(stamp and entry.source_stamp in (None, stamp) for stamp in stamps)
