"""Tables that stand beside each other, with an empty column between them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from grepseek.corpus.documents.readers.columns import column_kinds
from grepseek.corpus.documents.readers.grid.header import header_around, header_row
from grepseek.corpus.documents.readers.grid.labels import are_labels
from grepseek.corpus.documents.readers.grid.rows import SheetRow, cells_of, used_columns

_MOST_GAPS_TRIED = 10


def dividing_column(rows: Sequence[SheetRow]) -> int | None:
    """The first empty column that parts two tables, and does not only space out the figures of one."""
    gaps = [left + 1 for left, right in pairwise(used_columns(rows)) if right > left + 1]
    for gap in gaps[:_MOST_GAPS_TRIED]:
        left, right = (list(part) for part in parted(rows, gap))
        if not any(gap in span for row in rows[1:] for span in row.spans) and _are_two_tables(left, right):
            return gap
    return None


def parted(rows: Sequence[SheetRow], gap: int) -> tuple[Iterator[SheetRow], Iterator[SheetRow]]:
    return _within(rows, 0, gap), _within(rows, gap, None)


def _within(rows: Iterable[SheetRow], start: int, stop: int | None) -> Iterator[SheetRow]:
    after_gap = False
    for row in rows:
        after_gap |= row.after_gap
        if any(cells := row.cells[start:stop]):
            spans = [
                range(span.start - start, span.stop - start) for span in row.spans if span.start >= start
            ]
            bold = {at - start for at in row.bold}
            yield SheetRow(row.line, cells, after_gap, bold, [s for s in spans if s.start < len(cells)])
        after_gap = not any(cells)


def _are_two_tables(left: Sequence[SheetRow], right: Sequence[SheetRow]) -> bool:
    (left_names, left_body), (right_names, right_body) = _names_and_body(left), _names_and_body(right)
    if not (left_body and right_body):
        return False
    left_kinds, right_kinds = (
        list(column_kinds(cells_of(body)).values()) for body in (left_body, right_body)
    )
    # Figures alone belong to the labels on their left, unless they have a column of keys like the left's.
    if set(right_kinds) <= {"figure"} and left_kinds[:1] != ["figure"]:
        return left_names[:1] == right_names[:1] or (
            left[-1].line < right[-1].line and len(right_kinds) == 2 and left_kinds[1:] == ["figure"]
        )
    is_level = [row.line for row in left_body] == [row.line for row in right_body]
    have_captions = left[0].is_lone and right[0].is_lone
    return not is_level or have_captions or "figure" in left_kinds or left_names[:1] == right_names[:1]


def _names_and_body(rows: Sequence[SheetRow]) -> tuple[list[str], Sequence[SheetRow]]:
    """Both are empty if the rows are no table."""
    wide = [row for row in rows if not row.is_lone]
    if len(wide) < 2:
        return [], []
    if are_labels(wide):
        return [wide[0].cells[wide[0].filled[0]]], wide
    if (top := header_row(rows, frozenset())) is None:
        return [], []
    header = header_around(rows, top)
    return list(filter(None, header.names)), rows[header.end :]
