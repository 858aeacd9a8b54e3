"""Reads the files that wait for OCR again, while searches go on with the rest."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from grepseek.base import janitor, map_unordered, progress_bar
from grepseek.corpus.documents.document import ReadOptions, Scans
from grepseek.corpus.documents.passages import read_file
from grepseek.corpus.documents.readers.file_types import PICTURES
from grepseek.corpus.documents.readers.ocr.scans import FAILED
from grepseek.corpus.documents.readers.workers import workers
from grepseek.search import DocumentRecord, DocumentStore

_SECONDS_A_PAGE, _SECONDS_A_PICTURE = 2.5, 0.1
"""Of a core. Most pictures are photos with no print, which a glance rules out."""
_SECONDS_BETWEEN_BATCHES = 2
"""Of pictures with no text, which come many to a second."""


class Recognised(NamedTuple):
    record: DocumentRecord
    folder: tempfile.TemporaryDirectory[str]
    """It has the `lines` of its passages, and its `text`."""


class _Stopped(BaseException):
    """It is no `Exception`, which would be taken for a fault of the file."""


class Recognition:
    """It holds no lock, and writes nothing that a search reads. Its owner stores each of the `batches`."""

    def __init__(
        self,
        store: DocumentStore,
        waiting: Sequence[DocumentRecord],
        options: ReadOptions,
        languages: list[str],
    ) -> None:
        self._store, self._options, self._languages = store, options, languages
        self._waiting = sorted(waiting, key=lambda one: (_is_picture(one), one.scans))
        self._done, self._total = 0, sum(one.scans for one in waiting)
        self._counting, self._is_stopped = Lock(), False
        self._bar: Any = None
        self.batches = self._batches()
        self.seconds = sum(
            _SECONDS_A_PICTURE if _is_picture(one) else _SECONDS_A_PAGE * one.scans for one in waiting
        )
        """How long it may take, roughly."""
        self.seconds /= workers()

    def progress(self) -> str:
        return f"OCR has read {self._done:,} of {self._total:,} scanned pages and pictures so far."

    def show_progress(self) -> Any:
        """A bar, for someone who waits, until it is closed."""
        self._bar = progress_bar("OCR", self._total, "page", initial=self._done, delay=1, leave=False)
        return self._bar

    def stop(self) -> None:
        self._is_stopped = True

    def _batches(self) -> Iterator[list[Recognised]]:
        batch, due = [], time.monotonic()
        with suppress(_Stopped):
            for done in map_unordered(self._read, self._waiting, workers() + 1):
                batch += [done] if done else []
                # The next file to finish may take an hour, and no text may wait for that.
                if batch and (batch[-1].record.passages or time.monotonic() > due):
                    yield batch
                    batch, due = [], time.monotonic() + _SECONDS_BETWEEN_BATCHES
            yield batch

    def _read(self, record: DocumentRecord) -> Recognised | None:
        left = record.scans

        def count(pages: int) -> None:
            nonlocal left
            if self._is_stopped:
                raise _Stopped
            with self._counting:
                left, self._done = left - (pages := min(pages, left)), self._done + pages
                if self._bar is not None:
                    self._bar.update(pages)

        count(0)
        done = None
        # Another process may have got there first.
        if (now := self._store.records.get(record.name)) and now.recognised == record.recognised:
            folder = tempfile.TemporaryDirectory(dir=janitor().folder, ignore_cleanup_errors=True)
            scans = Scans(self._store.recognised, self._languages, count)
            with Path(folder.name, "lines").open("wb") as lines:
                path, text = Path(record.path), f"{folder.name}/text"
                outcome = read_file(path, record.name, self._options, lines, text, scans)
            # A file with a secret is not cached, and is recognised each time.
            while outcome.left_out and scans.keys:
                (self._store.recognised / scans.keys.pop()).unlink(missing_ok=True)
            read = outcome.recorded_in(record)._replace(
                recognised=" ".join(scans.keys), has_ocr_failed=FAILED in outcome.problem
            )
            done = Recognised(read, folder)
        count(left)
        return done


def _is_picture(record: DocumentRecord) -> bool:
    return record.scans == 1 and record.name.lower().endswith(PICTURES)
