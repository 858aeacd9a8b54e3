"""CSV and TSV as people save them: which delimiter is in use, and the rows with their line numbers."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile, islice, product
from typing import NamedTuple, Self

ROWS_SAMPLED = 20
"""So many of the first rows show a table's shape."""
CHARACTERS_SAMPLED = 100_000
"""So much of a text's start shows its delimiter."""
MOST_CELL_CHARACTERS = 20_000_000

_DELIMITERS = ",;\t|"
_EXCEL_NOTE = re.compile(rf'"?sep=([{_DELIMITERS}])"?[{_DELIMITERS} ]*$', re.MULTILINE)
_CODE_FENCE = re.compile(r"```\w*\s*")


class CsvRow(NamedTuple):
    line: int
    """Where it starts, from 1."""
    cells: list[str]


class BadQuote(Exception):
    """The message says what is wrong with the row that starts at `line`."""

    def __init__(self, line: int, cause: csv.Error) -> None:
        super().__init__(f"a stray or unclosed quote ({cause})")
        self.line = line


def read_rows(text: str | Iterable[str], delimiter: str) -> Iterator[CsvRow]:
    """The rows that hold something, from a text or from its lines, which must end in plain newlines."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CELL_CHARACTERS))
    lines = _CountedLines(io.StringIO(text) if isinstance(text, str) else text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line, taken = 1, lines.taken
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if delimiter != "\t":
                raise BadQuote(line, error) from None
            # Tab-separated files are often written with no quoting at all, so this quote is text.
            lines.give_back_all_but_first()
            cells = taken[0].removesuffix("\n").split("\t")
        if any(map(str.strip, cells)) and not (
            _EXCEL_NOTE.match(taken[0]) or _CODE_FENCE.fullmatch(taken[0])
        ):
            yield CsvRow(line, cells)
        line += len(taken)
        taken.clear()


class _CountedLines:
    """A stream of lines that remembers those of the current row, so that they can be read again."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.taken: list[str] = []
        self._given_back: list[str] = []
        self._lines = iter(lines)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self._given_back.pop() if self._given_back else next(self._lines)
        self.taken.append(line)
        return line

    def give_back_all_but_first(self) -> None:
        self._given_back += self.taken[:0:-1]
        del self.taken[1:]


def find_delimiter(text: str, is_header: Callable[[list[str]], bool] | None = None) -> str:
    """The first to give a row that `is_header` knows, else the one Excel noted, else the most regular."""
    sample = text[:CHARACTERS_SAMPLED]
    if is_header is not None:
        for line, delimiter in product(sample.split("\n"), _DELIMITERS):
            if is_header(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))):
                return delimiter
    if noted := _EXCEL_NOTE.match(sample):
        return noted[1]
    # A comma loses a tie, since it is also common within text and numbers.
    best = max("\t;,|", key=lambda delimiter: _regularity(sample, delimiter))
    return best if _regularity(sample, best) else ","


def _regularity(sample: str, delimiter: str) -> int:
    """How many of the first rows the delimiter splits into one same number of cells."""
    rows = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    widths = [len(cells) for cells in islice(filter(None, rows), ROWS_SAMPLED)]
    below_titles = list(dropwhile(lambda width: width == 1, widths))
    split = [width for width in widths if width > 1]
    # In a single column, a mark that a few of the values hold is no delimiter.
    if below_titles != widths and 2 * len(split) <= len(below_titles):
        return 0
    return max(map(split.count, split), default=0)
