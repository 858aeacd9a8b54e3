"""What the readers say in the same words."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from grepseek.corpus.documents.readers.archive import Relationship

ONLY_IMAGES = "images and no text; run OCR on it first"

STRUCK = "~~"
"""Stands around text that is struck out, which would otherwise read as if it still held."""
_RAISED = "\ufdd0"  # No text has this, so a caret that the author typed is never touched.
_RAISED_ORDINAL = re.compile(rf"{_RAISED}(?=(?:st|nd|rd|th|er|e)\b)")
INLINE_MARKS = {"del": STRUCK, "s": STRUCK, "strike": STRUCK, "sup": _RAISED}

_NAMES_SHOWN = 5
_UNREAD = ("oleObject", "package", "aFChunk", "chart")


def inline_mark(tag: str, before: Sequence[str]) -> str:
    """What opens an HTML tag. Raised text is marked only after a digit, where 10^6 would become 106."""
    return INLINE_MARKS[tag] if tag != "sup" or (before and before[-1][-1:].isdigit()) else ""


def joined(parts: Sequence[str]) -> str:
    """Text with its inline marks. The raised end of 1st needs none."""
    text = "".join(parts)
    return _RAISED_ORDINAL.sub("", text).replace(_RAISED, "^") if _RAISED in text else text


def comment(author: str, text: str) -> str:
    return f"Comment by {author}: {text}" if author else f"Comment: {text}"


def some_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def unread_parts(links: Iterable[Relationship]) -> str:
    """Names the files and charts inside an OOXML document, which no reader opens."""
    names = [posixpath.basename(part) for kind, part in links if kind in _UNREAD]
    return f"what is embedded in it: {some_names(names)}" if names else ""
