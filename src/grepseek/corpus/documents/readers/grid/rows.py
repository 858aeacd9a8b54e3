"""The rows of a sheet, with whatever shows how they are laid out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from grepseek.corpus.documents.document import clean
from grepseek.corpus.documents.readers.columns import has_figure, is_period, is_usual_name


@dataclass(slots=True)
class SheetRow:
    line: int
    cells: list[str]
    after_gap: bool = False
    bold: Collection[int] = ()
    """The columns in which it is bold, or is the header of a declared table."""
    spans: Sequence[range] = ()
    """The columns of each cell that is merged across. Only the first has the text."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> list[int]:
        return [at for at, cell in enumerate(self.cells) if cell]

    @property
    def is_lone(self) -> bool:
        """Whether it has one cell, as a caption or a note does."""
        return len(self.cells) - self.cells.count("") < 2

    @property
    def is_bold(self) -> bool:
        return bool(self.bold) and all(at in self.bold for at in self.filled)

    @property
    def has_usual_names(self) -> bool:
        """Whether half of its cells are what columns are often called."""
        names = [cell for cell in self.cells if cell]
        usual = sum(is_usual_name(name) or is_period(name) for name in names)
        return 2 * usual >= len(names) and not has_figure(names)

    def cleaned(self) -> "SheetRow":
        return replace(self, cells=list(map(clean, self.cells)))


class NamedValues(NamedTuple):
    line: int
    pairs: list[tuple[str, str]]
    names: Sequence[str]
    """Every name in its table, by which a table of passwords is known."""


def cells_of(rows: Sequence[SheetRow]) -> list[list[str]]:
    return [row.cells for row in rows]


def used_columns(rows: Sequence[SheetRow]) -> list[int]:
    return sorted({at for row in rows for at in row.filled})
