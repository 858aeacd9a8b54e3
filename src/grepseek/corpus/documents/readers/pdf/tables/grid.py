"""Puts the lines of a table's body into columns, and joins those that make one row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from grepseek.corpus.documents.readers.pdf.page import Piece, Rule
from grepseek.corpus.documents.readers.pdf.tables.cells import (
    OVERLAPPING,
    Line,
    has_figures,
    is_figure,
    overlap,
)
from grepseek.corpus.documents.readers.pdf.words import BROKEN

Cells = list[list[Piece]]
"""Of one row: the pieces in each column."""
_WIDEST_WRAP = 1.7
"""Between the baselines of one cell, in multiples of the size of its type."""
_OPEN_ENDS = (",", " and", " of", " to", " for", " in", " the", " from", " on", " or", "-", BROKEN)


@dataclass(slots=True)
class Column:
    left: float
    right: float
    lines: set[int] = field(default_factory=set)
    """Those that have a piece in it."""
    figures: int = 0

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def has_figures(self) -> bool:
        return 2 * self.figures > len(self.lines)

    def take(self, other: "Column") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.lines |= other.lines
        self.figures += other.figures


def columns_of(lines: Sequence[Line]) -> list[Column]:
    """The fullest lines say where they are. A piece that reaches over two of them moves neither."""
    columns: list[Column] = []
    rows = [(at, line) for at, line in enumerate(lines) if len(line) > 1 or has_figures(line)]
    pieces = [(len(line), at, piece) for at, line in rows for piece in line]
    for _, at, piece in sorted(pieces, key=lambda each: (-each[0], each[2].right - each[2].left)):
        own = Column(piece.left, piece.right, {at}, is_figure(piece.text))
        met = [each for each in columns if each.left < piece.right and piece.left < each.right]
        if not met:
            columns.append(own)
        elif len(met) == 1 and at not in met[0].lines:
            met[0].take(own)
        elif len(met) == 2 and met[0].lines.isdisjoint(met[1].lines) and own.figures:
            columns.remove(met[1])
            met[0].take(met[1])
            met[0].take(own)
    return sorted(columns, key=lambda each: each.left)


def column_of(piece: Piece, columns: Sequence[Column]) -> int:
    """Words that reach over several belong to the first."""
    met = [at for at, each in enumerate(columns) if each.left < piece.right and piece.left < each.right]
    if len(met) == 1 or (met and not is_figure(piece.text)):
        return met[0]
    if not is_figure(piece.text) and piece.right < columns[1].left:
        return 0
    return max(range(len(columns)), key=lambda at: overlap(piece, columns[at].left, columns[at].right))


def rows_of(
    lines: Sequence[Line], columns: Sequence[Column], as_drawn: Sequence[Piece], rules: Sequence[Rule]
) -> list[Cells]:
    """A cell may be wrapped over several lines."""
    rows: list[Cells] = []
    places = [[column_of(piece, columns) for piece in line] for line in lines]
    wraps = _Wraps(lines, places, columns, as_drawn, rules)
    for at, line in enumerate(lines):
        if not (at and wraps.goes_on(at, rows[-1])):
            rows.append([[] for _ in columns])
        for piece, place in zip(line, places[at], strict=True):
            rows[-1][place].append(piece)
    return rows


class _Wraps:
    def __init__(
        self,
        lines: Sequence[Line],
        places: list[list[int]],
        columns: Sequence[Column],
        as_drawn: Sequence[Piece],
        rules: Sequence[Rule],
    ) -> None:
        self._lines, self._columns = lines, columns
        self._is_labelled = [own[0] == 0 for own in places]
        self._figures = [
            [place for piece, place in zip(line, own, strict=True) if place and is_figure(piece.text)]
            for line, own in zip(lines, places, strict=True)
        ]
        """The columns in which each line has one."""
        self._gaps = [0.0, *(below[0].base - above[0].base for above, below in pairwise(lines))]
        self._is_of_figures = any(each.has_figures for each in columns[1:])
        self._labels_are_lower_case = all(line[0].text[0].islower() for line in lines if len(line) > 1)
        self._pitch = self._usual_pitch()
        across = [rule.base for rule in rules if rule.left < columns[0].middle < rule.right]
        self._is_under_rule = [False] + [
            any(above[0].base < base < below[0].base for base in across) for above, below in pairwise(lines)
        ]
        starts = sum(
            is_labelled and not line[0].text[0].islower()
            for is_labelled, line in zip(self._is_labelled, lines, strict=True)
        )
        self._has_ruled_rows = sum(self._is_under_rule) >= max(2, 0.7 * (starts - 1))
        self._figures_come_last = self._are_figures_last(as_drawn)

    def goes_on(self, at: int, row: Cells) -> bool:
        """Whether this line is more of the row above it."""
        line, above, figures = self._lines[at], self._lines[at - 1], self._figures[at]
        gap, size = self._gaps[at], line[0].size
        if self._is_under_rule[at] or any(is_figure(piece.text) for place in figures for piece in row[place]):
            return False
        row_has_figures = any(is_figure(piece.text) for cell in row[1:] for piece in cell)
        if self._has_ruled_rows and not (figures and row_has_figures and self._is_labelled[at] and row[0]):
            return True
        if gap > _WIDEST_WRAP * size or (row_has_figures and any(row[place] for place in figures)):
            return False
        # A number or a code is never the rest of another.
        if self._is_labelled[at] and row[0] and row[0][0].text[0].isdigit() and line[0].text[0].isdigit():
            return False
        if gap < OVERLAPPING * size:
            return True
        is_tight = gap < 0.88 * self._pitch
        is_lower_case = line[0].text[0].islower() and not self._labels_are_lower_case
        if not self._is_of_figures:
            return is_tight or not self._is_labelled[at] or (is_lower_case and not figures)
        if row_has_figures:
            if figures:
                return False
            is_nearer_below = 0 < sum(self._gaps[at + 1 : at + 2]) < 0.9 * gap
            if self._is_labelled[at]:
                return is_lower_case or (is_tight and not is_nearer_below)
            return not (self._figures_come_last or is_nearer_below)
        if figures and not self._is_labelled[at] and not above[-1].text.endswith(":"):
            return True
        if above[-1].text.endswith(":") or above[0].bold != line[0].bold:
            return is_lower_case
        if any(row[1:]) and not (self._is_labelled[at] and row[0]):
            return True
        return is_tight or is_lower_case or (len(above) == 1 and self._is_wrapped(above[0], line[0]))

    def _are_figures_last(self, as_drawn: Sequence[Piece]) -> bool:
        """Some statements put an amount beside the last line of its description."""
        first = next((at for at, figures in enumerate(self._figures) if figures), 0)
        if any(len(line) > 1 for line in self._lines[:first]) and not self._is_labelled[first]:
            return True
        # Cells are drawn in turn, so such words are of the row whose label was drawn before them.
        order = {piece: at for at, piece in enumerate(as_drawn)}
        return any(
            not (self._is_labelled[at] or self._figures[at])
            and self._is_labelled[at + 1]
            and order.get(below[0], len(order)) < order.get(line[0], -1) < order.get(below[-1], -1)
            for at, (line, below) in enumerate(pairwise(self._lines))
        )

    def _is_wrapped(self, above: Piece, below: Piece) -> bool:
        """Whether the first word below had no room above."""
        word = (below.right - below.left) * len(below.text.split()[0]) / len(below.text)
        is_full = above.right + word + 2 * above.size > self._columns[1].left
        return not is_figure(below.text) and (is_full or above.text.endswith(_OPEN_ENDS))

    def _usual_pitch(self) -> float:
        """From one row to the next, where neither is wrapped. The lines within a cell may be closer."""
        if self._is_of_figures:
            pairs = zip(self._gaps[1:], pairwise(self._figures), strict=True)
            return min((gap for gap, both in pairs if all(both)), default=0)
        starts = [
            gap
            for gap, line in zip(self._gaps[1:], self._lines[1:], strict=True)
            if len(line) == len(self._columns) and not line[0].text[0].islower()
        ]
        return median(starts or [0])
