"""The encoding that a web page or an XML file declares at its start."""

import re
from contextlib import AbstractContextManager
from typing import TextIO

from grepseek.base import open_text
from grepseek.corpus.documents.document import Document

_START_BYTES = 2048
_COMMENT = re.compile(rb"<!--.*?(?:-->|$)", re.DOTALL)
_DECLARED = re.compile(
    rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE
)


def declared_encoding(start: bytes) -> str | None:
    found = _DECLARED.search(_COMMENT.sub(b"", start[:_START_BYTES]))
    # A declaration that could be read as ASCII is not in UTF-16, so HTML's standard sets that label aside.
    return found[1].decode() if found and not found[1].lower().startswith((b"utf-16", b"unicode")) else None


def open_declared(document: Document) -> AbstractContextManager[TextIO]:
    with document.path.open("rb") as file:
        return open_text(document.path, document.encoding, declared_encoding(file.read(_START_BYTES)))
