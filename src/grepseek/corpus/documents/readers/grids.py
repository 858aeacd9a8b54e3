"""The tables of text documents and slides, whose caption and header may take several rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from grepseek.corpus.documents.document import Block, Row, Table, Text

_MOST_HEADER_ROWS = 3


def row_text(cells: Iterable[str]) -> str:
    """An empty cell keeps its bar, or the values after it would seem to be in other columns."""
    return " | ".join([cell.strip() for cell in cells]).rstrip(" |")


def grid_blocks(rows: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Block]:
    """Each row is its number and its cells, with an empty one for each further column that a cell spans."""
    rest = (row for row in rows if any(map(str.strip, row[1])))
    # One cell across the top is a caption, and a table of nothing else is only a frame for text.
    for number, cells in rest:
        if any(map(str.strip, cells[1:])):
            break
        yield Text(number, cells[0].replace("\n", " "))
    else:
        return
    top = [(number, cells), *islice(rest, _MOST_HEADER_ROWS - 1)]
    # A row with no label of its own, such as one of years or of units, goes on with the header.
    corner = cells[0].strip()
    height = next(
        (at for at, (_, cells) in enumerate(top) if at and cells[0].strip() not in ("", corner)), len(top)
    )
    columns = zip_longest(*(cells for _, cells in top[:height]), fillvalue="")
    yield Table(row_text(" ".join(dict.fromkeys(column)) for column in columns))
    yield from (Row(number, row_text(cells)) for number, cells in chain(top, rest))
