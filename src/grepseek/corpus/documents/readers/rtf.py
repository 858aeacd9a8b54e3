"""RTF, by anydoc."""

import mmap
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from grepseek.corpus.documents.document import Block, Document, Unreadable, titled
from grepseek.corpus.documents.readers.anydoc import PART_BYTES, converted

# anydoc skips comments, headers and footers, but it reads footnotes.
_COMMENT = re.compile(rb"\{\\\*\\annotation\b ?")
_MARGIN = re.compile(rb"\{\\(?:header|footer)[lrf]?\b ?")
# It knows neither hidden nor deleted text. Each word keeps its length, since binary data has a stated one.
_SHOWN_AS = {rb"\i": rb"\v", rb"\v": rb"\i", rb"\deleted": rb"\striked"}
_STYLE_WORD = re.compile(rb"\\(?:\\|(?:i|v|deleted)(?![a-zA-Z]))")
_TOKEN = re.compile(rb"\\[\\{}]|[{}]|\\pard?\b")
_TABLE = re.compile(rb"\{\\(?:\*\\)?(?:fonttbl|stylesheet|listtable|listoverridetable)\b")


def read_rtf(document: Document) -> Iterator[Block]:
    return titled(document, _rtf_blocks(document.path))


def _rtf_blocks(path: Path) -> Iterator[Block]:
    numbers = count(1)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if b"{\\rtf" not in data[:20]:
            raise Unreadable("it is broken, or not a .rtf file")
        for part in _parts(data):
            part = _MARGIN.sub(rb"{\\footnote ", _COMMENT.sub(rb"{\\footnote\\plain Comment: ", part))
            part = _STYLE_WORD.sub(lambda found: _SHOWN_AS.get(found[0], found[0]), part)
            yield from converted(part, "rtf", numbers, italic_is_hidden=True)


def _parts(data: mmap.mmap) -> Iterator[bytes]:
    """Whole paragraphs, each time after the fonts and styles, which say how to read them."""
    start = first = data.find(b"{\\rtf")
    depth = tables_end = 0
    is_table = False

    def opening() -> bytes:
        return (data[first:tables_end] or b"{\\rtf1 ") if start > first else b""

    for token in _TOKEN.finditer(data) if len(data) > PART_BYTES else ():
        if token[0] == b"{":
            depth += 1
            if depth == 2:
                is_table = _TABLE.match(data, token.start()) is not None
        elif token[0] == b"}":
            depth -= 1
            if depth == 1 and is_table:
                tables_end = token.end()
        elif token[0] == b"\\par" and token.end() - start > PART_BYTES and depth == 1:
            yield opening() + data[start : token.end()] + b"}"
            start = token.end()
    yield opening() + data[start:]
