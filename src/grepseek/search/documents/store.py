"""What has been read of some documents, kept so that an edit costs only the file that was edited.

```
text/         each document's text, under the document's name
older         passages in path order, in which those of changed documents are blanked
recent        the passages that have been read since, in the order of their reading
corpus.jsonl  a link to `older`, for as long as that has every passage and no blank
records       the database
index/        the pack of the texts
```

Only the holder of the folder's lock may call the methods that write.
"""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import reduce
from itertools import accumulate
from operator import xor
from pathlib import Path
from typing import BinaryIO

from grepseek import _native
from grepseek.base import RECORD, copy_bytes, naming, replacing, stamp_of
from grepseek.search.documents.records import DocumentRecord, Records, StoreState
from grepseek.search.file.mapped_file import MappedFile
from grepseek.search.result import CORPUS_NAME

_MOST_RECENT = 4 << 20
"""They have no sketch, and so many bytes take a search a few milliseconds."""
_CLOCK_DRIFT = 10
_COMMIT_SECONDS = 0.5


class NeedsWholeCorpus(Exception):
    """A command goes by the very bytes of `corpus.jsonl`, so the store must be compacted first."""


class DocumentStore:
    def __init__(self, folder: Path) -> None:
        self.folder, self.records = folder, Records(folder / "records")
        self.texts, self.drafts, self.index = folder / "text", folder / "drafts", folder / "index"
        self.older, self.recent, self.corpus = folder / "older", folder / "recent", folder / CORPUS_NAME

    def state(self) -> StoreState | None:
        """None if nothing sound is stored."""
        state = self.records.state()
        is_sound = state and stamp_of(self.older)[:1] == [state.older_size] and self.texts.is_dir()
        return state if is_sound else None

    def needs_repair(self, state: StoreState) -> bool:
        """A machine that stopped may not have written all that it was given."""
        return (
            state.is_unfinished
            or abs(state.booted - _boot_time()) > _CLOCK_DRIFT
            or stamp_of(self.recent)[:1] != [state.recent_size]
            or self.corpus.is_symlink() != state.is_whole
        )

    def start_afresh(self, options: str) -> None:
        self._remove_all_but({RECORD, ".lock", ".held"})
        self.texts.mkdir()
        self.older.touch()
        self.recent.touch()
        self.corpus.symlink_to(self.older.name)
        self.records.create(StoreState(options, booted=_boot_time()))

    def repair(self) -> None:
        """Forget what is not as the records say, and delete what they do not account for."""
        kept = self.texts, self.index, self.older, self.recent, self.records.path, self._sketch
        self._remove_all_but({RECORD, ".lock", ".held", CORPUS_NAME, *(path.name for path in kept)})
        self.recent.touch()
        with self.writing():
            records = self.records.all()
            self.forget([record for record in records if not self.is_sound(record)])
            with_text = {f"{self.texts}/{one.name}" for one in records if one.text_size is not None}
            for folder, _, names in os.walk(self.texts, topdown=False):
                for path in {f"{folder}/{name}" for name in names} - with_text:
                    Path(path).unlink()
                self._remove_if_empty(Path(folder))
            self.compact()

    def is_sound(self, record: DocumentRecord) -> bool:
        if record.text_size is not None and stamp_of(f"{self.texts}/{record.name}")[:1] != [record.text_size]:
            return False
        # The older file was flushed to the disk before it got its name.
        if not (record.is_recent and record.size):
            return True
        lines = (line for line in self.lines(record) if line.endswith(b"}\n") and b"\0" not in line)
        return sum(map(len, lines)) == record.size

    def lines(self, record: DocumentRecord) -> Iterator[bytes]:
        """Those of its passages."""
        with (self.recent if record.is_recent else self.older).open("rb") as file:
            file.seek(record.start)
            left = record.size
            while left and (line := file.readline(left)):
                left -= len(line)
                yield line

    @contextmanager
    def writing(self) -> Iterator[None]:
        """If the block is cut short, the next writer repairs the store."""
        self.records.commit(self._state._replace(is_unfinished=True))
        self.drafts.mkdir(exist_ok=True)
        yield
        self.records.commit(state := self._state._replace(is_unfinished=False, booted=_boot_time()))
        if state.is_whole and not self.corpus.is_symlink():
            self.corpus.symlink_to(self.older.name)

    def forget(self, records: Sequence[DocumentRecord]) -> None:
        """Take these documents' text out of every file."""
        if not records:
            return
        state = _totalled(self._state, records, -1)
        self.records.commit(state := state._replace(removals=state.removals + 1), dropped=records)
        self._blank(self.recent, [one for one in records if one.size and one.is_recent])
        if older := [one for one in records if one.size and not one.is_recent]:
            sketch = self._fresh_sketch()
            self._blank(self.older, older)
            # A block that has lost text can only be searched in vain, so the sketch still holds.
            if sketch is not None:
                self._restamp(sketch)
        for text in (self.texts / one.name for one in records if one.text_size is not None):
            text.unlink(missing_ok=True)
            self._remove_if_empty(text.parent)
        self.records.commit(state._replace(removals=state.removals + 1))

    @contextmanager
    def adding(self) -> Iterator["Additions"]:
        """What was added before an interruption is kept."""
        self.corpus.unlink(missing_ok=True)
        with naming(self.recent), self.recent.open("r+b") as recent:
            additions = Additions(self, self._state, recent)
            try:
                yield additions
            finally:
                additions.commit()

    def has_fresh_sketch(self) -> bool:
        return self._fresh_sketch() is not None

    def is_worth_compacting(self) -> bool:
        state = self._state
        blank = state.older_size + state.recent_size - state.size
        return state.recent_size > min(_MOST_RECENT, state.older_size // 8) or blank > state.size // 4

    def compact(self) -> None:
        """Put every passage in the older file, in path order. Its sketch must then be built again."""
        state = self._state
        if state.is_whole and stamp_of(self.recent)[:1] == [0]:
            return
        records = self.records.all()
        starts = list(accumulate((one.size for one in records), initial=0))
        self._sketch.unlink(missing_ok=True)
        is_in_order = all(
            one.is_recent and one.start == start
            for one, start in zip(records, starts, strict=False)
            if one.size
        )
        # Searches must not take the new file for the old one.
        self.records.commit(state := state._replace(removals=state.removals + 1))
        if is_in_order and stamp_of(self.recent)[:1] == [state.size]:
            with naming(self.recent), self.recent.open("rb") as recent:
                os.fsync(recent.fileno())
            self.recent.replace(self.older)
        else:
            self._write_in_order(records)
            self.recent.unlink()
        self.recent.touch()
        moved = [
            one._replace(is_recent=False, start=start) for one, start in zip(records, starts, strict=False)
        ]
        state = state._replace(older_size=state.size, recent_size=0, removals=state.removals + 1)
        self.records.commit(state, moved)

    @property
    def _state(self) -> StoreState:
        if (state := self.records.state()) is None:
            raise FileNotFoundError(2, "it was deleted while it was being written", str(self.folder))
        return state

    @property
    def _sketch(self) -> Path:
        return self.older.with_suffix(".sketch")

    def _fresh_sketch(self) -> _native.Sketch | None:
        sketch = MappedFile(self.older, use_sketch=True).current(quiet=True).sketch
        return sketch if sketch is not None and sketch.is_fresh() else None

    def _write_in_order(self, records: Sequence[DocumentRecord]) -> None:
        with ExitStack() as stack:
            files = [stack.enter_context(path.open("rb")) for path in (self.older, self.recent)]
            out = stack.enter_context(replacing(self.older))
            for record in records:
                files[record.is_recent].seek(record.start)
                copy_bytes(files[record.is_recent], out, record.size)

    def _blank(self, path: Path, records: Sequence[DocumentRecord]) -> None:
        if records:
            self.corpus.unlink(missing_ok=True)
            with naming(path), path.open("r+b") as file:
                for record in records:
                    file.seek(record.start)
                    file.writelines([b" " * (len(line) - 1) + b"\n" for line in self.lines(record)])

    def _restamp(self, sketch: _native.Sketch) -> None:
        with suppress(FileNotFoundError), self._sketch.open("r+b") as file, self.older.open("rb") as older:
            sketch.restamp(file.fileno(), older.fileno())

    def _remove_if_empty(self, folder: Path) -> None:
        with suppress(OSError):
            while folder != self.texts:
                folder.rmdir()
                folder = folder.parent

    def _remove_all_but(self, names: set[str]) -> None:
        for path in self.folder.iterdir():
            if path.name not in names:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


class Additions:
    """Documents that are being added. Searches see them, and a killed build keeps them, twice a second."""

    def __init__(self, store: DocumentStore, state: StoreState, recent: BinaryIO) -> None:
        self._store, self._state, self._waiting = store, state, list[DocumentRecord]()
        self._end, self._next_commit = recent.seek(state.recent_size), time.monotonic() + _COMMIT_SECONDS
        self._folders = set[str]()
        self.lines = recent
        """The next document's passages are to be written here."""

    def add(self, record: DocumentRecord, text: str) -> None:
        """Once its passages have been written. `text` is the path of a draft, which is moved."""
        if record.text_size is not None:
            path = f"{self._store.texts}/{record.name}"
            if (folder := path.rpartition("/")[0]) not in self._folders:
                Path(folder).mkdir(parents=True, exist_ok=True)
                self._folders.add(folder)
            os.replace(text, path)  # noqa: PTH105 (two of Path for each file would add a second)
        self._waiting.append(record._replace(is_recent=True, start=self._end))
        self._end += record.size
        if time.monotonic() > self._next_commit:
            self.commit()

    def commit(self) -> None:
        self.lines.flush()
        state = _totalled(self._state, self._waiting, 1)
        state = state._replace(recent_size=self._state.recent_size + state.size - self._state.size)
        if not os.fstat(self.lines.fileno()).st_nlink:
            raise FileNotFoundError(2, "it was deleted while it was being written")
        self._store.records.commit(state, self._waiting)
        self._state, self._waiting, self._next_commit = state, [], time.monotonic() + _COMMIT_SECONDS


def _totalled(state: StoreState, records: Sequence[DocumentRecord], sign: int) -> StoreState:
    return state._replace(
        marks=reduce(xor, (one.mark for one in records), state.marks),
        records=state.records + sign * len(records),
        files=state.files + sign * sum(bool(one.passages) for one in records),
        passages=state.passages + sign * sum(one.passages for one in records),
        size=state.size + sign * sum(one.size for one in records),
    )


def _boot_time() -> float:
    return time.time() - time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
