"""CSV and JSONL. Each record is a passage, in which every value follows the name of its field."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from statistics import median_high

from grepseek.corpus.documents.document import Document, Section, Unreadable, clean, decode, some_of
from grepseek.tables import ROWS_SAMPLED, BadQuote, Row, find_delimiter, read_rows

_YEAR = re.compile(r"(1[89]|2[01])\d\d")
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}")
_NUMBER = re.compile(r"[-+]?[$€£]?\d[\d., ]*%?")
_Record = tuple[int, list[tuple[str, str]]]


def read_table(data: bytes, fields: Sequence[str]) -> Document:
    rows = list(_clean_rows(decode(data)))
    sample = [cells for _, cells in rows[:ROWS_SAMPLED]]
    top = _header_index(sample)
    if top == len(rows) - 1 or _is_like_those_below(sample[top:]):
        top = len(rows)  # no row names the columns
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


def _clean_rows(text: str) -> Iterator[Row]:
    try:
        for line, written in read_rows(text, find_delimiter(text)):
            if any(cells := list(map(clean, written))):
                yield Row(line, cells)
    except BadQuote as error:
        raise Unreadable(f"the row at line {error.line} has {error}") from None


def _header_index(rows: list[list[str]]) -> int:
    """Titles, notes and group names above the header fill fewer cells. An index column may have no name."""
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = median_high(filled or [0])
    return next(
        (at for at, cells in enumerate(rows) if len(cells) >= usual and filled[at] >= max(2, usual - 1)), 0
    )


def _is_like_those_below(rows: list[list[str]]) -> bool:
    """Whether the first row holds values. A year or a date may name a column, though not one of its like."""
    for first, *below in zip_longest(*rows, fillvalue=""):
        kind = next((kind for kind in (_YEAR, _DATE, _NUMBER) if kind.fullmatch(first)), None)
        if kind and any(below) and all(kind.fullmatch(cell) for cell in below if cell):
            return True
    return False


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
