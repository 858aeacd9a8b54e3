"""The database that says what was read of each document, and where that lies."""

import os
import sqlite3
import struct
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from grepseek.base import GrepSeekError, Stamp, renewed_in_children

FORMAT_VERSION = 8
"""Raise it when a reader or the cutting changes too: documents of another version are read again."""
_SCRAMBLER = 0x9E3779B97F4A7C15
_STAMP = struct.Struct("=3q")


class DocumentRecord(NamedTuple):
    name: str
    mark: int
    """The kernel's hash of its name, its size and its times."""
    source: bytes
    """Its size, its times and its path, as `changed_files` takes them."""
    is_asked_for: bool = False
    """The user's `include` named it, so it was read whatever it holds."""
    size: int = 0
    """Of the lines of its passages, in bytes."""
    passages: int = 0
    text_size: int | None = None
    """None if it has no text."""
    places: str = ""
    """As `PlaceTable` writes them. Empty if the lines of its text are the file's own."""
    problem: str = ""
    left_out: str = ""
    """Which secrets keep all or part of it from being read."""
    scans: int = 0
    """How many pictures and pages of it need OCR."""
    recognised: str | None = None
    """Once OCR has run, the names of the files that keep what it found."""
    has_ocr_failed: bool = False
    """In a way that another try may mend."""
    is_recent: bool = True
    start: int = 0
    """Of its passages, in the recent file or the older one."""

    @classmethod
    def of(cls, name: str, path: str, mark: int, stamp: Stamp, is_asked_for: bool) -> "DocumentRecord":
        """Of a file that is yet to be read."""
        return cls(name, mark, _STAMP.pack(*stamp) + os.fsencode(path) + b"\0", is_asked_for)

    @property
    def stamp(self) -> Stamp:
        return list(_STAMP.unpack_from(self.source))

    @property
    def path(self) -> str:
        return os.fsdecode(self.source[_STAMP.size : -1])

    @property
    def is_waiting(self) -> bool:
        """For OCR."""
        return self.scans > 0 and self.recognised is None

    def in_doubt(self) -> "DocumentRecord":
        """With a mark and a stamp that no file has, so that the next look reads it again."""
        # Were it only a bit that changed, two such marks would cancel out in the sum.
        return self._replace(
            mark=(self.mark * _SCRAMBLER + 1) % 2**63, source=bytes(_STAMP.size) + self.source[_STAMP.size :]
        )


class StoreState(NamedTuple):
    """The totals, which change together with the records."""

    options: str
    """How the documents were read."""
    marks: int = 0
    """Those of all the documents, by exclusive or."""
    records: int = 0
    files: int = 0
    """How many have passages."""
    passages: int = 0
    size: int = 0
    """Of `corpus.jsonl`, if it were written now."""
    older_size: int = 0
    recent_size: int = 0
    removals: int = 0
    """It changes before and after text is taken out, so a search can tell whether it overlapped that."""
    is_unfinished: bool = False
    """A writer is at work, or was killed."""
    next_older: str = ""
    """The name of a file that the records already take for the older one, and that is yet to be renamed."""
    booted: float = 0
    """When the machine had been started, as of the last write."""

    @property
    def is_whole(self) -> bool:
        """The older file is `corpus.jsonl`."""
        return self.size == self.older_size and not self.recent_size


_NOTABLE = "problem != '' OR left_out != '' OR text_size IS NULL"
_UNFINISHED = "scans > 0 AND (recognised IS NULL OR has_ocr_failed)"
_SCHEMA = f"""
CREATE TABLE documents ({", ".join(DocumentRecord._fields)}, PRIMARY KEY (name)) WITHOUT ROWID;
CREATE INDEX notable ON documents (name) WHERE {_NOTABLE};
CREATE INDEX unfinished ON documents (name) WHERE {_UNFINISHED};
CREATE TABLE state (version, {", ".join(StoreState._fields)});
"""
_LOCK_SECONDS = 60


