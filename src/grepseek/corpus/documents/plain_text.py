"""Writes a document's text, which is what commands search in its place."""

import re
from collections.abc import Container, Iterable, Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO, cast

from grepseek.base import open_text
from grepseek.corpus.documents.document import (
    JOINED,
    LINE,
    Block,
    Code,
    Document,
    Heading,
    Record,
    Row,
    Section,
    Text,
    clean,
    visible,
)
from grepseek.corpus.documents.readers.declared_encoding import open_declared
from grepseek.corpus.documents.readers.file_types import declares_its_encoding, unescaper_of
from grepseek.corpus.documents.redaction import without_keys
from grepseek.search import PlaceTable
from grepseek.text import STOP_OR_COLON_AT_THE_END, UNSPACED

_ENDS_SENTENCE = re.compile(STOP_OR_COLON_AT_THE_END)
_UNSPACED = re.compile(f"[{UNSPACED}\u3000-\u303f\uff00-\uff9f]")
_SMALL_WORD, _ENDS_IN_A_WORD = re.compile(r"\b[a-z]{2,}\b(?=.*[^\W\d])"), re.compile(r"[^\W\d],?$")
_SHORTEST_WRAPPED, _SHORTEST_WRAPPED_UNSPACED = 40, 18
_LOOKED_BACK = 150
_CHUNK, _LONGEST_KEY = 1 << 20, 1 << 15


def new_text(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="replace", newline="\n")


def copy_own_lines(document: Document, out: TextIO, kept: Container[int] | None) -> bool:
    """Lines whose numbers are not `kept` are left empty. Returns whether a key was taken out.

    Keys are sought here too, since a reader passes over some text, such as the address of a link.
    """
    had_key, first, unescaped = False, 1, unescaper_of(document.path)
    for text in _in_pieces(document):
        if unescaped:
            text = unescaped(text)
        if kept is not None:
            lines = text.split("\n")
            text = "\n".join(line if number in kept else "" for number, line in enumerate(lines, first))
            first += len(lines) - 1
        safe = text if document.keeps_secrets else without_keys(text)
        had_key |= safe != text
        out.write(safe)
    return had_key


def _in_pieces(document: Document) -> Iterator[str]:
    """No piece ends inside a key."""
    held, path = "", document.path
    with (
        open_declared(document) if declares_its_encoding(path) else open_text(path, document.encoding) as file
    ):
        cast(TextIOWrapper, file).reconfigure(newline="\n")
        while chunk := file.read(_CHUNK):
            lines = chunk + file.readline()
            # Beside newlines, a carriage return alone ends no line, as it does not for grep or an editor.
            text = held + lines.replace("\r\n" if "\n" in lines else "\r", "\n")
            opened = text.rfind("-----BEGIN ", -_LONGEST_KEY) if len(chunk) == _CHUNK else -1
            text, held = (text[:opened], text[opened:]) if opened > 0 else (text, "")
            yield text
    yield held


class TextWriter:
    """Puts each paragraph, heading or row on a line, and notes its place.

    With `keeps_lines`, each line stays where the file has it instead.
    """

    def __init__(self, out: TextIO, *, keeps_lines: bool = False) -> None:
        self.places = PlaceTable()
        self._out, self._keeps_lines = out, keeps_lines
        self._section, self._lines = Section(), 0
        self._is_open = False
        """The last line has no newline yet."""
        self._is_whole = True
        """Nothing may be joined to the last line, which may be a member's name."""
        self._wrapped = ""
        """The last line of print, if the next may be part of its paragraph."""

    def passing(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Writes the blocks as they go by."""
        for block in blocks:
            self._add(block)
            yield block
        self._end_line()

    def _add(self, block: Block) -> None:
        self._is_whole = self._is_whole or isinstance(block, Section | Row)
        if isinstance(block, Section):
            self._section, self._wrapped = block, ""
        elif isinstance(block, Code):
            self._add_lines(block.number, visible(block.text), goes_on=block.after == JOINED)
        elif isinstance(block, Text) and self._keeps_lines:
            self._add_lines(block.number, visible(block.text), goes_on=False)
        elif isinstance(block, Text):
            self._add_prose(block)
        elif isinstance(block, Heading | Row | Record) and (text := clean(block.text)):
            self._start_line(block.number, text)

    def _add_lines(self, number: int, text: str, *, goes_on: bool) -> None:
        for at, line in enumerate(text.split("\n")):
            if at == 0 and goes_on and not self._is_whole:
                self._go_on(line)
            else:
                self._start_line(number and number + at, line)
        self._is_whole = False

    def _add_prose(self, block: Text) -> None:
        # A PDF and a plain message have only lines of print, and do not say where a paragraph ends.
        is_print = not block.number and block.after == LINE
        self._wrapped = self._wrapped if is_print else ""
        for at, line in enumerate(map(clean, block.text.split("\n"))):
            if line and self._wrapped and (not is_print or _is_one_paragraph(self._wrapped, line)):
                is_unspaced = _UNSPACED.match(line) and _UNSPACED.match(self._wrapped[-1])
                self._go_on(line if is_unspaced else f" {line}")
            elif line:
                self._start_line(block.number and block.number + at, line)
            self._wrapped = line

    def _start_line(self, number: int, text: str) -> None:
        self._end_line()
        if self._keeps_lines and number > self._lines + 1:
            self._out.write("\n" * (number - self._lines - 1))
            self._lines = number - 1
        self._lines, self._wrapped = self._lines + 1, ""
        if number or self._section.place:
            self.places.note(self._lines, self._section.place, number)
        self._out.write(text)
        self._is_open = True

    def _go_on(self, text: str) -> None:
        self._out.write(text)

    def _end_line(self) -> None:
        if self._is_open:
            self._out.write("\n")
        self._is_open = False


def _is_one_paragraph(above: str, below: str) -> bool:
    """In doubt they stay apart: a list that was run together would be counted as one line."""
    if _ENDS_SENTENCE.search(above[-_LOOKED_BACK:]) or above.split(" ", 1)[0] == below.split(" ", 1)[0]:
        return False
    if _UNSPACED.match(above[-1]):
        return len(above) >= _SHORTEST_WRAPPED_UNSPACED and _UNSPACED.match(below) is not None
    if len(above) < _SHORTEST_WRAPPED:
        return False
    return below[0].islower() or (
        (below[0].isalnum() or below[0] in '$€£("“')
        and _ENDS_IN_A_WORD.search(above[-2:]) is not None
        and len(_SMALL_WORD.findall(above[-_LOOKED_BACK:])) >= 4
    )
