"""Finds the page, or the other place, of each line that a command printed of the documents' texts."""

from contextlib import suppress
from dataclasses import dataclass

from grepseek.base import GrepSeekError
from grepseek.search.documents.places import Place, PlaceTable
from grepseek.search.documents.store import DocumentStore
from grepseek.search.hits import read_hits
from grepseek.search.result import Places, Result
from grepseek.text import Passage

_MOST_PLACED_BYTES = 1 << 20
"""No model is shown more than this."""


def places_of_lines(store: DocumentStore, result: Result) -> Places:
    if result.timed_out or not result.form.of_files:
        return ()
    hits = read_hits(result.stdout[:_MOST_PLACED_BYTES], result.form)
    with suppress(OSError, GrepSeekError):  # The store may have been deleted since.
        texts = {name: _Text.of(store, name) for name in {hit.file for hit in hits if hit.file}}
        if any(texts.values()):
            return [
                text.place_of(hit, result.form.is_verbatim) if (text := texts.get(hit.file)) else None
                for hit in hits
            ]
    return ()


@dataclass(slots=True)
class _Text:
    table: PlaceTable
    text: str

    @classmethod
    def of(cls, store: DocumentStore, name: str) -> "_Text | None":
        """None if its lines are the file's own."""
        if (record := store.records.get(name)) is None or not record.places:
            return None
        return cls(PlaceTable.read(record.places), "\n" + (store.texts / name).read_bytes().decode())

    def place_of(self, hit: Passage, is_whole: bool) -> Place | None:
        line = hit.line or (is_whole and self._line_of(hit.text))
        return {"file": hit.file, **self.table.at(line)} if line else None

    def _line_of(self, printed: str) -> int:
        """Of a line that was printed with no number. It is 0 if the same line stands in several places."""
        wanted, lines = f"\n{printed}\n", list[int]()
        at = self.text.find(wanted) if printed.strip() else -1
        while at >= 0:
            lines.append(self.text.count("\n", 0, at + 1))
            if self.table.at(lines[-1]) != self.table.at(lines[0]):
                return 0
            at = self.text.find(wanted, at + 1)
        return lines[0] if lines else 0
