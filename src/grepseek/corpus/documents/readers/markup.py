"""How markup is written as plain text: struck, hidden and raised words, comments, and tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, zip_longest
from typing import NamedTuple

from grepseek.corpus.documents.document import Block, Row, Table, Text

STRUCK = "~~"
"""Stands around text that is struck out, which would otherwise read as if it still held."""
_RAISED = "\ufdd0"  # No text has this, so a caret that the author typed is never touched.
_RAISED_ORDINAL = re.compile(rf"{_RAISED}(?=(?:st|nd|rd|th|er|e)\b)")
INLINE_MARKS = {"del": STRUCK, "s": STRUCK, "strike": STRUCK, "sup": _RAISED}
_MOST_HEADER_ROWS = 3


class Look(NamedTuple):
    """What the style of some text says about its meaning."""

    is_struck: bool = False
    is_hidden: bool = False
    is_bold: bool = False


PLAIN = Look()


def marked(runs: Iterable[tuple[str, Look]]) -> str:
    """Text with marks around what is struck out or hidden. Runs that look alike share a pair."""
    parts = []
    for (is_struck, is_hidden), alike in groupby(runs, lambda run: run[1][:2]):
        text = "".join([run[0] for run in alike])
        if (is_struck or is_hidden) and (words := text.strip()):
            shown = f"{STRUCK}{words}{STRUCK}" if is_struck else words
            text = text.replace(words, f"[hidden: {shown}]" if is_hidden else shown)
        parts.append(text)
    return "".join(parts)


def inline_mark(tag: str, before: Sequence[str]) -> str:
    """What opens an HTML tag. Raised text is marked only after a digit, where 10^6 would become 106."""
    return INLINE_MARKS[tag] if tag != "sup" or (before and before[-1][-1:].isdigit()) else ""


def joined(parts: Sequence[str]) -> str:
    """Text with its inline marks. The raised end of 1st needs none."""
    text = "".join(parts)
    return _RAISED_ORDINAL.sub("", text).replace(_RAISED, "^") if _RAISED in text else text


def comment(author: str, text: str) -> str:
    return f"Comment by {author}: {text}" if author else f"Comment: {text}"


def row_text(cells: Iterable[str]) -> str:
    """An empty cell keeps its bar, or the values after it would seem to be in other columns."""
    return " | ".join([cell.strip() for cell in cells]).rstrip(" |")


def grid_blocks(rows: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Block]:
    """A table of a text document or a slide, whose caption and header may take several rows.

    Each row is its number and its cells, with an empty one for each further column that a cell spans.
    """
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
