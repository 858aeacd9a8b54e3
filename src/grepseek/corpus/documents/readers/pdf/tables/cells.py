"""What kind of thing a cell of a page's table holds."""

import re
from collections.abc import Sequence
from functools import lru_cache

from grepseek.corpus.documents.readers.pdf.page import DOUBTFUL, Piece

Line = Sequence[Piece]
"""The pieces on one baseline, from left to right."""

OVERLAPPING = 0.8
"""Lines that are nearer than so many times the size of their type are of cells side by side."""
UNITS = re.compile(
    r"\b(?:in|of) (?:\S+ )?(?:thousands|millions|billions|percent)\b"
    r"|[(\[](?:\W*|[A-Z]{3} ?)(?:millions?|thousands?|m|bn|['’]?000s?)[)\]]",
    re.IGNORECASE,
)
_NOTE = r"(?: ?(?:\(\w\)|\^\w\w?(?:, ?\d\d?)*|[*†‡]+),?)*"
_MONEY = r"(?:[A-Z]{0,2}\$|[£€¥₹]|USD|EUR|GBP|CHF)"
_NUMBER = rf"(?:[-−–+(<>~] ?|{_MONEY} ?)*\.?\d(?:[\d.,'’]|\s(?=\d{{3}}))*(?<![.,])(?: ?(?:[)%]|{_MONEY}))*"
_UNIT = r"(?:[xkKmMB-]|bn| ?(?:CR|DR|[mkµ]?g|[ckm]m|ml|[KMGT]B|kWh))"
_FIGURE = re.compile(
    rf"(?:{_NUMBER}(?: ?(?:[-–—±]|to) ?{_NUMBER}| \({_NUMBER}\))?{_UNIT}?"
    rf"|{_MONEY}?[-−–—]+ ?%?|(?i:n/?[am]|nil)|\*+){_NOTE}"
)
_YEAR = r"(?:19|20)\d\d"
_YEARS = re.compile(rf"{_YEAR}(?: ?(?:[-–/]|to) ?(?:{_YEAR}|\d\d))?{_NOTE}")
_PERIOD = re.compile(rf"(?<![\d.,]){_YEAR}(?![\d]|[.,]\d)|\b(?:FY|Q[1-4]) ?\d\d\b")
_LONGEST_FIGURE = 40


@lru_cache(maxsize=4096)
def is_figure(text: str) -> bool:
    """A year is none, since it more often names a column."""
    text = text.removesuffix(DOUBTFUL)
    return len(text) < _LONGEST_FIGURE and bool(_FIGURE.fullmatch(text)) and not is_year(text)


def is_year(text: str) -> bool:
    return _YEARS.fullmatch(text) is not None


def names_a_period(text: str) -> bool:
    return _PERIOD.search(text) is not None


def has_figures(line: Line) -> bool:
    """Beside a label, or else only figures."""
    figures = [piece.text for piece in line[1:] or line if is_figure(piece.text)]
    # The mark of a footnote may be all that is left of a column's name on this line.
    return bool(figures) and not (len(line) > 3 and len(figures) == 1 and re.fullmatch(r"\(\d\)", figures[0]))


def overlap(piece: Piece, left: float, right: float) -> float:
    """It is below zero by the distance between them, if they are apart."""
    return min(piece.right, right) - max(piece.left, left)


def gap_between(above: Line, below: Line) -> float:
    """Between their baselines, in multiples of the size of their type."""
    return (below[0].base - above[0].base) / (max(above[0].size, below[0].size) or 1)


def is_bold(line: Line) -> bool:
    return all(piece.bold for piece in line)
