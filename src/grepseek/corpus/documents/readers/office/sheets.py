"""What every format of spreadsheet shares: merged cells, and rows that become records."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from grepseek.corpus.documents.document import Block, Heading, Section, Text, some_names
from grepseek.corpus.documents.readers.allowance import CELLS_A_STEP, count_copy, spend
from grepseek.corpus.documents.readers.grid.rows import SheetRow
from grepseek.corpus.documents.readers.markup import comment
from grepseek.corpus.documents.readers.records import Records

MOST_COLUMNS = 16_384

Merges = dict[int, list["Merge"]]
"""By the line on which they start."""


class Merge(NamedTuple):
    columns: range
    last_line: int


def sheet_blocks(name: str, rows: Iterable[SheetRow], merges: Merges, records: Records) -> Iterator[Block]:
    """Its rows are records, as those of a CSV file are. `merges` may be filled as the rows come."""
    yield Section({"sheet": name} if name else {})
    has_heading = not name
    for block in records.of_rows(_as_shown(rows, merges), level=2):
        if not has_heading:
            has_heading = True
            yield Heading(0, name)
        yield block


def cell_comment(line: int, column: int, text: str) -> Text:
    letters = ""
    while column >= 0:
        column, letter = divmod(column, 26)
        letters, column = chr(ord("A") + letter) + letters, column - 1
    return Text(line, f"{comment('', ' '.join(text.split()))} (on {letters}{line})")


def no_saved_values(places: Sequence[str]) -> str:
    advice = "open it in a spreadsheet and save it"
    return f"formulas with no saved value, in {some_names(places)}; {advice}" if places else ""


def _as_shown(rows: Iterable[SheetRow], merges: Merges) -> Iterator[SheetRow]:
    """Those that hold something, each with the text of the cells that are merged down into it."""
    reaching: list[tuple[Merge, str, bool]] = []
    expected = 0
    for row in rows:
        row.cells = [cell.strip() for cell in row.cells]
        if not any(row.cells):
            continue
        row.after_gap, expected = 0 < expected < row.line, row.line + 1
        if reaching or row.line in merges:
            row.after_gap &= all(merge.last_line < row.line - 1 for merge, _, _ in reaching)
            reaching = [each for each in reaching if each[0].last_line >= row.line]
            for merge in merges.pop(row.line, ()):
                if text := row.cell(merge.columns.start):
                    reaching.append((merge, text, merge.columns.start in row.bold))
            _fill(row, reaching)
        if any(row.cells):
            yield row


def _fill(row: SheetRow, reaching: list[tuple[Merge, str, bool]]) -> None:
    for (columns, _), text, _ in reaching:
        count_copy(len(text))
        spend(1 + (len(columns) + max(0, columns.stop - len(row.cells))) // CELLS_A_STEP)
        row.cells += [""] * (columns.stop - len(row.cells))
        row.cells[columns.start : columns.stop] = [text, *[""] * (len(columns) - 1)]
    row.bold = {*row.bold, *(merge.columns.start for merge, _, is_bold in reaching if is_bold)}
    row.spans = [merge.columns for merge, _, _ in reaching if len(merge.columns) > 1]
