"""The names of a table's columns, from a header of up to three rows and a row of units."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile, zip_longest
from typing import NamedTuple

from grepseek.corpus.documents.readers.allowance import count_copy
from grepseek.corpus.documents.readers.columns import (
    are_units,
    column_kinds,
    has_figure,
    header_index,
    is_period,
    is_usual_name,
    kind_of,
)
from grepseek.corpus.documents.readers.grid.rows import SheetRow, cells_of, used_columns

MOST_HEADER_ROWS = 3


class Header(NamedTuple):
    start: int
    end: int
    """The index of the first row of values."""
    names: list[str]


def header_row(rows: Sequence[SheetRow], known: frozenset[str]) -> int | None:
    """The index of one row of the header, if there is one."""
    for at, row in enumerate(rows[:-1]):
        if has_figure(row.cells):
            if is_a_scale(rows[at:]) and all(each.is_lone for each in rows[:at]):
                return at
            break
        if row.is_lone:
            continue
        below, width = rows[at + 1 :], len(used_columns(rows[at:]))
        if row.is_bold and not below[0].is_bold and 2 * len(row.filled) > width:
            return at
        # In a short table, the lower rows of a header would hide that a column is of figures.
        if len(below) > 1 and _goes_on(row, below[0], below[1:]):
            return at
    return header_index(cells_of(rows), known)


def is_a_scale(rows: Sequence[SheetRow]) -> bool:
    """Whether the first alone is bold, and has rising whole numbers, as a header of sizes or of days has."""
    steps = [rows[0].cells[at] for at in rows[0].filled[1:]]
    is_rising = all(map(str.isdecimal, steps)) and all((len(a), a) < (len(b), b) for a, b in pairwise(steps))
    return len(steps) > 1 and is_rising and [row.is_bold for row in rows[:2]] == [True, False]


def header_around(rows: Sequence[SheetRow], top: int) -> Header:
    start, end = top, top + 1
    while end - start < MOST_HEADER_ROWS and end + 1 < len(rows):
        below = rows[end + 1 :]
        if are_units(rows[end].cells, cells_of(below)) or not _goes_on(rows[end - 1], rows[end], below):
            break
        end += 1
    kinds = column_kinds(cells_of(rows[end:]))
    levels = [_merged(rows[end - 1])]
    for at in reversed(range(max(0, end - MOST_HEADER_ROWS), end - 1)):
        if at < start and not _is_of_groups(rows[at], rows[at + 1], levels[0], kinds):
            break
        start = min(start, at)
        levels.insert(0, _merged(rows[at]) if rows[at].spans else _spread(rows[at], levels, kinds))
    names = [" ".join(filter(None, dict.fromkeys(parts))) for parts in zip_longest(*levels, fillvalue="")]
    if end + 1 < len(rows) and are_units(rows[end].cells, cells_of(rows[end + 1 :])):
        names = [_with_unit(*pair) for pair in zip_longest(names, rows[end].cells, fillvalue="")]
        end += 1
    return Header(start, end, names)


def _goes_on(upper: SheetRow, lower: SheetRow, below: Sequence[SheetRow]) -> bool:
    """Whether `lower` is more of the header, and not the first row of values."""
    if lower.after_gap or lower.is_lone or has_figure(lower.cells) or lower.cells == upper.cells:
        return False
    body = next((below[at:] for at, row in enumerate(below[:2]) if has_figure(row.cells)), below)
    kinds, first = column_kinds(cells_of(body)), upper.filled[0]
    if any(kind_of(lower.cells[at]) == kinds.get(at) in ("date", "address") for at in lower.filled):
        return False
    figures = [lower.cells[at] for at in lower.filled if kinds.get(at) == "figure"]
    # One year may be a value, and a remark may stand in for a figure.
    are_names = "blank" not in map(kind_of, figures) and (
        len(figures) > 1 or not any(map(is_period, figures))
    )
    has_corner = lower.cell(first) in ("", upper.cells[first])
    if any(sum(bool(lower.cell(at)) for at in span) > 1 for span in upper.spans):
        return has_corner or lower.is_bold or (bool(figures) and are_names)
    if not figures:
        return upper.is_bold and lower.is_bold and not body[0].is_bold
    has_holes = any(not upper.cell(at) for at in lower.filled if at > first)
    if has_holes and not upper.spans and not _starts_a_group(upper, lower, kinds):
        return False
    if all(kind_of(figure) == "figure" for figure in figures):
        years = [cell for row in body for cell in row.cells if kind_of(cell) == "figure" and is_period(cell)]
        return are_names and not years and (has_corner or has_holes or lower.is_bold)
    is_wrapped = len(figures) > 1 and (all(map(is_usual_name, figures)) or _has_repeats(upper.cells))
    is_wrapped = is_wrapped and not upper.is_bold
    return are_names and (has_corner or (has_holes and len(figures) > 1) or is_wrapped or lower.is_bold)


def _starts_a_group(upper: SheetRow, lower: SheetRow, kinds: dict[int, str]) -> bool:
    """Whether a row with holes, and no merged cell, is not just a note such as "Exported, today"."""
    at = next((at for at in lower.filled if at > upper.filled[0]), 0)
    return (
        _has_repeats(lower.cells)
        or (bool(upper.cell(at)) and kinds.get(at) != "text")
        or (upper.is_bold and lower.is_bold)
    )


def _is_of_groups(upper: SheetRow, lower: SheetRow, names: Sequence[str], kinds: dict[int, str]) -> bool:
    """Whether a row above the header names groups of its columns, and is not a title or a note."""
    first = min([*kinds, *lower.filled])
    if lower.after_gap or has_figure(upper.cells) or any(cell.endswith(":") for cell in upper.cells):
        return False
    has_corner = upper.filled[0] <= first
    if upper.is_lone:
        runs_on = [name for name in names[upper.filled[0] :] if name]
        is_narrow = bool(upper.spans) or len(runs_on) == 2 or (len(runs_on) > 2 and is_period(runs_on[0]))
        return is_narrow and not has_corner
    if upper.spans or not has_corner:
        return True
    if not lower.cell(upper.filled[0]):
        return _starts_a_group(upper, lower, kinds)
    # Two cells side by side at the left are a label and its value.
    return _has_repeats(names) and upper.filled[-1] > first + 1


def _has_repeats(cells: Sequence[str]) -> bool:
    names = [name for name in cells if name]
    return len(set(names)) < len(names)


def _merged(row: SheetRow) -> list[str]:
    """Its cells, with the text of a merged one in each of its columns."""
    cells = list(row.cells)
    for span in row.spans:
        count_copy(len(row.cell(span.start)) * len(span))
        cells[span.start : span.stop] = [row.cell(span.start)] * len(span)
    return cells


def _spread(row: SheetRow, levels: Sequence[Sequence[str]], kinds: dict[int, str]) -> list[str]:
    """Groups that are not merged, as in CSV, each over the columns that are clearly its own."""
    names = [" ".join(parts).strip() for parts in zip_longest(*levels, fillvalue="")]
    groups = [row.cell(at) for at in range(max(len(names), len(row.cells)))]
    for columns, at in _repeated_blocks(row, names) or _blocks_to_the_right(row, levels, kinds):
        count_copy(len(row.cells[at]) * len(columns))
        groups[columns.start : columns.stop] = [row.cells[at]] * len(columns)
    return groups


def _blocks_to_the_right(
    row: SheetRow, levels: Sequence[Sequence[str]], kinds: dict[int, str]
) -> Iterator[tuple[range, int]]:
    """Each cell goes on over the columns that are like its own."""
    looks = [(kinds.get(at), is_period(name)) if name else None for at, name in enumerate(levels[-1])]
    width = 2
    for at, stop in pairwise([*row.filled, len(looks)]):
        if at < len(looks) and (look := looks[at]):
            alike = len(list(takewhile(look.__eq__, looks[at:stop])))
            # Nothing shows where the last group ends, unless its columns are of one series.
            width = alike if look[1] or stop < len(looks) or len(levels) > 1 else min(alike, max(width, 2))
            yield range(at, at + width), at


def _repeated_blocks(row: SheetRow, names: Sequence[str]) -> list[tuple[range, int]]:
    """Where names come round again, as in min, max, min, max: each round, and the one cell above it."""
    firsts: dict[str, int] = {}
    repeats = {at for at, name in enumerate(names) if name and firsts.setdefault(name, at) != at}
    repeats |= {firsts[names[at]] for at in repeats}
    starts = sorted(at for at in repeats if names[at] == names[min(repeats)])
    blocks = []
    for start, stop in pairwise([*starts, len(names)]):
        columns = range(start, max(at for at in range(start, stop) if at in repeats) + 1)
        if len(above := [at for at in columns if row.cell(at)]) != 1:
            return []
        blocks.append((columns, above[0]))
    return blocks


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit.strip('()[]')})" if unit.strip("-") else name
