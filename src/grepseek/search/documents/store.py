"""What has been read of some documents, kept so that an edit costs only the file that was edited.

```
text/         each document's text, under the document's name
older         passages in path order, in which those of changed documents are blanked
recent        the passages that have been read since, in the order of their reading
corpus.jsonl  a link to `older`, for as long as that has every passage and no blank
records       the database
index/        the pack of the texts
recognised/   what OCR found, by the hash of each scan
```

Only the holder of the folder's lock may call the methods that write.
"""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import reduce
from itertools import accumulate
from operator import xor
from pathlib import Path
from typing import BinaryIO

from grepseek import _native
from grepseek.base import OWN_FILES, copy_bytes, delete, deleted_meanwhile, naming, replacing, stamp_of
from grepseek.search.documents.records import DocumentRecord, Records, StoreState
from grepseek.search.file.mapped_file import MappedFile
from grepseek.search.result import CORPUS_NAME

_MOST_RECENT = 4 << 20
"""They have no sketch, and so many bytes take a search a few milliseconds."""
_EDITS_A_COMPACTION = 16
_CLOCK_DRIFT = 10
_COMMIT_SECONDS = 0.5


class NeedsWholeCorpus(Exception):
    """A command goes by the very bytes of `corpus.jsonl`, so the store must be compacted first."""


class DocumentStore:
    def __init__(self, folder: Path) -> None:
        self.folder, self.records = folder, Records(folder / "records")
        self.texts, self.index = folder / "text", folder / "index"
        self.older, self.recent, self.corpus = folder / "older", folder / "recent", folder / CORPUS_NAME
        self.recognised, self._has_lost_scans = folder / "recognised", False

    def state(self) -> StoreState | None:
        """None if nothing sound is stored."""
        state = self.records.state()
        has_passages = state and (state.next_older or stamp_of(self.older)[:1] == [state.older_size])
        return state if has_passages and self.texts.is_dir() else None

    def written_state(self) -> StoreState:
        """For a writer, whose store may have been deleted under it."""
        if (state := self.state()) is None:
            raise deleted_meanwhile(self.folder)
        return state

    def needs_repair(self, state: StoreState) -> bool:
        return (
            state.is_unfinished
            or stamp_of(self.recent)[:1] != [state.recent_size]
            or self.corpus.is_symlink() != state.is_whole
        )

    def is_from_another_boot(self, state: StoreState) -> bool:
        """A machine that stopped may not have written all that it was given."""
        return abs(state.booted - _boot_time()) > _CLOCK_DRIFT

    def start_afresh(self, options: str) -> None:
        self._remove_all_but([])
        self.texts.mkdir()
        self.older.touch()
        self.recent.touch()
        self.corpus.symlink_to(self.older.name)
        self.records.create(StoreState(options, removals=time.time_ns(), booted=_boot_time()))

    def repair(self) -> None:
        """Forget what is not as the records say, and delete what they do not account for."""
        self._finish_compacting()
        files = [self.older, self.recent, self.records.path, self._sketch, self.corpus]
        self._remove_all_but([self.texts, self.index, self.recognised, *files])
        self._has_lost_scans = True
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
        self.records.commit(self.written_state()._replace(is_unfinished=True))
        yield
        self.records.commit(state := self.written_state()._replace(is_unfinished=False, booted=_boot_time()))
        if state.is_whole and not self.corpus.is_symlink():
            self.corpus.symlink_to(self.older.name)
        # A scan that waits may be one that has been moved, or a mailbox that has grown.
        if (
            self._has_lost_scans
            and self.recognised.is_dir()
            and not any(one.is_waiting for one in self.records.unfinished())
        ):
            wanted, self._has_lost_scans = self.records.recognised(), False
            for path in [each for each in self.recognised.iterdir() if each.name not in wanted]:
                delete(path)

    def forget(self, records: Sequence[DocumentRecord]) -> None:
        """Take these documents' text out of every file."""
        if not records:
            return
        self._has_lost_scans |= any(one.scans for one in records)
        state = _totalled(self.written_state(), records, -1)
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
        # A reader that outlives an interruption must not write where the next one does.
        drafts = Path(tempfile.mkdtemp(prefix="drafts.", dir=self.folder))
        with naming(self.recent), self.recent.open("r+b") as recent:
            additions = Additions(self, self.written_state(), recent, drafts)
            try:
                yield additions
            finally:
                additions.commit()
                delete(drafts)

    def has_fresh_sketch(self) -> bool:
        return self._fresh_sketch() is not None

    def is_worth_compacting(self, largest: int) -> bool:
        """`largest` is the size of the largest file just read, which is likely to be edited again."""
        state = self.written_state()
        blank = state.older_size + state.recent_size - state.size
        room = max(
            min(_MOST_RECENT, state.older_size // 8),
            min(_EDITS_A_COMPACTION * largest, state.older_size // 2),
        )
        return state.recent_size > room or blank > state.size // 2

    def compact(self) -> None:
        """Put every passage in the older file, in path order. Its sketch must then be built again."""
        state = self.written_state()
        if state.is_whole and stamp_of(self.recent)[:1] == [0]:
            return
        records = self.records.all()
        starts = list(accumulate((one.size for one in records), initial=0))
        places = list(zip(records, starts, strict=False))
        is_in_order = all(one.is_recent and one.start == start for one, start in places if one.size)
        if is_in_order and stamp_of(whole := self.recent)[:1] == [state.size]:
            with naming(whole), whole.open("rb") as file:
                os.fsync(file.fileno())
        else:
            self._write_in_order(records, whole := self.older.with_suffix(".next"))
        moved = [one._replace(is_recent=False, start=start) for one, start in places]
        state = state._replace(older_size=state.size, recent_size=0, removals=state.removals + 1)
        self.records.commit(state._replace(next_older=whole.name), moved)
        self._finish_compacting()

    def _finish_compacting(self) -> None:
        """It may be done again after an interruption at any step."""
        if not (state := self.written_state()).next_older:
            return
        self._sketch.unlink(missing_ok=True)
        if stamp_of(whole := self.folder / state.next_older)[:1] == [state.older_size]:
            whole.replace(self.older)
        self.recent.unlink(missing_ok=True)
        self.recent.touch()
        self.records.commit(state._replace(next_older="", removals=state.removals + 1))

    @property
    def _sketch(self) -> Path:
        return self.older.with_suffix(".sketch")

    def _fresh_sketch(self) -> _native.Sketch | None:
        sketch = MappedFile(self.older, use_sketch=True).current(quiet=True).sketch
        return sketch if sketch is not None and sketch.is_fresh() else None

    def _write_in_order(self, records: Sequence[DocumentRecord], whole: Path) -> None:
        with ExitStack() as stack:
            files = [stack.enter_context(path.open("rb")) for path in (self.older, self.recent)]
            out = stack.enter_context(replacing(whole))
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

    def _remove_all_but(self, kept: Sequence[Path]) -> None:
        for path in list(self.folder.iterdir()):
            if path not in kept and path.name not in OWN_FILES:
                delete(path)


class Additions:
    """Documents that are being added. Searches see them, and a killed build keeps them, twice a second."""

    def __init__(self, store: DocumentStore, state: StoreState, recent: BinaryIO, drafts: Path) -> None:
        self._store, self._state, self._waiting = store, state, list[DocumentRecord]()
        self._end, self._next_commit = recent.seek(state.recent_size), time.monotonic() + _COMMIT_SECONDS
        self._folders = set[str]()
        self.drafts = drafts
        """A folder in which to write their texts."""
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
            raise deleted_meanwhile(self._store.folder)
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
