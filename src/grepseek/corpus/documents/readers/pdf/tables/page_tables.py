"""Takes the tables out of a document's pages, one page after another."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from grepseek.corpus.documents.readers.pdf.page import PdfLine, PdfPage
from grepseek.corpus.documents.readers.pdf.reading_order import text_columns
from grepseek.corpus.documents.readers.pdf.tables.finding import FoundTable, find_tables
from grepseek.corpus.documents.readers.pdf.tables.writing import WrittenTable, is_more_of, written

_MOST_LINES_BETWEEN = 2
"""Of text, between the two parts of a table that goes on to the next page."""
_MOST_PIECES = 5000
"""A page with more is a map or a drawing, on which the search for columns could take minutes."""
_FARTHEST_CAPTION = 5
"""In multiples of the size of its type."""


class PlacedTable(NamedTuple):
    table: WrittenTable
    caption: str | None
    """None if it is the last sentence before the table."""


class PageTables:
    def __init__(self) -> None:
        self._open: tuple[FoundTable, PdfPage] | None = None
        """The last table that had a header, and its page, if it may go on."""

    def parts(self, page: PdfPage) -> list[PdfLine | PlacedTable]:
        """The tables, and the lines that are in none, in the order of reading."""
        parts: list[PdfLine | PlacedTable] = []
        lines_since, bottom = 0, -math.inf
        for part in self._in_order(page):
            if isinstance(part, PdfLine):
                parts.append(part)
                lines_since += 1
                continue
            own_page, top = page, min(piece.base for piece in part.pieces)
            if self._open and lines_since <= _MOST_LINES_BETWEEN and _may_go_on(parts, part, self._open[0]):
                before, own_page = self._open
                part = part._replace(header=before.header, is_sure=before.is_sure)
            else:
                self._open = (part, page) if part.header else None
            parts.append(
                PlacedTable(written(part, own_page.rules), _caption(parts, lines_since, bottom, top))
            )
            bottom = max(piece.base for piece in part.pieces)
            lines_since = 0
        if lines_since > _MOST_LINES_BETWEEN or not parts:
            self._open = None
        return parts

    def _in_order(self, page: PdfPage) -> Iterator[PdfLine | FoundTable]:
        for lines in text_columns(page.lines):
            pieces = [piece for line in lines for piece in line.pieces]
            tables = list(find_tables(pieces)) if len(pieces) <= _MOST_PIECES else []
            owners = {piece: at for at, table in enumerate(tables) for piece in table.pieces}
            shown = set[int]()
            for line in lines:
                if rest := [piece for piece in line.pieces if piece not in owners]:
                    yield line.only(rest)
                for at in sorted({owners[piece] for piece in line.pieces if piece in owners} - shown):
                    shown.add(at)
                    yield tables[at]


def _caption(above: list[PdfLine | PlacedTable], count: int, bottom: float, top: float) -> str | None:
    """The last `count` parts are lines, between the `bottom` of another table and the `top` of this one."""
    lines = [part for part in above[len(above) - count :] if isinstance(part, PdfLine)]
    if not lines or not 0 < top - lines[-1].pieces[-1].base < _FARTHEST_CAPTION * lines[-1].pieces[-1].size:
        return ""
    if count > _MOST_LINES_BETWEEN:
        return None
    # A line that is nearer to the table above is that one's caption.
    own = [
        line.text
        for line in lines
        if line.pieces[0].base - bottom + line.size / 4 >= top - line.pieces[0].base
    ]
    return None if len(own) == len(lines) or "".join(own)[:1].islower() else " ".join(own)


def _may_go_on(above: list[PdfLine | PlacedTable], table: FoundTable, before: FoundTable) -> bool:
    """A sentence or a title above it would introduce another table."""
    lines = [part for part in above if isinstance(part, PdfLine)]
    is_new = any(line.text.endswith(".") or line.size > 1.1 * table.body[0][0].size for line in lines)
    return len(lines) == len(above) and not is_new and is_more_of(table, before)
