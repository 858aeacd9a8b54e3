"""Writes a document's passages as corpus lines."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import PurePosixPath

from grepseek.corpus.documents.cutting import CutPassage, cut
from grepseek.corpus.documents.document import Document, clean
from grepseek.text import HEADING_GAP, HEADINGS, TABLE

_LONGEST_TITLE = 150
_SAYS_NOTHING = re.compile(
    r"((new|untitled|word|pdf|html|powerpoint|blank) )?"
    r"(untitled|document|dokument|presentation|slide|page|book|title|no title"
    r"|about:blank|unknown|none|default|\(anonymous\))[ -]?\d*"
    r"|microsoft \w+ - .*|.*\.(docx?|dvi|tex|pdf|indd|html?|rtf|pptx?|xlsx?)|\W*",
    re.IGNORECASE,
)
_encode = json.JSONEncoder(ensure_ascii=False).encode
# A long title is on every one of the many passages that it makes.
_clean_title = lru_cache(maxsize=16)(clean)


def corpus_lines(document: Document, name: str) -> Iterator[bytes]:
    """`name` is what the corpus calls the file."""
    file = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    stem, quoted_file = clean(PurePosixPath(file).stem), _encode(file)
    for count, passage in enumerate(cut(document.blocks), 1):
        title = _clean_title(passage.title or passage.section.title) or _telling(document.title) or stem
        place = "".join([f', "{unit}": {_encode(value)}' for unit, value in passage.section.place.items()])
        if passage.number or not place:
            place += f', "line": {passage.number or 1}'
        contents = _encode(_contents(title[:_LONGEST_TITLE], passage))
        line = (
            f'{{"id": {quoted_file[:-1]}#{count}", "contents": {contents}, "file": {quoted_file}{place}}}\n'
        )
        yield line.encode(errors="replace")


@lru_cache(maxsize=16)
def _telling(title: str) -> str:
    return "" if _SAYS_NOTHING.fullmatch(title := clean(title)) else title


def _contents(title: str, passage: CutPassage) -> str:
    lines = ['"' + title.replace('"', '""') + '"']
    if headings := passage.headings[passage.headings[:1] == (title,) :]:
        lines.append(f"[{HEADINGS} {HEADING_GAP.join(headings)}]")
    if passage.table and not passage.text.startswith(passage.table):
        lines.append(f"[{TABLE} {passage.table}]")
    lines.append(passage.text)
    for label, asides in groupby(passage.asides, lambda aside: aside.label):
        lines.append(f"[{label} {'; '.join(dict.fromkeys(clean(aside.text) for aside in asides))}]")
    return "\n".join(lines)
