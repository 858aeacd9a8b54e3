"""The heads, feet and numbers that are printed in the margins of a document's pages."""

import re
from collections.abc import Sequence
from itertools import chain

from grepseek.corpus.documents.readers.pdf.page import PdfLine, PdfPage
from grepseek.corpus.documents.readers.pdf.tables.cells import UNITS, is_figure

_MARGIN = 0.14
"""The share of a page's height, at its top and at its bottom, where running heads are."""
_FEWEST_REPEATS = 3
_NEAR = 4
"""A running head comes again within so many pages."""
_FARTHEST_PAGE_NUMBER = 500
_AMOUNT = re.compile(r"[$£€¥]|\d[.,]\d\d\b")
_PAGE_NUMBER = re.compile(r"\W*(?:page |[A-Z]-)?\d+(?: ?(?:of|/) ?\d+)?\W*", re.IGNORECASE)


class RunningHeads:
    """Every page is to be noted first."""

    def __init__(self) -> None:
        self._pages_with: dict[str, set[int]] = {}

    def note(self, page: PdfPage) -> None:
        for at in chain(*_edges(page.lines)):
            for key in _keys(page.lines[at], page.number):
                self._pages_with.setdefault(key, set()).add(page.number)

    def lines_without(self, page: PdfPage) -> list[PdfLine]:
        """Its other lines. A head stays on its first page, so that its words can be found."""
        dropped = {at for at, first in self._found(page, _FEWEST_REPEATS).items() if first < page.number}
        dropped.update(at for at in self._found(page, 2) if _PAGE_NUMBER.fullmatch(page.lines[at].text))
        return [line for at, line in enumerate(page.lines) if at not in dropped]

    def in_margins(self, page: PdfPage) -> list[PdfLine]:
        """The heads, and any other outermost line that stands well apart from the rest."""
        lines, found = page.lines, set(self._found(page, 2))
        for at, *_ in filter(None, _edges(lines)):
            apart = min(
                abs(each.pieces[0].base - lines[at].pieces[0].base) for each in lines if each is not lines[at]
            )
            if apart > 2.5 * lines[at].size and not lines[at].text[0].islower():
                found.add(at)
        return [lines[at] for at in found]

    def _found(self, page: PdfPage, fewest: int) -> dict[int, int]:
        """Each head's place among the lines, and the first page near this one that has it."""
        found, near = dict[int, int](), range(page.number - _NEAR, page.number + _NEAR + 1)
        for edge in _edges(page.lines):
            for at in edge:
                line = page.lines[at]
                pages = (self._pages_with[key].intersection(near) for key in _keys(line, page.number))
                repeats = max(pages, key=len)
                if len(repeats) < fewest or _may_be_data(line, page.lines):
                    # Statements that follow each other may share the first line of their titles.
                    if at and _is_one_title(page.lines[at - 1], line):
                        found.pop(at - 1, None)
                    break
                found[at] = min(repeats)
        return found


def _edges(lines: Sequence[PdfLine]) -> tuple[list[int], list[int]]:
    """The outermost lines at the top and at the bottom, from the outside in."""
    order = sorted(range(len(lines)), key=lambda at: lines[at].height)
    top = [at for at in order[::-1][:3] if lines[at].height > 1 - _MARGIN]
    # A page that was printed from the web ends wherever its text does.
    bottom = [at for at in order[:3] if lines[at].height < _MARGIN]
    if order and not bottom and _PAGE_NUMBER.fullmatch(lines[order[0]].text):
        bottom = order[:1]
    # A page that holds nothing else is not empty.
    return (top, bottom) if len({*top, *bottom}) < len(lines) else ([], [])


def _keys(line: PdfLine, page: int) -> list[str]:
    """What a running head has in common on all its pages: its text, but for one number that counts them."""
    text = line.text
    counted = [
        f"{text[: found.start()]}\0{int(found[0]) - page}\0{text[found.end() :]}"
        for found in re.finditer(r"(?<![\d.,])\d{1,5}(?![\d,])", text)
        if abs(int(found[0]) - page) <= _FARTHEST_PAGE_NUMBER
    ]
    return [f"{text}\0{line.height:.2f}", *counted[:1], *counted[1:][-2:]]


def _may_be_data(line: PdfLine, lines: Sequence[PdfLine]) -> bool:
    """Forms that follow each other have lines such as "Pay: 500" in one place, and tables their headers."""
    if _PAGE_NUMBER.fullmatch(text := line.text):
        return False
    last = text.rpartition(" ")[2]
    is_labelled = is_figure(last) and (
        text.count(" ") < 2 or ": " in text or _AMOUNT.search(last) is not None
    )
    base = line.pieces[0].base
    is_in_table = len(line.pieces) > 1 and any(
        len(each.pieces) > 1 and 1 < abs(each.pieces[0].base - base) < 2.5 * line.size for each in lines
    )
    return is_labelled or is_in_table or UNITS.search(text) is not None


def _is_one_title(above: PdfLine, below: PdfLine) -> bool:
    is_close = 0 < above.height - below.height < 0.025 and abs(above.size - below.size) < 1
    return above.bold and below.bold and is_close and not _PAGE_NUMBER.fullmatch(above.text)
