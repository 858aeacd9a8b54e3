"""The columns of text on a page. Lines stay in the order in which they were drawn, unless that is wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from grepseek.corpus.documents.readers.pdf.page import PdfLine, Piece

_FEWEST_INTERLEAVED, _FEWEST_BESIDE = 3, 5
"""Lines of a column."""
_SHORTEST_LINE = 6
"""Of running text, in multiples of the size of its type."""


def text_columns(lines: Sequence[PdfLine]) -> list[list[PdfLine]]:
    """A table stays within one of them, even if it was drawn a column at a time."""
    lines = _parted([line for line in lines if line.pieces])
    columns: list[list[PdfLine]] = []
    before: list[PdfLine] = []
    for run in _downward_runs(lines):
        if not columns or _stand_beside(before, run):
            columns.append([])
        columns[-1] += run
        before = run
    return columns


def _downward_runs(lines: list[PdfLine]) -> Iterator[list[PdfLine]]:
    ups = [
        at
        for at, (above, below) in enumerate(pairwise(lines), 1)
        if below.pieces[0].base < above.pieces[-1].base - below.size
    ]
    return (lines[start:end] for start, end in pairwise([0, *ups, len(lines)]) if start < end)


def _stand_beside(first: list[PdfLine], second: list[PdfLine]) -> bool:
    """Whether they are two columns of the page or two tables, and not two cells of one table."""
    top, bottom = second[0].pieces[0].base - second[0].size, first[-1].pieces[0].base + first[-1].size
    sides = [[line for line in side if top < line.pieces[0].base < bottom] for side in (first, second)]
    if min(map(len, sides)) < _FEWEST_INTERLEAVED:
        return False
    is_prose = [_runs_on([line.pieces[0] for line in side if len(line.pieces) == 1]) for side in sides]
    is_table = [sum(len(line.pieces) > 1 for line in side) >= _FEWEST_INTERLEAVED for side in sides]
    is_long = min(map(len, sides)) >= _FEWEST_BESIDE
    return all(is_prose) or (any(is_prose) and (is_long or any(is_table))) or all(map(_has_labels, sides))


def _has_labels(lines: list[PdfLine]) -> bool:
    rows = [line for line in lines if len(line.pieces) > 1 and line.text[0].isalpha()]
    return len(rows) >= _FEWEST_INTERLEAVED and any(line.text[-1].isdigit() for line in rows)


def _runs_on(pieces: Sequence[Piece]) -> bool:
    """Whether these lines are paragraphs: most are as wide as their column, and sentences cross them."""
    long = [each for each in pieces if each.right - each.left > _SHORTEST_LINE * each.size]
    if len(long) < _FEWEST_INTERLEAVED:
        return False
    usual = sorted(each.right - each.left for each in long)[len(long) // 2]
    full = sum(0.75 * usual < each.right - each.left < 1.3 * usual for each in long)
    inside_sentences = sum(each.text[0].isalpha() and not each.text[0].isupper() for each in long)
    has_stop = any(stop in f"{each.text} " for each in pieces for stop in (". ", "。"))
    return 2 * full > len(pieces) and 3 * inside_sentences >= len(long) and has_stop


def _parted(lines: list[PdfLine]) -> list[PdfLine]:
    """Columns that were drawn a row at a time are put one after the other."""
    pieces = [piece for line in lines for piece in line.pieces]
    gutters = Counter(
        round(second.left)
        for first, second in pairwise(pieces)
        if first.right < second.left
        and abs(first.base - second.base) < 1.5 * first.size
        and min(first.right - first.left, second.right - second.left) > _SHORTEST_LINE * first.size
    )
    # A scan's lines do not start at quite the same place.
    for gutter in sorted(gutters):
        if sum(gutters[gutter + more] for more in range(4)) >= _FEWEST_INTERLEAVED:
            lines = _parted_at(lines, gutter - 1.5)
    return lines


def _parted_at(lines: list[PdfLine], gutter: float) -> list[PdfLine]:
    crossing = [
        at for at, line in enumerate(lines) if any(each.left < gutter < each.right for each in line.pieces)
    ]
    parted: list[PdfLine] = []
    for above, below in pairwise([-1, *crossing, len(lines)]):
        band = lines[above + 1 : below]
        pieces = [piece for line in band for piece in line.pieces]
        left = [each for each in pieces if each.left < gutter]
        # A third column is parted from the second in its turn.
        right = [each for each in pieces if each.left >= gutter]
        switches = sum((one.left < gutter) != (other.left < gutter) for one, other in pairwise(pieces))
        if switches > min(len(left), len(right)) and _runs_on(left) and _runs_on(right):
            band = [
                line.only(kept)
                for is_left in (True, False)
                for line in band
                if (kept := [each for each in line.pieces if (each.left < gutter) == is_left])
            ]
        parted += [*band, *lines[below : below + 1]]
    return parted
