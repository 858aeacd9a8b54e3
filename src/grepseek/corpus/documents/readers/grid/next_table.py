"""Whether rows still belong under the header above them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from grepseek.corpus.documents.readers.columns import (
    names_passwords,
    column_kinds,
    is_period,
    is_usual_name,
    kind_of,
)
from grepseek.corpus.documents.readers.grid.header import header_around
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
    columns: set[int] = field(init=False)
    is_secret: bool = field(init=False)
    is_double_spaced: bool = field(init=False)
    rows: int = 0
    is_paused: bool = False
    """The rows since the last gap do not fit it."""

    def __post_init__(self) -> None:
        self.all_names = [*self.names, *(cell for row in self.header for cell in row.cells)]
        self.kinds = column_kinds(cells_of(self.first_rows))
        self.columns = set(used_columns([*self.header, *self.first_rows]))
        self.is_secret = names_passwords(self.all_names)
        self.is_double_spaced = len(self.first_rows) > 1 and all(row.after_gap for row in self.first_rows[1:])


def judge(table: CurrentTable, rows: Sequence[SheetRow], *, is_set_off: bool) -> Verdict:
    """Of the first of `rows`, which has no figure. It `is_set_off` by a gap or a caption."""
    row = rows[0]
    if names_passwords(row.cells) or any(row.cells == each.cells for each in table.header):
        return Verdict.HEADER
    body = rows[header_around(rows, 0).end :]
    kinds, tops = column_kinds(cells_of(body)), {at: kind_of(row.cells[at]) for at in row.filled}
    if not body or any(_is_value(row.cells[at], at, kinds, [*table.first_rows, *body]) for at in tops):
        return Verdict.VALUES
    is_bold = row.is_bold and not body[0].is_bold
    if table.is_secret and not (is_bold or all(is_usual_name(row.cells[at]) for at in tops)):
        return Verdict.VALUES
    years = [at for at, kind in tops.items() if kind == "figure" and is_period(row.cells[at])]
    words = [at for at, kind in tops.items() if kind in ("text", "date") or (at in years and len(years) > 1)]
    # Those above values of another kind, and those that do not suit the column that they would be in.
    above = [at for at in words if kinds.get(at, "text") not in ("text", "mixed")]
    misfits = [at for at in words if table.kinds.get(at, "text") not in ("text", "mixed")]
    named = [at for at in words if is_usual_name(row.cells[at]) or is_period(row.cells[at])]
    is_other_width = set(used_columns(rows)) != table.columns
    if len(words) < 2 or (not (above or misfits) and not (is_bold or named)):
        return Verdict.VALUES
    if not (above or misfits):
        if len(named) == len(tops) and (is_set_off or not body[0].has_usual_names):
            return Verdict.HEADER
        if is_set_off and (is_bold or (row.has_usual_names and is_other_width)):
            return Verdict.HEADER
        is_odd = is_bold or (row.has_usual_names and (is_set_off or is_other_width))
        return Verdict.DOUBT if is_odd and (is_set_off or table.rows < SHORT_TABLE) else Verdict.VALUES
    odd = {row.cells[at] for at in (*above, *misfits)}
    if all(map(str.islower, odd)) and not any(map(str.islower, table.names)) and not row.has_usual_names:
        return Verdict.VALUES
    signs = sum(
        [is_set_off, is_bold, is_other_width, len(odd) > 1, any(at > row.filled[0] for at in named)]
    ) + (len(named) > 1)
    if signs > (not above) + (table.rows >= SHORT_TABLE and not is_set_off):
        return Verdict.HEADER
    return Verdict.DOUBT if is_set_off or table.rows < SHORT_TABLE else Verdict.VALUES


def fits(table: CurrentTable, rows: Sequence[SheetRow]) -> bool:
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
    if len(used) == 2 < len(table.kinds) and all(
        len(row.filled) > 2 for row in table.first_rows if not row.is_lone
    ):
        return False
    figures = [at for at, kind in kinds.items() if kind == table.kinds.get(at) == "figure"]
    return len(figures) != 1 or _are_alike(
        *([row.cell(figures[0]) for row in each] for each in (table.first_rows, rows))
    )


def _is_value(cell: str, at: int, kinds: dict[int, str], rows: Sequence[SheetRow]) -> bool:
    kind = kind_of(cell)
    if kind == "text":
        return not is_usual_name(cell) and any(row.cell(at) == cell for row in rows)
    return kind == "address" or (kind == "date" and kinds.get(at) == "date")


def _are_alike(above: Sequence[str], below: Sequence[str]) -> bool:
    """Whether two runs of figures are both shares or both not, and come within a digit of each other."""
    upper, lower = (
        {
            ("%" in cell, sum(map(str.isdigit, found[0])))
            for cell in cells
            if (found := _WHOLE_PART.search(cell))
        }
        for cells in (above, below)
    )
    return any(a == b and abs(m - n) < 2 for a, m in upper for b, n in lower)
