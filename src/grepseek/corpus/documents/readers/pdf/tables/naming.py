"""Gives each column of a table the words that stand above it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from grepseek.corpus.documents.readers.pdf.page import Piece, Rule
from grepseek.corpus.documents.readers.pdf.tables.cells import (
    UNITS,
    Line,
    gap_between,
    names_a_period,
    overlap,
)
from grepseek.corpus.documents.readers.pdf.tables.grid import Column
from grepseek.corpus.documents.readers.pdf.words import joined_lines

_LONGEST_DATE = 30


class Names(NamedTuple):
    of_columns: list[str]
    of_all: str
    """What holds for the whole table, such as its units."""


def names_of(header: Sequence[Line], columns: Sequence[Column], rules: Sequence[Rule]) -> Names:
    """A name is empty where nothing stands above its column."""
    stacks: list[list[str]] = [[] for _ in columns]
    spans = [(each.left, each.right) for each in columns]
    figures = {at for at, each in enumerate(columns) if at and each.has_figures}
    of_all: list[str] = []
    wide: list[tuple[Piece, list[int]]] = []
    for line, below in reversed(list(zip(header, [*header[1:], None], strict=False))):
        is_own_row = below is not None and gap_between(line, below) > 1.1
        placed = (is_own_row and _as_groups(line, spans, stacks)) or _placed(
            line, columns, spans, stacks, rules
        )
        for at, piece in enumerate(line if below and gap_between(line, below) < 1.3 else ()):
            # The name of a group may be wrapped too.
            placed[at] = next(
                (under for each, under in wide if abs(each.middle - piece.middle) < 2), placed[at]
            )
        alone = [under[0] for under in placed if len(under) == 1]
        if len(set(alone)) < len(alone) and below is None:
            return Names([""] * len(columns), "")  # The rows have fewer columns than the header.
        wide = [pair for pair in zip(line, placed, strict=True) if len(pair[1]) > 1]
        for piece, under in reversed(list(zip(line, placed, strict=True))):
            # Two tables may differ only in their dates, so a date stays with each figure.
            is_date = names_a_period(piece.text) and len(piece.text) <= _LONGEST_DATE
            is_over_all = len(figures) > 1 and figures <= set(under) and not is_date
            if (is_over_all and (line is not header[0] or all(stacks[at] for at in under))) or not under:
                of_all.append(piece.text)
                continue
            for at in under:
                stacks[at].append(piece.text)
            if len(under) == 1:
                spans[under[0]] = min(spans[under[0]][0], piece.left), max(spans[under[0]][1], piece.right)
    names = [joined_lines(reversed(stack)) for stack in stacks]
    return Names(names, " ".join(reversed(of_all)))


def _as_groups(line: Line, spans: list[tuple[float, float]], stacks: list[list[str]]) -> list[list[int]]:
    """Empty unless its pieces are each in the middle of some columns, which together are all of them."""
    groups: list[list[int]] = []
    end = len(spans)
    for piece in reversed(line):
        if end == 1 and piece is line[0] and piece.right < spans[1][0]:
            groups.append([0])
            break
        errors = {
            start: abs((spans[start][0] + spans[end - 1][1]) / 2 - piece.middle)
            for start in range(1, end - 1)
        }
        if not errors or errors[start := min(errors, key=errors.__getitem__)] > piece.size:
            return []
        groups.append(list(range(start, end)))
        end = start
    return groups[::-1] if end == 1 and len(line) > 1 and all(stacks[1:]) else []


def _placed(
    line: Line,
    columns: Sequence[Column],
    spans: list[tuple[float, float]],
    stacks: list[list[str]],
    rules: Sequence[Rule],
) -> list[list[int]]:
    """The columns under each piece of one line of the header."""
    placed = [[at for at, span in enumerate(spans) if overlap(piece, *span) > 0] for piece in line]
    for at, piece in enumerate(line):
        if piece.left < columns[0].left + 2 * piece.size:
            placed[at] = [0]
        elif len(placed[at]) > 1 and placed[at][0] == 0:
            del placed[at][0]  # A long label may reach under the name of the next column.
    if len(line) == len(columns):
        return [[at] for at in range(len(line))]
    for at, piece in enumerate(line):
        if placed[at] == [0] and (at == 0 and piece.right < columns[1].left):
            continue
        if under := _underlined(piece, line, columns, rules):
            placed[at] = under
        elif UNITS.search(piece.text) and len(line) == 1:
            placed[at] = []
        elif placed[at] != [0] and sum(map(bool, stacks[1:])) > 1:
            placed[at] = _spanned(piece, line, placed[at], spans, stacks)
    _adopt_strays(line, placed, columns, stacks)
    return placed


def _underlined(piece: Piece, line: Line, columns: Sequence[Column], rules: Sequence[Rule]) -> list[int]:
    """The columns that a rule under this piece alone reaches over."""
    under = (each for each in rules if 0 < each.base - piece.base < 0.8 * piece.size)
    joined: list[Rule] = []
    for rule in under:
        if joined and rule.left < joined[-1].right + 1:
            joined[-1] = joined[-1]._replace(right=max(rule.right, joined[-1].right))
        else:
            joined.append(rule)
    for left, right, _ in joined:
        if [each for each in line if left < each.middle < right] == [piece] and left > columns[0].middle:
            return [at for at, each in enumerate(columns) if at and left < each.middle < right]
    return []


def _spanned(
    piece: Piece, line: Line, met: list[int], spans: list[tuple[float, float]], stacks: list[list[str]]
) -> list[int]:
    """The columns under a piece that is above their own names, and may name a group of them."""
    names = [" ".join(stack) for stack in stacks]
    nearest = max(range(1, len(spans)), key=lambda at: overlap(piece, *spans[at]))
    # Names that repeat show where each group begins.
    first = next((name for name in names[1:] if name and names[1:].count(name) > 1), None)
    starts = [at for at, name in enumerate(names) if at and name == first]
    is_unique = sum(each.text == piece.text for each in line) == 1
    if starts and is_unique and len(line) <= len(starts) + 1 and nearest >= starts[0]:
        width = starts[1] - starts[0]
        if len(met) == 1 and names[starts[0] : starts[1]] != names[starts[1] : starts[1] + width]:
            return met
        for start, end in pairwise([*starts, min(starts[-1] + width, len(names))]):
            if start <= nearest < end and (len(line) > 1 or width > 1):
                return list(range(start, end)) if len(line) >= len(starts) else met
    if len(met) == 1 and not (names_a_period(piece.text) or names_a_period(names[met[0]])):
        return met
    # A wrapped name may be wider than its column, and reach over the edge of the next.
    left, right = spans[nearest]
    if overlap(piece, left, right) > 0.8 * (piece.right - piece.left) and not names_a_period(piece.text):
        return [nearest]
    others = {at for each in line for at, span in enumerate(spans) if overlap(each, *span) > 0} - {*met}
    groups = [
        list(range(start, end + 1))
        for start in range(1, min(met, default=nearest) + 1)
        for end in range(max(met, default=nearest), len(spans))
        if others.isdisjoint(range(start, end + 1))
        and abs((spans[start][0] + spans[end][1]) / 2 - piece.middle) < 1.5 * piece.size
    ]
    return (max if len(line) == 1 else min)(groups, key=len, default=met)


def _adopt_strays(
    line: Line, placed: list[list[int]], columns: Sequence[Column], stacks: list[list[str]]
) -> None:
    """A name may stand at one side of its column, and short figures at the other."""
    for at, column in enumerate(columns):
        if at and not stacks[at] and not any(at in under for under in placed):
            after = columns[at + 1].left if at + 1 < len(columns) else float("inf")
            strays = [n for n, under in enumerate(placed) if not under and not UNITS.search(line[n].text)]
            on_left = [n for n in strays if columns[at - 1].right < line[n].middle < column.left]
            on_right = [n for n in strays if column.right < line[n].middle < after]
            for stray in on_left[-1:] or on_right[:1]:
                placed[stray] = [at]
