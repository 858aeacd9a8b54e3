"""Cutting a stretch out of a text. The caller chooses where, and how much."""

from collections.abc import Iterable
from itertools import pairwise

_LONGEST_WORD = 40
"""A text with no space so near, such as Chinese, is cut wherever it was asked to be."""


def excerpt(text: str, start: int, end: int) -> str:
    """Each end moves on to the next space, and an ellipsis stands for what is left out.

    Trained models are shown a long passage in this form, so it must not change.
    """
    return excerpt_in_pieces(text, start, end, ())[0]


def excerpt_in_pieces(text: str, start: int, end: int, marked: Iterable[tuple[int, int]]) -> list[str]:
    """The same excerpt, split so that every second piece is one of the `marked` stretches of `text`."""
    start = max(0, start)
    if start and (space := text.find(" ", start, start + _LONGEST_WORD)) >= 0:
        start = space + 1
    if (space := text.find(" ", end, end + _LONGEST_WORD)) >= 0:
        end = space
    cuts = [at for first, last in marked if start <= first and last <= end for at in (first, last)]
    pieces = [text[first:last] for first, last in pairwise([start, *cuts, end])]
    if start:
        pieces[0] = f"… {pieces[0]}"
    if end < len(text):
        pieces[-1] += " …"
    return pieces
