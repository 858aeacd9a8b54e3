"""What a corpus's lines look like, for a model that has not yet searched. None of its text is given away."""

import json
from typing import NamedTuple

from grepseek.search import CORPUS_NAME, OpenCorpus
from grepseek.text import DOCUMENT_LINE, Passage, is_built_corpus

_SAMPLE_BYTES = 256 << 10
_KNOWN_KEYS = ("id", "_id", "title", "text", "url")


class LineFormat(NamedTuple):
    example: str = ""
    """A made-up line. It is empty for plain text, and for JSON of an unknown shape."""
    is_json: bool = False
    has_titles: bool = False
    has_escapes: bool = False
    """Letters outside ASCII may be written as JSON's escapes."""


def line_format(corpus: OpenCorpus) -> LineFormat:
    if corpus.holds_texts():
        return LineFormat(DOCUMENT_LINE, is_json=True, has_titles=True)
    head = corpus.run(f"head -n 3 {CORPUS_NAME}", max_bytes=_SAMPLE_BYTES).stdout
    if is_built_corpus(head):
        return LineFormat(DOCUMENT_LINE, is_json=True, has_titles=True)
    first = head.decode("utf-8-sig", errors="replace").strip().partition("\n")[0]
    passage = Passage.parse(first)
    if not first.startswith("{"):
        return LineFormat()
    example = ""
    if passage.text != first:
        contents = '"TITLE"\nTEXT' if passage.title else "TEXT"
        keys = [key for key in json.loads(first) if key in (*_KNOWN_KEYS, "contents")]
        example = json.dumps({key: contents if key == "contents" else key.strip("_").upper() for key in keys})
    return LineFormat(example, is_json=True, has_titles=bool(passage.title), has_escapes=head.isascii())
