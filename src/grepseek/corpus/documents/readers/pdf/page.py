"""A page as lines of words at known positions, whether it has them as text or they were recognised."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

DOUBTFUL = "[?]"
"""Follows a figure that OCR is not sure of."""
NARROWEST_GAP = 0.4
"""Between two cells, as a share of the size of the type. A space is about 0.3."""
_GAP, _GAP_BY_A_FIGURE = 0.8, 0.62
"""Both are wider than a typewriter's space."""
_CURRENCY = re.compile(r"(?:[A-Z]{0,2}\$|[£€¥₹])\(?|\(")
_ONE_FIGURE = re.compile(r"[-−($£€]*\d[\d.,]*[)%]?")
_AFTER_A_FIGURE = re.compile(r"[)%]+")
_STARTS_A_FIGURE = re.compile(r"[-−–—(.]*(?:\d|$)")
_PUNCTUATED_FIGURE = re.compile(r"[-−($£€]*\d+[.,][\d.,]*[)%]*|[($£€]+\d+\)?|\d+%|[—–]|20\d\d")
NOTE_MARK = re.compile(r"(?:\(?\w\w?\)?,? ?){1,3}")
"""What refers to a footnote, if it is small and raised."""


class Fault(IntEnum):
    """Why a page's own text is not all that it says."""

    NONE = 0
    SCANNED = 1
    GARBLED = 2
    SPACED_OUT = 3
    BROKEN = 4


class Piece(NamedTuple):
    """Words that stand together on one baseline, such as a cell or a line of a paragraph."""

    text: str
    left: float
    right: float
    base: float
    """It grows down the page."""
    size: float
    bold: bool
    seam: float = 0
    """Where its words begin, if it starts with a figure. That may be of the cell before."""

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


class PdfLine(NamedTuple):
    text: str
    height: float
    """On the page, from 0 to 1."""
    size: float
    bold: bool
    pieces: Sequence[Piece]

    @classmethod
    def parse(cls, fields: Sequence[Any]) -> "PdfLine":
        text, height, size, bold, pieces = fields
        return cls(text, height, size, bold, list(map(Piece._make, pieces)))

    def plain(self) -> tuple[Any, ...]:
        """What `parse` takes."""
        return *self[:-1], list(map(tuple, self.pieces))

    def only(self, pieces: Sequence[Piece]) -> "PdfLine":
        if len(pieces) == len(self.pieces):
            return self
        return self._replace(text=" ".join(each.text for each in pieces), pieces=pieces)


class Seen(NamedTuple):
    """What OCR made of a page."""

    lines: list[PdfLine]
    is_legible: bool


class Rule(NamedTuple):
    """A line that is drawn across the page."""

    left: float
    right: float
    base: float


class PdfPage(NamedTuple):
    number: int
    lines: list[PdfLine]
    rules: Sequence[Rule] = ()
    notes: Sequence[str] = ()
    bookmarks: Sequence[tuple[int, str]] = ()
    is_recognised: bool = False


def in_pieces(words: Iterable[Piece]) -> list[Piece]:
    """Joins the words of one line that no gap parts. A figure keeps its sign, however far off that is."""
    pieces: list[Piece] = []
    for word in words:
        if not pieces or (space := _space_between(pieces[-1], word)) is None:
            pieces.append(word)
        else:
            last = pieces[-1]
            left, right = min(last.left, word.left), max(last.right, word.right)
            text = last.text + space + word.text
            seam = last.seam or (
                word.left
                if word.text[0].isalpha() and space == " " and _ONE_FIGURE.fullmatch(last.text)
                else 0
            )
            pieces[-1] = Piece(text, left, right, last.base, last.size, last.bold and word.bold, seam)
    return pieces


def _space_between(last: Piece, word: Piece) -> str | None:
    """None if they are apart."""
    if abs(word.base - last.base) > 0.7 * last.size:
        return None
    gap = max(word.left - last.right, last.left - word.right) / (last.size or 1)
    if word.size < 0.85 * last.size and word.base < last.base - 1 and NOTE_MARK.fullmatch(word.text):
        return None if gap > 4 * _GAP else " " if word.text[0] == "(" else "^"
    if _CURRENCY.fullmatch(last.text) and _STARTS_A_FIGURE.match(word.text):
        return ""
    if _AFTER_A_FIGURE.fullmatch(word.text) and gap < 2 * _GAP and not last.text[-1].isalpha():
        return ""
    if gap > (_GAP_BY_A_FIGURE if last.text[-1].isdigit() or word.text[0].isdigit() else _GAP):
        return None
    # The columns of a crowded table are nearer to each other than a column's sign is to its figure.
    ends = last.text.rpartition(" ")[2], word.text.partition(" ")[0]
    is_next_figure = all(map(_PUNCTUATED_FIGURE.fullmatch, ends))
    is_sign_apart = len(word.text) == 1 or word.right - word.left > 0.7 * len(word.text) * word.size
    is_next_sign = word.text[0] == "$" and (is_sign_apart or last.text[-1] in "0123456789)%—.")
    return None if is_next_sign or (is_next_figure and gap > NARROWEST_GAP) else " "
