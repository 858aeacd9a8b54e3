"""What the readers of office documents say in the same words."""

import posixpath
from collections.abc import Iterable, Sequence

from grepseek.corpus.documents.archive import Link

ONLY_IMAGES = "images and no text; run OCR on it first"

_NAMES_SHOWN = 5
_UNREAD = ("oleObject", "package", "aFChunk", "chart")


def comment(author: str, text: str) -> str:
    return f"Comment by {author}: {text}" if author else f"Comment: {text}"


def some_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def unread_parts(links: Iterable[Link]) -> str:
    """Names the files and charts inside an OOXML document, which no reader opens."""
    names = [posixpath.basename(part) for kind, part in links if kind in _UNREAD]
    return f"what is embedded in it: {some_names(names)}" if names else ""
