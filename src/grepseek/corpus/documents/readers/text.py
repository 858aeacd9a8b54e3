"""Plain text and source code."""

from collections.abc import Iterator
from typing import TextIO

from grepseek.base import open_text
from grepseek.corpus.documents.document import JOINED, LINE, Block, Code, Document, Text, Unreadable

_CHUNK = 1 << 16
_MINIFIED_LINE = 2000
"""The mean length of a line that no person writes."""


def read_text(document: Document) -> Iterator[Block]:
    with open_text(document.path, document.encoding) as file:
        yield from text_blocks(file)


def text_blocks(file: TextIO, number: int = 1) -> Iterator[Text]:
    """With a `number` of 0, lines are not counted."""
    while chunk := file.read(_CHUNK):
        chunk += file.readline(_CHUNK)
        # A line that is longer still is parted between two words.
        for _ in range(200):
            if chunk[-1].isspace() or not (letter := file.read(1)):
                break
            chunk += letter
        yield Text(number, chunk.removesuffix("\n"), LINE)
        number += chunk.count("\n") if number else 0


def read_code(document: Document) -> Iterator[Block]:
    number = 1
    with open_text(document.path, document.encoding) as file:
        while chunk := file.read(_CHUNK):
            is_minified = len(chunk) > _MINIFIED_LINE * (chunk.count("\n") + 1)
            if is_minified and number == 1 and document.path.suffix.lower() in (".js", ".css", ".map"):
                raise Unreadable("it is minified code")
            yield Code(number, chunk, JOINED)
            number += chunk.count("\n")
