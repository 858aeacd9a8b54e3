"""JSON and XML, with their escapes written out as the characters that they stand for."""

import html
import html.entities
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TextIO

from grepseek.base import open_text
from grepseek.corpus.documents.document import JOINED, LINE, Block, Code, Document, Text
from grepseek.corpus.documents.readers.declared_encoding import open_declared

_CHUNK = 1 << 16
_JSON_ESCAPES = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))*+')
# An escaped backslash is matched only so that a "u" after it starts no escape.
_JSON_LETTERS = re.compile(r"\\(?:\\|u(?!00[0-7])[0-9a-fA-F]{4}(?:\\u(?!00[0-7])[0-9a-fA-F]{4})*+)")
_XML_ESCAPE = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z][A-Za-z0-9]{1,31});")
_SPACE = re.compile(r"\s")
_NOT_FOR_A_LINE = re.compile(r"[\x80-\x9f\u2028\u2029\ud800-\udfff]")


def read_json(document: Document) -> Iterator[Block]:
    with open_text(document.path, document.encoding) as file:
        for number, piece in _pieces(file, '"'):
            yield Code(number, _JSON_ESCAPES.sub(lambda found: _of_json(found[0]), piece), JOINED)


def read_xml(document: Document) -> Iterator[Block]:
    with open_declared(document) as file:
        for number, piece in _pieces(file, ">"):
            yield Text(
                number, _XML_ESCAPE.sub(lambda found: _of_xml(found[0]), piece.removesuffix("\n")), LINE
            )


def with_json_letters(text: str) -> str:
    """Only what is outside ASCII is written out, so it is the same JSON, line for line."""
    return _JSON_LETTERS.sub(lambda found: _letters_of_json(found[0]), text) if "\\u" in text else text


def with_xml_letters(text: str) -> str:
    """The same for XML."""
    return _XML_ESCAPE.sub(lambda found: found[0] if (one := _of_xml(found[0])).isascii() else one, text)


@lru_cache(maxsize=4096)
def _letters_of_json(escapes: str) -> str:
    if escapes == "\\\\":
        return escapes
    return _NOT_FOR_A_LINE.sub(lambda odd: f"\\u{ord(odd[0]):04x}", json.loads(f'"{escapes}"'))


# An escaped line break becomes a space, so that the lines after it keep their numbers.
@lru_cache(maxsize=4096)
def _of_json(escapes: str) -> str:
    return _SPACE.sub(" ", json.loads(f'"{escapes}"'))


@lru_cache(maxsize=4096)
def _of_xml(escape: str) -> str:
    # `unescape` would also take the "&not" off the front of a file's own entity, such as &notice;.
    is_known = escape[1] == "#" or escape[1:] in html.entities.html5
    return _SPACE.sub(" ", html.unescape(escape)) if is_known else escape


def _pieces(file: TextIO, closer: str) -> Iterator[tuple[int, str]]:
    """Each with its line. One ends after a line, a word or the `closer`, and so never inside an escape."""
    number, held = 1, list[str]()
    while chunk := file.read(_CHUNK):
        if end := chunk.rfind("\n") + 1 or max(chunk.rfind(" "), chunk.rfind(closer)) + 1:
            yield number, "".join([*held, chunk[:end]])
            number, held = number + chunk.count("\n"), []
        held.append(chunk[end:])
    if rest := "".join(held):
        yield number, rest
