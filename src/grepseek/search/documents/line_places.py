"""Finds the page, or the other place, of each line that a command printed of the documents' texts."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grepseek.base import GrepSeekError
from grepseek.search.documents.places import Place, PlaceTable
from grepseek.search.documents.store import DocumentStore
from grepseek.search.hits import OutputForm, read_hits
from grepseek.search.result import Deferred, Places
from grepseek.text import Passage

_MOST_PLACED_BYTES = 1 << 20
"""No model is shown more than this."""


def places_of_lines(
    store: DocumentStore, stdout: bytes, printed_as: OutputForm | Deferred[OutputForm], searched_at: int
) -> Places:
    """`searched_at` is in nanoseconds since 1970. A text that is newer than that gives no place."""
    if not (form := printed_as() if callable(printed_as) else printed_as).of_files:
        return ()
    hits = read_hits(stdout[:_MOST_PLACED_BYTES], form)
    with suppress(OSError, GrepSeekError):  # The store may have been deleted since.
        texts = {name: _Text.of(store, name, searched_at) for name in {hit.file for hit in hits if hit.file}}
        if any(texts.values()):
            return [
                text.place_of(hit, form.is_verbatim) if (text := texts.get(hit.file)) else None
                for hit in hits
            ]
    return ()


@dataclass
class _Text:
    table: PlaceTable
    path: Path

    @classmethod
    def of(cls, store: DocumentStore, name: str, searched_at: int) -> "_Text | None":
        """None if its lines are the file's own."""
        record, path = store.records.get(name), store.texts / name
        is_placed = record is not None and record.places and path.stat().st_ctime_ns <= searched_at
        return cls(PlaceTable.read(record.places), path) if record and is_placed else None

    def place_of(self, hit: Passage, is_whole_line: bool) -> Place | None:
        place = self.table.at(hit.line) if hit.line else is_whole_line and self._places.get(hit.text)
        return {"file": hit.file, **place} if place else None

    @cached_property
    def _places(self) -> dict[str, Place | None]:
        """For lines that were printed with no number. One that stands in several places has none."""
        places: dict[str, Place | None] = {}
        for number, line in enumerate(self.path.read_bytes().decode().split("\n"), 1):
            place = self.table.at(number)
            places[line] = place if places.get(line, place) == place else None
        return places
