"""CSV, JSONL and the rows of sheets. Each record is a passage, where a value follows its field's name."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from grepseek.base import CHARACTERS_SAMPLED, BadQuote, CsvRow, find_delimiter, open_text, read_rows
from grepseek.corpus.documents.document import Block, Document, Record, Row, Unreadable, clean, some_of
from grepseek.corpus.documents.readers.allowance import count_copy
from grepseek.corpus.documents.readers.grid.rows import NamedValues, SheetRow
from grepseek.corpus.documents.readers.grid.tables import Renamed, SheetTables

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
            yield from records.of_rows(_with_gaps(read_rows(text, delimiter)))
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
        self._found_any = self._has_title = False
        self._last_names: Sequence[str] = ()

    def of_rows(self, rows: Iterable[SheetRow], level: int = 1) -> Iterator[Block]:
        """What is above a header becomes a heading of that `level`."""
        for found in SheetTables(self._wanted, level).read(rows):
            if isinstance(found, NamedValues):
                yield from self.of_pairs(*found)
            elif isinstance(found, Renamed):
                # The user knows a column by its header, without the group or the unit that is added to it.
                if found.header.casefold() in self._wanted:
                    self._wanted |= {found.name.casefold()}
            elif self._wanted and isinstance(found, Row):
                yield from self.of_pairs(found.number, [("", found.text)], ())
            else:
                yield found

    def of_pairs(self, number: int, pairs: list[tuple[str, str]], names: Sequence[str]) -> Iterator[Record]:
        if names is not self._last_names:
            self._last_names, self._has_title = names, "title" in map(str.casefold, names)
        title = ""
        if self._has_title:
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

    def _is_wanted(self, name: str) -> bool:
        return name in self._wanted or name.partition(".")[0] in self._wanted


def _with_gaps(rows: Iterable[CsvRow]) -> Iterator[SheetRow]:
    last, above = 0, list[str]()
    for line, cells in rows:
        # The row above may have taken several lines.
        is_after_gap = 0 < last < line - 1 and last + "".join(above).count("\n") < line - 1
        yield SheetRow(line, list(map(str.strip, cells)), is_after_gap)
        last, above = line, cells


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
