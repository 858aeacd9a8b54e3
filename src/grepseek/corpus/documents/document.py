"""What every reader makes of a file."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

LINE, PARAGRAPH, HEADING = "\n", "\n\n", "\n\n\n"
"""What may come before a line of text, from the weakest break to the strongest."""

# Controls, soft hyphens, zero-width spaces and byte-order marks would keep a word from being found.
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ufffe\ud800-\udfff]")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_LIGATURE = re.compile(r"[\ufb00-\ufb06]")


class Unreadable(Exception):
    """A file that gives no text. The message is the cause."""


@dataclass(slots=True)
class Section:
    """A stretch that no passage crosses: a whole text, a page or a record."""

    title: str = ""
    """In place of the document's."""
    pieces: list[str] = field(default_factory=list)
    """Each line's text, after the break that comes before it."""
    numbers: list[int] = field(default_factory=list)
    """Each line's place in the file."""
    _break: str = LINE

    def add(self, number: int, line: str) -> None:
        if text := clean(line):
            self.pieces.append(self._break + text if self.pieces else text)
            self.numbers.append(number)
            self._break = LINE

    def add_break(self, kind: str) -> None:
        self._break = max(self._break, kind)


@dataclass(slots=True)
class Document:
    sections: list[Section]
    title: str = ""
    unit: Literal["line", "page"] = "line"
    problem: str = ""
    """Why a part of the file is missing."""


def clean(text: str) -> str:
    """One spelling for text that looks the same, with single spaces."""
    # Most lines are in order already, and these checks cost a tenth of what mending does.
    if not (text.isprintable() and unicodedata.is_normalized("NFKC", text)):
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", _COLOUR_CODE.sub("", text)))
    elif "  " not in text:
        return text.strip()
    return " ".join(text.split())


def decode(data: bytes, encoding: str = "utf-8-sig") -> str:
    """The text of a file, with every line end as a newline."""
    if b"\0" in data:
        raise Unreadable("it holds NUL bytes, so it is binary or UTF-16; if it is text, save it as UTF-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        name = encoding.removesuffix("-sig").upper()
        raise Unreadable(f"its encoding is not {name} (see line {line}); save it as UTF-8") from None
    except LookupError:
        raise Unreadable(f"it declares an unknown encoding, {encoding}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def some_of(numbers: list[int], unit: str) -> str:
    """As in "page 3" or "lines 1, 2, 3, 4, 5 and 20 more"."""
    more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"{unit}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"
