"""Writes a document's passages as corpus lines."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import PurePosixPath

from grepseek.corpus.documents.cutting import CutPassage, cut
from grepseek.corpus.documents.document import Document, clean
from grepseek.text import corpus_line, with_labels

_LONGEST_TITLE = 150
_SAYS_NOTHING = re.compile(
    r"((new|untitled|word|pdf|html|powerpoint|blank) )?"
    r"(untitled|document|dokument|presentation|slide|page|book|title|no title"
    r"|about:blank|unknown|none|default|\(anonymous\))[ -]?\d*"
    r"|microsoft \w+ - .*|.*\.(docx?|dvi|tex|pdf|indd|html?|rtf|pptx?|xlsx?)|\W*",
    re.IGNORECASE,
)
# A long title is on every one of the many passages that it makes.
_clean_title = lru_cache(maxsize=16)(clean)


def stored_name(name: str) -> str:
    """A file's name as its passages have it. Bytes that are not UTF-8 become escapes."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def corpus_lines(document: Document, name: str) -> Iterator[bytes]:
    """`name` is what the corpus calls the file."""
    file = stored_name(name)
    stem = clean(PurePosixPath(file).stem)
    for count, passage in enumerate(cut(document.blocks), 1):
        title = _clean_title(passage.title or passage.section.title) or _telling(document.title) or stem
        title = title[:_LONGEST_TITLE]
        fields = {"file": file, **passage.section.place}
        if passage.number or not passage.section.place:
            fields["line"] = passage.number or 1
        yield corpus_line(f"{file}#{count}", title, _text(title, passage), fields)


@lru_cache(maxsize=16)
def _telling(title: str) -> str:
    return "" if _SAYS_NOTHING.fullmatch(title := clean(title)) else title


def _text(title: str, passage: CutPassage) -> str:
    headings = passage.headings[1:] if passage.headings[:1] == (title,) else passage.headings
    asides = [
        (label, "; ".join(dict.fromkeys(clean(aside.text) for aside in alike)))
        for label, alike in groupby(passage.asides, lambda aside: aside.label)
    ]
    return with_labels(headings, passage.table, passage.text, asides)
