"""CSV, JSONL and the rows of sheets. Each record is a passage, where a value follows its field's name."""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from grepseek.base import (
    CHARACTERS_SAMPLED,
    ROWS_SAMPLED,
    BadQuote,
    CsvRow,
    find_delimiter,
    open_text,
    read_rows,
)
from grepseek.corpus.documents.document import Block, Document, Heading, Record, Unreadable, clean, some_of
from grepseek.corpus.documents.readers.allowance import CELLS_A_STEP, count_copy, spend
from grepseek.corpus.documents.readers.columns import are_units, header_index, with_groups

MOST_JSON_VALUES = 1_000_000
"""In one line, which is parsed whole."""

_NAMES_SHOWN = 20
_LONG_NAME = 100
"""A name stands before every value that is nested under it. Shorter ones cannot add up to much."""
# Numbers stay as they were written.
_parse_json = json.JSONDecoder(parse_int=str, parse_float=str).decode


def read_table(document: Document) -> Iterator[Block]:
    records = Records(document.fields)
    with open_text(document.path, document.encoding) as text:
        delimiter = find_delimiter(text.read(CHARACTERS_SAMPLED))
        text.seek(0)
        try:
            yield from records.of_rows(read_rows(text, delimiter))
        except BadQuote as error:
            raise Unreadable(f"the row at line {error.line} has {error}") from None
    records.check_fields()


def read_json_lines(document: Document) -> Iterator[Block]:
    records = Records(document.fields)
    lost: dict[str, list[int]] = {}
    with open_text(document.path, document.encoding) as text:
        for number, line in enumerate(text, 1):
            if line.count(",") > MOST_JSON_VALUES:
                lost.setdefault(f"past the limit of {MOST_JSON_VALUES:,} values", []).append(number)
            elif not line.isspace():
                try:
                    pairs = list(_flat("", _parse_json(line.removeprefix("\ufeff"))))
                except (ValueError, RecursionError):
                    lost.setdefault("not JSON", []).append(number)
                else:
                    yield from records.of_pairs(number, pairs, [name for name, _ in pairs])
    document.problem = "; ".join(f"{some_of(lines, 'line')}: {cause}" for cause, lines in lost.items())
    records.check_fields()


class Records:
    """Makes the records of one file, of the `fields` named or else of all."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._wanted = frozenset(clean(name).casefold() for name in fields)
        self._names: dict[str, None] = {}
        self._found_any = False

    def of_rows(self, rows: Iterable[CsvRow], level: int = 1) -> Iterator[Block]:
        """What is above a header becomes a heading of that `level`. Empty rows may lead to another table."""
        rest = _with_gaps(rows)
        ahead = deque(islice(rest, ROWS_SAMPLED))
        header: list[str] = []
        names = header
        is_start, was_gap, has_caption = True, False, False
        while ahead:
            is_gap = ahead[0][0]
            # Some files have an empty line after every row.
            if is_start or (is_gap and not was_gap):
                sample = _sample(ahead)
                top = header_index(sample, self._wanted, by_values_only=not is_start)
                if top is not None:
                    header = names = sample[top]
                    if top and (names := with_groups(header, sample[top - 1])) != header:
                        sample[top - 1] = []
                    if len(sample) > top + 2 and are_units(units := sample[top + 1], sample[top + 2 :]):
                        names = [_with_unit(*pair) for pair in zip_longest(names, units, fillvalue="")]
                        ahead.popleft()
                        ahead.extend(islice(rest, 1))
                    self._want_as_renamed(header, names)
                    if top or has_caption:
                        caption = " ".join(cell for cells in sample[:top] for cell in cells)
                        yield Heading(ahead[0][1].line, caption, level)
                    has_caption = top > 0
                    for _ in range(top + 1):
                        ahead.popleft()
                    ahead.extend(islice(rest, top + 1))
            is_start, was_gap = False, is_gap
            _, (line, cells) = ahead.popleft()
            ahead.extend(islice(rest, 1))
            if len(cells) < len(names):
                spend((len(names) - len(cells)) // CELLS_A_STEP)
            if cells != header:
                yield from self.of_pairs(line, list(zip_longest(names, cells, fillvalue="")), names)

    def of_pairs(self, number: int, pairs: list[tuple[str, str]], names: Sequence[str]) -> Iterator[Record]:
        title = next((value for name, value in pairs if name.casefold() == "title"), "")
        if self._wanted:
            if len(self._names) < _NAMES_SHOWN:
                self._names.update((name, None) for name, _ in pairs if name)
            pairs = [pair for pair in pairs if self._is_wanted(pair[0].casefold())]
        if text := "; ".join([f"{name}: {value}" if name else value for name, value in pairs if value]):
            self._found_any = True
            yield Record(number, text, title, names)
        elif self._wanted and not self._names:
            self._names["no names for its values"] = None

    def check_fields(self) -> None:
        if self._names and not self._found_any:
            names = ", ".join(islice(self._names, _NAMES_SHOWN))
            raise Unreadable(f"it has none of the fields named; it has {names}")

    def _want_as_renamed(self, header: Sequence[str], names: Sequence[str]) -> None:
        """The user knows a column by its header, without the group or the unit that is added here."""
        pairs = zip(header, names, strict=False)
        self._wanted |= {name.casefold() for old, name in pairs if old.casefold() in self._wanted}

    def _is_wanted(self, name: str) -> bool:
        return name in self._wanted or name.partition(".")[0] in self._wanted


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit.strip('()[]')})" if unit.strip("-") else name


def _with_gaps(rows: Iterable[CsvRow]) -> Iterator[tuple[bool, CsvRow]]:
    """Each row with its cells trimmed, after whether empty rows come before it."""
    expected = 0
    for line, cells in rows:
        yield 0 < expected < line, CsvRow(line, [cell.strip() for cell in cells])
        # A cell with line breaks may be one row of a sheet, or several lines of a file.
        expected = line + 1 + "".join(cells).count("\n")


def _sample(ahead: Iterable[tuple[bool, CsvRow]]) -> list[list[str]]:
    """The rows up to the end of the first table, which is a gap after two rows of several cells."""
    sample: list[list[str]] = []
    run = 0
    for is_gap, (_, cells) in ahead:
        width = sum(map(bool, cells))
        if is_gap and run > 1 and width <= max(sum(map(bool, row)) for row in sample[-2:]):
            break
        run = (0 if is_gap else run) + (width > 1)
        sample.append(list(map(clean, cells)))
    return sample


def _flat(name: str, value: object) -> Iterator[tuple[str, str]]:
    if len(name) > _LONG_NAME:
        count_copy(len(name))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(f"{name}.{key}" if name else key, inner)
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        yield name, ", ".join(value)
    elif isinstance(value, list):
        for item in value:
            yield from _flat(name, item)
    elif value is not None:
        yield name, value.strip() if isinstance(value, str) else json.dumps(value)