class Records:
    """Any thread may use it. It is opened again if its file is deleted or replaced."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.renew_after_fork()
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        self._lock = threading.RLock()
        self._open: tuple[sqlite3.Connection, int] | None = None
        """With the inode of its file."""

    def state(self) -> StoreState | None:
        """None if there is no sound database of this version."""
        with self._lock:
            try:
                if self._open is not None and self._open[1] != self.path.stat().st_ino:
                    self.close()
                rows = self._select("SELECT * FROM state WHERE version = ?", FORMAT_VERSION)
            except (OSError, GrepSeekError):
                return None
        return StoreState(*rows[0][1:]) if rows else None

    def create(self, state: StoreState) -> None:
        with self._lock:
            self.close()
            self.path.touch(0o600)
            with self._using() as database:
                database.executescript(_SCHEMA)
            self.commit(state)

    def commit(
        self, state: StoreState, put: Sequence[DocumentRecord] = (), dropped: Sequence[DocumentRecord] = ()
    ) -> None:
        with self._using() as database, database:
            database.executemany(
                "DELETE FROM documents WHERE name = ?", [[_key(one.name)] for one in dropped]
            )
            rows = [(_key(one.name), *one[1:]) for one in put]
            database.executemany(f"REPLACE INTO documents VALUES ({_blanks(DocumentRecord._fields)})", rows)
            database.execute("DELETE FROM state")
            database.execute(f"INSERT INTO state VALUES (?, {_blanks(state)})", (FORMAT_VERSION, *state))

    def get(self, name: str) -> DocumentRecord | None:
        return next(iter(self._records("WHERE name = ?", _key(name))), None)

    def all(self) -> list[DocumentRecord]:
        """In path order, as are the other lists."""
        return self._records("ORDER BY name")

    def notable(self) -> list[DocumentRecord]:
        """Those that were not read in full."""
        return self._records(f"INDEXED BY notable WHERE {_NOTABLE} ORDER BY name")

    def unfinished(self) -> list[DocumentRecord]:
        """Those whose text OCR may yet change."""
        return self._records(f"INDEXED BY unfinished WHERE {_UNFINISHED} ORDER BY name")

    def recognised(self) -> set[str]:
        rows = self._select("SELECT recognised FROM documents WHERE recognised != ''")
        return {name for (names,) in rows for name in names.split()}

    def names_with_passages(self) -> list[str]:
        return [_name(key) for (key,) in self._select("SELECT name FROM documents WHERE passages ORDER BY 1")]

    def marks(self, name: str) -> dict[int, bytes]:
        """Of the document of this name, or those below this folder. `with_keys` takes the values."""
        if not name:
            return dict(self._select("SELECT mark, name FROM documents"))
        query = "SELECT mark, name FROM documents WHERE name >= ? AND name < ?"
        return dict(self._select(query, _key(name), _key(name) + b"\1"))

    def sources(self) -> dict[bytes, bytes]:
        """Each one's source, by a key that `with_keys` takes."""
        return dict(self._select("SELECT name, source FROM documents"))

    def joined_sources(self) -> bytes:
        """The same end to end, which is quicker."""
        return b"".join([source for (source,) in self._select("SELECT source FROM documents")])

    def with_keys(self, keys: Sequence[bytes]) -> list[DocumentRecord]:
        return [record for key in keys for record in self._records("WHERE name = ?", key)]

    def close(self) -> None:
        with self._lock:
            if self._open is not None:
                self._open[0].close()
            self._open = None

    def _records(self, clauses: str, *values: object) -> list[DocumentRecord]:
        rows = self._select(f"SELECT * FROM documents {clauses}", *values)
        return [DocumentRecord(_name(row[0]), *row[1:]) for row in rows]

    def _select(self, query: str, *values: object) -> list[Any]:
        with self._using() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if self._open is None:
                    inode = self.path.stat().st_ino
                    address = f"{self.path.as_uri()}?mode=rw"
                    database = sqlite3.connect(address, _LOCK_SECONDS, check_same_thread=False, uri=True)
                    self._open = database, inode
                    # Waiting for the disk would be most of an edit's cost. The store is checked after a
                    # restart instead. A deleted document's name must not linger in a free page.
                    database.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
                yield self._open[0]
            except sqlite3.Error as error:
                self.close()
                self.path.stat()  # The cache may be deleted at any time, which callers know by this error.
                raise GrepSeekError(
                    f"cannot use {self.path}: {error}. If it is damaged, run: grepseek cache clear"
                ) from None


def _key(name: str) -> bytes:
    """Keys sort as `rg --sort path` does."""
    return os.fsencode(name).replace(b"/", b"\0")


def _name(key: bytes) -> str:
    return os.fsdecode(key.replace(b"\0", b"/"))


def _blanks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
