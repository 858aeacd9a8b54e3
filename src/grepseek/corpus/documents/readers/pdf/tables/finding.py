"""Finds the tables in one column of a page."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from grepseek.corpus.documents.readers.columns import header_index, is_usual_name
from grepseek.corpus.documents.readers.pdf.page import Piece, in_pieces
from grepseek.corpus.documents.readers.pdf.tables.cells import (
    OVERLAPPING,
    Line,
    gap_between,
    has_figures,
    is_bold,
    is_figure,
    names_a_period,
    overlap,
)
from grepseek.corpus.documents.readers.pdf.tables.grid import Column, columns_of
from grepseek.corpus.documents.readers.pdf.tables.header import (
    MOST_HEADER_LINES,
    MOST_LABELS_TOGETHER,
    WIDEST_GAP,
    are_names,
    header_of_figures,
    starts_a_header,
)

_MARKER = re.compile(r"[^\w$£€—–%#]|o|\(?(?:\d\d?|[a-zA-Z]|[ivx]{1,4})[.)]|\[\d+\]|\*+")
_CAPTION = re.compile(r"(?:Table|Tabelle|Tableau|Tabla|Figure) \d", re.IGNORECASE)
_CLAUSE = re.compile(r"\d\d?(?:\.\d\d?)+\.?")
_LINES_SAMPLED, _ROWS_TO_GO_BY = 30, 12
_WORDS_OF_PROSE, _NARROWEST_GUTTER = 6, 1.4
"""A line of more words is a row only if its cells are further apart than two typed spaces."""


class FoundTable(NamedTuple):
    header: list[Line]
    body: list[Line]
    columns: list[Column]
    """Of its body."""
    is_sure: bool
    """That its header is one, and not more rows."""
    pieces: list[Piece]
    """As the page has them, in the order in which they were drawn."""


class _Extent(NamedTuple):
    """Among the lines."""

    start: int
    body: int
    end: int
    is_sure: bool


def find_tables(pieces: Sequence[Piece]) -> Iterator[FoundTable]:
    drawn = _on_baselines(pieces)
    lines = [_with_marker_joined(in_pieces(line)) if len(line) > 1 else line for line in drawn]
    cells = [piece for line in lines for piece in line[1:] if not piece.seam]
    lines = [
        [part for piece in line for part in _parted(piece, cells)] if len(line) > 1 else line
        for line in lines
    ]
    for start, body, end, is_sure in _extents(lines):
        own = list(filter({piece for line in drawn[start:end] for piece in line}.__contains__, pieces))
        is_headed, columns = start < body and is_sure, columns_of(lines[body:end])
        if _is_table(lines[start:body] if is_headed else [], lines[body:end], columns) and (
            is_headed or not _are_blocks(own)
        ):
            yield FoundTable(lines[start:body], lines[body:end], columns, is_sure, own)


def _extents(lines: Sequence[Line]) -> Iterator[_Extent]:
    """Figures show best where a table is, so tables of words are sought only between those of figures."""
    taken = 0
    for first, end in _stretches(lines):
        at = first
        while (
            at := next((n for n in range(at, end) if len(lines[n]) > 1 and has_figures(lines[n])), end)
        ) < end:
            stop = _end_of_figures(lines, at, end)
            columns = columns_of(lines[at:stop])
            if any(each.has_figures for each in columns[1:]):
                start, body, is_sure = header_of_figures(lines, taken, at, columns)
                if not (start > max(taken, first) and _is_amid_rows(lines, start, columns)):
                    yield from _tables_of_words(lines, max(taken, first), start)
                    yield _Extent(start, body, taken := stop, is_sure)
            at = stop
        for table in _tables_of_words(lines, max(taken, first), end):
            yield table
            taken = table.end if sum(len(line) > 1 for line in lines[table.start : table.end]) > 1 else taken


def _on_baselines(pieces: Sequence[Piece]) -> list[Line]:
    lines: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda each: each.base):
        if lines and piece.base - lines[-1][-1].base < 0.42 * max(piece.size, lines[-1][0].size):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return [sorted(line, key=lambda each: each.left) for line in lines]


def _parted(piece: Piece, cells: Sequence[Piece]) -> list[Piece]:
    """A figure at the right of its cell may touch words at the left of the next, as in a printed sheet."""
    if not piece.seam or all(abs(each.left - piece.seam) > 0.5 for each in cells):
        return [piece]
    if any(abs(each.middle - piece.middle) < 0.5 and not is_figure(each.text) for each in cells):
        return [piece]  # It is in the middle of a column of its own.
    figure, _, words = piece.text.partition(" ")
    return [piece._replace(text=figure, right=piece.seam - 1), piece._replace(text=words, left=piece.seam)]


def _with_marker_joined(line: Line) -> Line:
    """A list is no table of bullets."""
    if len(line) < 2 or is_figure(line[1].text):
        return line
    is_clause = len(line) == 2 and _CLAUSE.fullmatch(line[0].text)
    if not (
        is_clause
        or _MARKER.fullmatch(line[0].text)
        or (line[0].text.isdigit() and line[0].size < 0.85 * line[1].size)
    ):
        return line
    return [line[1]._replace(text=f"{line[0].text} {line[1].text}", left=line[0].left), *line[2:]]


def _stretches(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """Runs of lines of several pieces, with only labels and wrapped cells between and after them."""
    rows = [at for at, line in enumerate(lines) if len(line) > 1]
    first = None
    for at, following in zip(rows, [*rows[1:], len(lines)], strict=False):
        first, end, labels = at if first is None else first, at + 1, 0
        usual_size = max(line[0].size for line in (lines[at], *lines[following : following + 1]))
        beside = [lines[at], *lines[following : following + 1]]
        second, margin = max(line[1].left for line in beside), min(line[0].left for line in beside)
        while end < len(lines) and gap_between(lines[end - 1], lines[end]) < WIDEST_GAP and end <= following:
            piece = lines[end][0]
            labels += piece.left < lines[at][1].left - piece.size
            starts_at_left = piece.left < min(margin + 4 * piece.size, second - piece.size / 2)
            is_prose = (starts_at_left and piece.right > second + piece.size) or _CAPTION.match(piece.text)
            if end < following and (
                labels > MOST_LABELS_TOGETHER or is_prose or piece.size > 1.2 * usual_size
            ):
                break
            end += 1
        if end <= following:
            yield first, _end_of_last_row(lines, at, end)
            first = None


def _end_of_last_row(lines: Sequence[Line], last: int, end: int) -> int:
    """After the rest of its cells, or a total with no label."""
    for at in range(last + 1, end):
        piece, gap = lines[at][0], gap_between(lines[at - 1], lines[at])
        is_under_cell = any(overlap(piece, each.left, each.right) > 0 for each in lines[last][1:])
        is_inside = is_under_cell and piece.left > lines[last][0].right
        is_total = is_inside and is_figure(piece.text) and gap < 2.2
        if not (is_total or gap < OVERLAPPING or (gap < 1.5 and (is_inside or piece.text[0].islower()))):
            return at
    return end


def _is_amid_rows(lines: Sequence[Line], at: int, columns: Sequence[Column]) -> bool:
    """Whether the line above is a row of the same columns, so that this one is no header."""
    above = lines[at - 1]
    is_near = gap_between(above, lines[at]) < 2.2 and not is_bold(lines[at])
    return is_near and len(above) > 1 and all(_fits([piece], columns) for piece in above)


def _fits(pieces: Sequence[Piece], columns: Sequence[Column]) -> bool:
    """Whether any is in line with one column, or is a figure among its figures."""
    for piece in pieces:
        met = [each for each in columns if overlap(piece, each.left, each.right) > 0]
        if len(met) == 1:
            [column] = met
            apart = piece.left - column.left, piece.right - column.right, piece.middle - column.middle
            is_within = apart[0] >= 0 >= apart[1] and column.has_figures and is_figure(piece.text)
            if is_within or min(map(abs, apart)) < piece.size:
                return True
    return False


def _is_elsewhere(lines: Sequence[Line], first: int, last: int, at: int) -> bool:
    """Whether a line stands apart from the rows from `first` to `last`, and in other columns."""
    if len(lines[at]) < 2 or gap_between(lines[last], lines[at]) < 2.1:
        return False
    columns = columns_of(lines[first : last + 1][:_LINES_SAMPLED])
    return not _fits([each for each in lines[at][1:] if each.left > columns[0].right], columns)


def _end_of_figures(lines: Sequence[Line], first: int, end: int) -> int:
    """Before the header of another table, or before rows that are in other columns."""
    last = first
    for at in range(first + 1, end):
        line = lines[at]
        if len(line) == 1 and line[0].right < lines[last][-1].left and line[0].left < lines[last][0].right:
            continue  # a label
        if _is_elsewhere(lines, first, last, at):
            return _end_of_last_row(lines, last, at)
        if not has_figures(line):
            columns = columns_of(lines[first : last + 1][:_LINES_SAMPLED])
            if len(columns) > 1 and starts_a_header(lines, at, columns):
                return _end_of_last_row(lines, last, at)
        last = at if len(line) > 1 else last
    return end


def _tables_of_words(lines: Sequence[Line], first: int, end: int) -> Iterator[_Extent]:
    rows = [at for at in range(first, end) if len(lines[at]) > 1]
    start = rows[0] if rows else end
    for last, at in pairwise([*rows, end]):
        has_heading = any(
            lines[n][0].left < lines[last][0].right and gap_between(lines[n - 1], lines[n]) > 2
            for n in range(last + 1, at)
        )
        if (
            at == end
            or has_heading
            or (is_bold(lines[at]) and not lines[last][-1].bold)
            or _is_elsewhere(lines, start, last, at)
        ):
            yield _with_header_of_words(lines, start, _end_of_last_row(lines, last, at))
            start = at


def _with_header_of_words(lines: Sequence[Line], first: int, end: int) -> _Extent:
    body = next((at for at in range(first, end) if not is_bold(lines[at])), end)
    is_dated = sum(names_a_period(piece.text) for piece in lines[first]) == 1 and len(lines[first]) == 2
    if (
        first < body < end
        and body - first <= MOST_HEADER_LINES
        and not (has_figures(lines[first]) or is_dated)
    ):
        return _Extent(first, body, end, True)
    top = [[piece.text for piece in line] for line in lines[first:end][:_LINES_SAMPLED]]
    is_sure = are_names(lines[first]) and header_index([row for row in top if len(row) == len(top[0])]) == 0
    # A few rows of words are no evidence, unless the first has a name that columns often have.
    is_sure = is_sure and (any(map(is_usual_name, top[0])) or (len(top) > _ROWS_TO_GO_BY and len(top[0]) > 2))
    return _Extent(first, first + is_sure, end, is_sure)


def _are_blocks(pieces: Sequence[Piece]) -> bool:
    """Whether they are texts side by side, such as two addresses, of which each was drawn whole."""
    corner = min(pieces, key=lambda each: each.left)
    if any(is_figure(piece.text) for piece in pieces) or corner.text.endswith(":"):
        return False
    is_at_left = [piece.left < corner.left + piece.size for piece in pieces]
    return is_at_left == sorted(is_at_left, reverse=True) and sum(is_at_left) > 1


def _is_table(header: Sequence[Line], body: Sequence[Line], columns: Sequence[Column]) -> bool:
    """Justified or typed prose has wide gaps too, and a list of jobs has dates in its margin."""
    rows = [line for line in body if len(line) > 1]
    if len(rows) < 2 - bool(header) or len(columns) < 2:
        return False
    placed = sum(len(each.lines) for each in columns if len(each.lines) >= min(2, len(rows)))
    if any(each.has_figures for each in columns[1:]):
        return placed >= 0.8 * sum(map(len, rows)) or all(map(has_figures, rows))
    words = sum(piece.text.count(" ") + 1 for line in rows for piece in line) / len(rows)
    gutter = min(after.left - before.right for before, after in pairwise(columns)) / rows[0][0].size
    alone = [line[0] for line in body if len(line) == 1 and line[0].left < columns[0].right]
    between = [each for each in alone if each.right > columns[1].left or each.text.endswith(".")]
    if placed < 0.8 * sum(map(len, rows)) or between:
        return False
    if header and is_bold(header[0]) and (len(columns) > 2 or len(rows) > 2):
        return True
    # Columns of a page that were not parted are all the rest of their first lines.
    starts = sum(not line[0].text[0].islower() for line in rows)
    is_prose = words > _WORDS_OF_PROSE and (gutter < _NARROWEST_GUTTER or 2 * starts < len(rows))
    return len(rows) + len(header) > 2 - (words <= _WORDS_OF_PROSE and not header) and not is_prose
