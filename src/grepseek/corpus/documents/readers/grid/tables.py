"""Walks down a sheet, from one table to the next, and gives each value its name.

A wrong name is worse than none, so rows whose header is in doubt are kept as they stand.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile, zip_longest
from typing import NamedTuple

from grepseek.base import ROWS_SAMPLED
from grepseek.corpus.documents.document import Heading, Row
from grepseek.corpus.documents.readers.allowance import CELLS_A_STEP, spend
from grepseek.corpus.documents.readers.columns import (
    are_years,
    has_figure,
    is_usual_name,
    kind_of,
    names_passwords,
)
from grepseek.corpus.documents.readers.grid.header import MOST_HEADER_ROWS, header_around, header_row
from grepseek.corpus.documents.readers.grid.labels import (
    are_labels,
    could_be_labels,
    is_a_list,
    labelled_values,
    may_be_a_form,
)
from grepseek.corpus.documents.readers.grid.next_table import (
    SHORT_TABLE,
    CurrentTable,
    Verdict,
    fits,
    judge,
)
from grepseek.corpus.documents.readers.grid.rows import NamedValues, SheetRow, used_columns
from grepseek.corpus.documents.readers.grid.side_by_side import dividing_column, parted
from grepseek.corpus.documents.readers.markup import row_text

_MOST_ROWS_HELD = 50_000
_MOST_SIDE_BY_SIDE = 50
_ROWS_JUDGED = 6
_LONGEST_PREAMBLE = 130
"""In letters. Labelled values above a table stand with each of its records, if they fit in a heading."""


class Renamed(NamedTuple):
    header: str
    name: str


Found = NamedValues | Renamed | Heading | Row


class _Ahead:
    """The rows that are still to be read, of which the next few can be looked at."""

    def __init__(self, rows: Iterable[SheetRow]) -> None:
        self._rest = iter(rows)
        self.rows = deque(islice(self._rest, ROWS_SAMPLED))

    def take(self) -> SheetRow:
        if (row := next(self._rest, None)) is not None:
            self.rows.append(row)
        return self.rows.popleft()

    def skip(self, rows: int) -> None:
        for _ in range(rows):
            self.take()

    def sample(self, start: int = 0, most: int = ROWS_SAMPLED) -> list[SheetRow]:
        rows = [row.cleaned() for row in islice(self.rows, start, start + most)]
        # A row of nothing but invisible characters must keep its place.
        return [row if any(row.cells) else self.rows[at] for at, row in enumerate(rows, start)]


class SheetTables:
    def __init__(self, known: frozenset[str], level: int) -> None:
        """`known` are the names that the user says there are, and `level` is that of captions."""
        self._known, self._level = known, level
        self._has_caption = False
        self._labels: list[str] = []
        """Of the form that was read last, if no table has come since."""

    def read(self, rows: Iterable[SheetRow], depth: int = 0) -> Iterator[Found]:
        ahead = _Ahead(rows)
        while ahead.rows:
            sample = _up_to_a_narrower_table(ahead.sample())
            if depth < _MOST_SIDE_BY_SIDE and (gap := dividing_column(sample)) is not None:
                band: list[SheetRow] = []
                while ahead.rows and not ahead.rows[0].cell(gap) and len(band) < _MOST_ROWS_HELD:
                    band.append(ahead.take())
                for part in parted(band, gap):
                    yield from self.read(part, depth + 1)
            else:
                yield from self._table(ahead, sample)

    def _table(self, ahead: _Ahead, sample: list[SheetRow]) -> Iterator[Found]:
        """It takes at least one row."""
        lone = next((at for at, row in enumerate(sample) if not row.is_lone), 0)
        own = _one_table(sample[lone:])
        rows = sample[: lone + len(own)]
        top, later = header_row(rows, self._known), self._wider_header(sample, len(rows))
        is_pairs = len(used_columns(own)) == 2 and could_be_labels(own) and not self._knows(own[0])
        is_preamble = is_pairs and later is not None
        if is_preamble and _fits_a_heading(own):
            rows, top = sample, later
        elif (
            is_preamble
            or (is_pairs and self._labels and not is_a_list(own))
            or (are_labels(own) and not self._knows(own[0]))
        ):
            yield from self._caption(sample[:lone])
            ahead.skip(lone)
            yield from self._form(ahead, _whole_form(sample[lone:], len(own)))
            return
        elif top is None and later is not None and not any(names_passwords(row.cells) for row in own):
            rows, top = sample, later
        self._labels = []
        if top is None:
            table = CurrentTable((), [], own)
            yield from self._caption(())
        elif is_pairs and not is_preamble and may_be_a_form(own):
            table = CurrentTable((), [], own, is_paused=True)
            yield from self._caption(sample[:lone])
            ahead.skip(lone)
        else:
            # Notes above a table are no part of its header.
            first = lone + len(own) if top >= lone + len(own) and len(own) > 1 else 0
            start, end, names = header_around(rows[first:], top - first)
            start, end = first + start, first + end
            table = CurrentTable(rows[start:end], names, rows[end:])
            yield from self._caption(rows[:start])
            for row in table.header if self._known else ():
                yield from map(Renamed, row.cells, names)
            ahead.skip(end)
        yield from _values(ahead, table)

    def _wider_header(self, sample: Sequence[SheetRow], start: int) -> int | None:
        """The index of a header that has only narrower rows above it, which may be notes on its table."""
        if (top := header_row(sample[start:], self._known)) is None:
            return None
        above = (
            row for row in sample[: start + top] if has_figure(row.cells) or row.line < sample[start].line
        )
        width = len(used_columns(sample[start + top :]))
        return start + top if all(len(row.filled) < width for row in above) else None

    def _knows(self, row: SheetRow) -> bool:
        return not self._known.isdisjoint(map(str.casefold, row.cells[1:]))

    def _form(self, ahead: _Ahead, first_rows: Sequence[SheetRow]) -> Iterator[Found]:
        columns, rows = set(used_columns(first_rows)), [ahead.take() for _ in first_rows]
        while len(first_rows) > ROWS_SAMPLED // 2 and ahead.rows and len(rows) < _MOST_ROWS_HELD:
            row = ahead.rows[0]
            if row.after_gap or not columns.issuperset(row.filled):
                break
            rows.append(ahead.take())
        yield from labelled_values(rows, self._labels)
        self._labels = [row.cells[row.filled[0]].rstrip(": ") for row in rows[-ROWS_SAMPLED:]]

    def _caption(self, rows: Sequence[SheetRow]) -> Iterator[Heading]:
        """With no rows, it ends the caption of the table before."""
        if rows or self._has_caption:
            lines = [[cell for cell in row.cells if cell] for row in rows]
            texts = [
                f"{each[0].rstrip(':')}: {each[1]};" if len(each) == 2 else " ".join(each) for each in lines
            ]
            yield Heading(rows[0].line if rows else 0, " ".join(texts).removesuffix(";"), self._level)
        self._has_caption = bool(rows)


def _values(ahead: _Ahead, table: CurrentTable) -> Iterator[Found]:
    """The rows up to the next table."""
    headers, is_after_caption = [row.cells for row in table.header], False
    while ahead.rows:
        row = ahead.rows[0]
        is_gap = row.after_gap and not table.is_double_spaced
        is_usual = table.rows >= SHORT_TABLE and not (is_gap or is_after_caption) and _is_usual(row, table)
        if table.rows and not is_usual and (is_gap or not has_figure(row.cells)):
            if row.cells in headers and not is_gap:
                ahead.take()
                continue
            if _is_over(ahead, table, is_gap=is_gap or is_after_caption):
                return
        is_after_caption = (is_gap or is_after_caption) and row.is_lone and len(table.columns) > 1
        ahead.take()
        table.rows += 1
        if table.is_paused:
            yield Row(row.line, _as_it_stands(row, table))
        elif is_after_caption and kind_of(row.cells[row.filled[0]]) == "text":
            yield NamedValues(row.line, [("", row.cells[row.filled[0]])], table.all_names)
        elif not table.names and _has_empty_cells(row, table):
            yield NamedValues(row.line, [("", _as_it_stands(row, table))], table.all_names)
        else:
            yield NamedValues(row.line, _pairs(row, table), table.all_names)


def _has_empty_cells(row: SheetRow, table: CurrentTable) -> bool:
    filled = row.filled
    return len(filled) <= max(filled[-1], *table.columns) - min(filled[0], *table.columns)


def _as_it_stands(row: SheetRow, table: CurrentTable) -> str:
    """With no names, only its place says which column a value is in."""
    return row_text(row.cells[min(row.filled[0], *table.columns) :])


def _is_over(ahead: _Ahead, table: CurrentTable, *, is_gap: bool) -> bool:
    """Whether another table starts here. If that is in doubt, it pauses this one."""
    at = 0
    # A caption may take several rows, but a note that a gap parts from it belongs to the table above.
    while ahead.rows[at].is_lone:
        if (at := at + 1) == len(ahead.rows) or at > 3:
            return False
        if ahead.rows[at].after_gap and (ahead.rows[at].is_lone or not is_gap) and not table.is_double_spaced:
            return False
    first = ahead.rows[at]
    if not (is_gap or at or first.is_bold or table.rows < SHORT_TABLE or _is_odd(first, table)):
        return False
    rows = _one_table(ahead.sample(at, _ROWS_JUDGED))
    if (
        rows[1:]
        and rows[1].after_gap
        and not table.is_double_spaced
        and (has_figure(first.cells) or not is_gap)
    ):
        del rows[1:]
    spend(sum(len(each.cells) for each in rows) // CELLS_A_STEP)
    verdict = Verdict.VALUES
    if not has_figure(first.cells):
        is_long = table.rows >= SHORT_TABLE or len(ahead.rows) == ROWS_SAMPLED
        verdict = judge(table, rows, is_set_off=is_gap or at > 0, is_long=is_long)
    if verdict is Verdict.HEADER:
        return True
    is_short = len(ahead.rows) < ROWS_SAMPLED and table.rows < SHORT_TABLE
    is_section = is_gap or (at > 0 and is_short and len(rows) > 1 and has_figure(first.cells))
    if table.is_secret or (verdict is Verdict.VALUES and not is_section):
        return False
    is_fit = verdict is Verdict.VALUES and fits(table, rows, has_title=is_gap and at > 0)
    if not is_fit and are_labels(rows):
        return True
    if verdict is Verdict.DOUBT:
        table.header, table.names, table.all_names, table.is_paused = (), [], [], True
    elif table.names:
        table.is_paused = not is_fit
    return False


def _is_usual(row: SheetRow, table: CurrentTable) -> bool:
    """The quickest look, since a long table may have millions of rows."""
    cells = row.cells
    if table.figure_columns:
        # Four digits may be a year, at the head of another table.
        return (
            (at := table.figure_columns[0]) < len(cells) and cells[at][:1].isdigit() and len(cells[at]) != 4
        )
    return (
        cells[-1] != ""
        and len(cells) == len(table.names)
        and not row.bold
        and (not table.header or cells[0] != table.header[0].cells[0])
        and not names_passwords(cells)
    )


def _is_odd(row: SheetRow, table: CurrentTable) -> bool:
    """Whether a row with no figure, far down a table, is worth a closer look."""
    has_word = any(kind_of(row.cell(at)) == "text" for at in table.figure_columns)
    return (
        has_word or are_years(row.cells) or row.filled[-1] not in table.columns or names_passwords(row.cells)
    )


def _pairs(row: SheetRow, table: CurrentTable) -> list[tuple[str, str]]:
    names = table.names
    if len(row.cells) == len(names) and row.cells[0] and not row.spans:
        return list(zip(names, row.cells))  # noqa: B905 (a keyword would slow every row)
    if len(row.cells) < len(names):
        spend((len(names) - len(row.cells)) // CELLS_A_STEP)
    if row.spans:
        names = names.copy()
        for span in (span for span in row.spans if span.start < len(names)):
            covered = list(filter(None, dict.fromkeys(names[span.start : span.stop])))
            # A group's merged cell may stop short of the one below it.
            covered[1:] = [name for name in covered[1:] if not covered[0].endswith(f" {name}")]
            # One that starts at the left is the label of a total or of a section.
            is_label = len(covered) > 1 and span.start == min(table.columns)
            names[span.start] = "" if is_label else " / ".join(covered)
    elif not row.cells[0] and len(filled := row.filled) == 2 and filled[0] < len(names):
        # An invoice has the label of its total in the column of prices.
        label, value = (kind_of(row.cells[at]) for at in filled)
        if (label, value) == ("text", "figure") and table.kinds.get(filled[0]) == "figure":
            names = ["" if at == filled[0] else name for at, name in enumerate(names)]
    return list(zip_longest(names, row.cells, fillvalue=""))


def _up_to_a_narrower_table(rows: list[SheetRow]) -> list[SheetRow]:
    """It ends at a gap after two rows of several cells, unless they may be notes above a wider table."""
    run = 0
    for at, row in enumerate(rows):
        if (
            row.after_gap
            and run > 1
            and len(row.filled) <= max(len(each.filled) for each in rows[at - 2 : at])
        ):
            return rows[:at]
        run = (0 if row.after_gap else run) + (not row.is_lone)
    return rows


def _one_table(rows: list[SheetRow]) -> list[SheetRow]:
    """Those up to the first that may start another table."""
    has_figures = False
    is_double_spaced = len(rows) > 2 and all(row.after_gap for row in rows[1:])
    for at, row in enumerate(rows):
        is_words = not row.is_lone and not has_figure(row.cells)
        if at > 1 and row.after_gap and not is_double_spaced:
            return rows[:at]
        if at > 1 and is_words and _is_like_a_header(rows, at, after_figures=has_figures):
            return _without_caption(rows[:at])
        has_figures = (
            has_figures or not (is_words or row.is_lone) or (at > 0 and _are_dated(rows[at - 1], row))
        )
    return rows


def _whole_form(rows: list[SheetRow], end: int) -> list[SheetRow]:
    """It goes on past a row of words at `end`, if the figures below that are like its own."""
    while rest := _one_table(rows[end:]):
        form, row = CurrentTable((), [], rows[:end], rows=end), rest[0]
        if row.after_gap or row.filled != rows[end - 1].filled or row.is_lone or row.has_usual_names:
            break
        if judge(form, rest, is_set_off=False, is_long=False) is not Verdict.VALUES:
            break
        end += len(rest)
    return rows[:end]


def _are_dated(upper: SheetRow, lower: SheetRow) -> bool:
    """Two years or dates in one column are values."""
    return any(
        kind_of(upper.cell(at)) == kind_of(lower.cells[at]) in ("figure", "date") for at in lower.filled
    )


def _is_like_a_header(rows: list[SheetRow], at: int, *, after_figures: bool) -> bool:
    row, above, below = rows[at], rows[at - 1], rows[at + 1 : at + 2]
    if not below or above.is_bold:
        return False
    if row.is_bold or names_passwords(row.cells):
        return True
    if at >= MOST_HEADER_ROWS and len(row.filled) > len(used_columns(rows[:at])) + (not after_figures):
        return True
    if at < MOST_HEADER_ROWS and not after_figures:
        return False
    # A form has words and figures in turn, but no usual name among its values.
    values = [row.cells[each] for each in row.filled[1:]]
    names = [cell for cell in values if is_usual_name(cell)]
    if names and row.has_usual_names and (after_figures or not above.has_usual_names):
        return True
    if are_years(values):
        return has_figure(above.cells) and has_figure(below[0].cells)
    kinds = set(map(kind_of, values))
    if "figure" in kinds or ("date" in kinds and ("text" in kinds or len(values) == 1)):
        return False
    return after_figures and has_figure(below[0].cells) and (len(row.filled) > 2 or at >= MOST_HEADER_ROWS)


def _without_caption(rows: list[SheetRow]) -> list[SheetRow]:
    return rows[: len(rows) - len(list(takewhile(lambda row: row.is_lone, reversed(rows[1:]))))]


def _fits_a_heading(rows: Sequence[SheetRow]) -> bool:
    cells = [cell.rstrip(":") for row in rows for cell in row.cells if cell]
    return len(": ".join(cells)) <= _LONGEST_PREAMBLE and not names_passwords(cells)
