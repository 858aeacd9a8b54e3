"""Spreadsheets, whose rows are records as those of a CSV file are."""

from collections.abc import Iterable, Iterator

from grepseek.base import CsvRow
from grepseek.corpus.documents.document import Block, Heading, Section
from grepseek.corpus.documents.readers.records import Records


def sheet_blocks(name: str, rows: Iterable[CsvRow], records: Records) -> Iterator[Block]:
    yield Section({"sheet": name} if name else {})
    has_heading = not name
    for block in records.of_rows((row for row in rows if any(map(str.strip, row.cells))), level=2):
        if not has_heading:
            has_heading = True
            yield Heading(0, name)
        yield block
