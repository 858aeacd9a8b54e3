"""Whether rows still belong under the header above them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from grepseek.corpus.documents.readers.columns import (
    are_years,
    column_kinds,
    is_period,
    is_usual_name,
    kind_of,
    names_passwords,
)
from grepseek.corpus.documents.readers.grid.header import header_around, is_a_scale
from grepseek.corpus.documents.readers.grid.rows import SheetRow, cells_of, used_columns

SHORT_TABLE = 50
"""Below more rows than this, an odd row is more likely a flaw in the data than a header."""

_TOTAL = re.compile(r"(?i)\b((sub)?totals?|sum|average|mean|balance|net|summe|gesamt|totale?)\b")
_WHOLE_PART = re.compile(r"\d[\d,'’ ]*")


class Verdict(Enum):
    VALUES = auto()
    HEADER = auto()
    DOUBT = auto()


@dataclass(slots=True)
class CurrentTable:
    header: Sequence[SheetRow]
    names: list[str]
    first_rows: Sequence[SheetRow]
    all_names: list[str] = field(init=False)
    """With each cell of the header as it stands, by which a table of passwords is known."""
    kinds: dict[int, str] = field(init=False)
    figure_columns: list[int] = field(init=False)
    columns: set[int] = field(init=False)
    is_secret: bool = field(init=False)
    is_double_spaced: bool = field(init=False)
    rows: int = 0
    is_paused: bool = False
    """The rows since the last gap do not fit it."""

    def __post_init__(self) -> None:
        self.all_names = [*self.names, *(cell for row in self.header for cell in row.cells)]
        # Rows of two cells may be totals, with their labels in any column.
        full = [row for row in self.first_rows if len(row.filled) > 2]
        self.kinds = column_kinds(cells_of(self.first_rows)) | column_kinds(cells_of(full))
        self.figure_columns = [at for at, kind in self.kinds.items() if kind == "figure"]
        self.columns = set(used_columns([*self.header, *self.first_rows]))
        self.is_secret = names_passwords(self.all_names)
        self.is_double_spaced = len(self.first_rows) > 1 and all(row.after_gap for row in self.first_rows[1:])


def judge(table: CurrentTable, rows: Sequence[SheetRow], *, is_set_off: bool, is_long: bool) -> Verdict:
    """Of the first of `rows`, which has no figure.

    It `is_set_off` by a gap or a caption, and the table `is_long` above it or below it.
    """
    row = rows[0]
    if names_passwords(row.cells) or any(row.cells == each.cells for each in table.header):
        return Verdict.HEADER
    end, names = header_around(rows, 0)[1:]
    seen, body = table.first_rows[: table.rows], rows[end:]
    usual, kinds = column_kinds(cells_of(seen)), column_kinds(cells_of(body))
    tops = {at: kind_of(name) for at, name in enumerate(names) if name}
    is_clear = is_set_off and any(kinds.get(at) == "figure" and is_usual_name(names[at]) for at in tops)
    if not body or (not is_clear and any(_is_value(names[at], at, kinds, [*seen, *body]) for at in tops)):
        return Verdict.VALUES
    if any(kind_of(row.cell(at)) == kind in ("date", "address") for at, kind in usual.items()):
        return Verdict.VALUES
    is_bold = row.is_bold and not body[0].is_bold
    suits = all(
        usual.get(at, "mixed") in ("mixed", kind_of(row.cells[at]))
        for at in row.filled
        if kind_of(row.cells[at]) != "blank"
    )
    # The last row of a table may lack its figures, and then looks like the top of the header below it.
    if end > 1 and suits and not (is_set_off or is_bold or row.spans):
        return Verdict.VALUES
    named = [at for at in tops if is_usual_name(names[at]) or is_period(names[at])]
    # "No" heads a column of numbers only at the left.
    named = [at for at in named if at == row.filled[0] or names[at].casefold() != "no"]
    if table.is_secret and not (is_bold or len(named) == len(tops)):
        return Verdict.VALUES
    years = [at for at, kind in tops.items() if kind == "figure" and is_period(names[at])]
    # One date among words is a value, unless something else marks its row.
    naming = ("text", "date") if is_set_off or is_bold or [*tops.values()].count("date") > 1 else ("text",)
    words = [at for at, kind in tops.items() if kind in naming or (at in years and are_years(row.cells))]
    figures = {at for at, kind in kinds.items() if kind == "figure" and at > row.filled[0]}
    if len(words) < 2 - (row.filled[0] > min(kinds, default=0)) or 2 * len(figures - {*words}) > len(figures):
        return Verdict.VALUES
    # Those above values of another kind, and those that do not suit the column that they would be in.
    above = [at for at in words if kinds.get(at, "text") not in ("text", "mixed")]
    misfits = [at for at in words if usual.get(at, "text") not in ("text", "mixed")]
    ends = [each.filled[-1] for each in seen if not each.is_lone] or [row.filled[-1]]
    is_other_width = not min(ends) <= used_columns(rows)[-1] <= max(table.columns) or row.filled[-1] > max(
        [*ends, *(each.filled[-1] for each in table.header)]
    )
    odd = {names[at] for at in (*above, *misfits)}
    if odd and all(map(str.islower, odd)) and not any(map(str.islower, table.names)) and not named:
        return Verdict.VALUES
    is_named = 2 * len(named) >= len(tops) and not body[0].has_usual_names
    is_alike = all(kind in (usual.get(at, kind), "mixed") for at, kind in kinds.items()) and all(
        _are_alike(seen, body, at) for at in figures if at in usual
    )
    has_new_periods = _has_new_periods(table, names, seen)
    signs = is_set_off + is_bold + is_other_width + (len(named) == len(tops) and is_named) + has_new_periods
    if not (odd or is_named or is_bold):
        return Verdict.VALUES
    # Words among figures are no sign by themselves, since "Sick" or "KPMG" may stand in for one.
    if odd and (signs or (is_named and not is_alike)):
        signs += (len(odd) > 1) + any(at in named for at in (*above, *misfits))
    if signs > (not above) + (is_long and not is_set_off):
        is_plainer = any(each.is_bold for each in table.header) and not row.is_bold
        return Verdict.DOUBT if is_plainer and not (is_set_off and is_named) else Verdict.HEADER
    if is_set_off or is_bold or has_new_periods:
        return Verdict.DOUBT
    # The rows below may show that it is only a flaw in the data.
    if above and all(usual.get(at) == "mixed" for at in above) and not signs:
        return Verdict.VALUES
    # Figures of one size are in any table, and stand-ins are seldom all different.
    heads = {row.cell(at).casefold() for at in above if usual.get(at) == "figure"} - {"yes", "no"}
    if len(heads) == [*usual.values()].count("figure") > is_long:
        return Verdict.DOUBT
    is_flaw = is_alike and not (above and is_named)
    return Verdict.VALUES if is_flaw or (table.rows >= SHORT_TABLE and not signs) else Verdict.DOUBT


def _has_new_periods(table: CurrentTable, names: Sequence[str], seen: Sequence[SheetRow]) -> bool:
    """As Thu and Fri are below Mon and Tue, where no row between has days."""
    pairs = enumerate(zip(table.names, names, strict=False))
    columns = [at for at, pair in pairs if all(map(is_period, pair))]
    return sum(not any(is_period(row.cell(at)) for row in seen) for at in columns) > 1


def fits(table: CurrentTable, rows: Sequence[SheetRow], *, has_title: bool) -> bool:
    """Whether rows that follow a gap, and have no header of their own, are more of the table."""
    kinds, used = column_kinds(cells_of(rows)), set(used_columns(rows))
    is_total = len(rows) == 1 and _TOTAL.search(rows[0].cells[min(used)]) is not None
    if is_total and min(used) == min(table.columns):
        kinds.pop(min(used), None)
    pairs = [(kind, table.kinds.get(at, kind)) for at, kind in kinds.items()]
    if any(own != usual and "mixed" not in (own, usual) for own, usual in pairs):
        return False
    if all(set(row.filled) - table.columns for row in rows):
        return False
    # A statement's sections differ in every way, and still stand under its years.
    if any(map(is_period, table.names)) or is_total:
        return True
    # Figures look alike in any table, so a title starts another, unless this one is in titled sections.
    has_sections = any(row.is_lone for row in table.first_rows[: table.rows])
    if has_title and not has_sections and {"date", "address"}.isdisjoint(kinds.values()):
        return False
    widths = [len(row.filled) for row in table.first_rows if not row.is_lone]
    if is_a_scale(rows) or len(used) == 2 < min(widths, default=0):
        return False
    if len(rows) > 1 and table.rows < SHORT_TABLE and set(kinds.values()) == {"text"}:
        # Nothing tells a header of words from a row of words.
        return _share_a_text(table.first_rows[: table.rows], rows)
    figures = [at for at, kind in kinds.items() if kind == table.kinds.get(at) == "figure"]
    return len(figures) != 1 or _are_alike(table.first_rows, rows, figures[0])


def _share_a_text(above: Sequence[SheetRow], below: Sequence[SheetRow]) -> bool:
    """In a column other than the first, since two tables are often about the same things."""
    upper, lower = ({(at, row.cells[at]) for row in rows for at in row.filled[1:]} for rows in (above, below))
    return any(kind_of(cell) == "text" for _, cell in upper & lower)


def _is_value(cell: str, at: int, kinds: dict[int, str], rows: Sequence[SheetRow]) -> bool:
    kind = kind_of(cell)
    if kind == "text":
        return not is_usual_name(cell) and any(row.cell(at) == cell for row in rows)
    return kind == "address" or (kind == "date" and kinds.get(at) == "date")


def _are_alike(above: Sequence[SheetRow], below: Sequence[SheetRow], at: int) -> bool:
    """Whether a column's figures are shares in both or in neither, and come within a digit of each other."""
    upper, lower = (
        {
            ("%" in row.cell(at), sum(map(str.isdigit, found[0])))
            for row in rows
            if (found := _WHOLE_PART.search(row.cell(at)))
        }
        for rows in (above, below)
    )
    return any(a == b and abs(m - n) < 2 for a, m in upper for b, n in lower)
