"""CSV and JSONL. Each record is a passage, in which every value follows the name of its field."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from statistics import median_high

from grepseek.corpus.documents.document import Document, Section, Unreadable, clean, decode, some_of

_DELIMITERS = "\t;,|"
_ROWS_SAMPLED = 20
_Record = tuple[int, list[tuple[str, str]]]


def read_table(data: bytes, fields: Sequence[str]) -> Document:
    text = decode(data)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text, candidate))
    rows = list(_rows(text, delimiter))
    top = _header_index([cells for _, cells in rows[:_ROWS_SAMPLED]])
    if top == len(rows) - 1:
        top += 1  # a lone row names nothing
    header = rows[top][1] if top < len(rows) else []
    records = [
        (number, list(zip_longest(header if at > top else [], cells, fillvalue="")))
        for at, (number, cells) in enumerate(rows)
        if at != top
    ]
    return Document(_sections(records, fields))


def read_json_lines(data: bytes, fields: Sequence[str]) -> Document:
    records, broken = [], []
    for number, line in enumerate(decode(data).split("\n"), 1):
        if line.strip():
            try:
                # Numbers stay as they were written.
                records.append((number, list(_flat("", json.loads(line, parse_int=str, parse_float=str)))))
            except (ValueError, RecursionError):
                broken.append(number)
    problem = f"{some_of(broken, 'line')}: not JSON" if broken else ""
    return Document(_sections(records, fields), problem=problem)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, each after the line where it starts."""
    # Tab-separated files are often written with no quoting at all.
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=delimiter != "\t"
    )
    number = 1
    try:
        for row in reader:
            cells = [clean(cell) for cell in row]
            if any(cells) and cells[0] != "sep=":  # Excel's note of the delimiter
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"the row at line {number} has a stray or unclosed quote ({error})") from None


def _header_index(rows: list[list[str]]) -> int:
    """Titles, notes and group names above the header fill fewer cells. An index column may have no name."""
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = median_high(filled or [0])
    return next(
        (at for at, cells in enumerate(rows) if len(cells) >= usual and filled[at] >= max(2, usual - 1)), 0
    )


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows the delimiter splits into one same number of cells."""
    rows = csv.reader(io.StringIO(text[: 1 << 16]), delimiter=delimiter, skipinitialspace=True)
    widths = [len(row) for row in islice(rows, _ROWS_SAMPLED) if len(row) > 1]
    return max(map(widths.count, widths), default=-1 if delimiter == "," else -2)


def _flat(name: str, value: object) -> Iterator[tuple[str, str]]:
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


def _sections(records: Iterable[_Record], fields: Sequence[str]) -> list[Section]:
    wanted = {clean(name).casefold() for name in fields}
    sections, names = [], dict[str, None]()
    for number, pairs in records:
        names.update((name, None) for name, _ in pairs if name)
        section = Section(next((value for name, value in pairs if name.casefold() == "title"), ""))
        if wanted:
            pairs = [
                pair for pair in pairs if wanted & {pair[0].casefold(), pair[0].casefold().split(".")[0]}
            ]
        section.add(
            number, "; ".join(f"{name}: {value}" if name else value for name, value in pairs if value)
        )
        if section.pieces:
            sections.append(section)
    if wanted and names and not sections:
        raise Unreadable(f"it has none of the fields named; it has {', '.join(list(names)[:20])}")
    return sections
