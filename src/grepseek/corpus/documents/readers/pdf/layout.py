"""Turns the lines of a PDF's pages into headings, text and tables, without the running heads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from statistics import median

from grepseek.corpus.documents.document import LINE, Aside, Block, Heading, Row, Section, Table, Text
from grepseek.corpus.documents.readers.pdf.page import PdfLine, PdfPage
from grepseek.corpus.documents.readers.pdf.running_heads import RunningHeads
from grepseek.corpus.documents.readers.pdf.tables.cells import UNITS
from grepseek.corpus.documents.readers.pdf.tables.page_tables import PageTables, PlacedTable
from grepseek.corpus.documents.readers.pdf.words import BROKEN, mended
from grepseek.text import ALSO_SPELLED, STOP_OR_COLON_AT_THE_END

_FEWEST_REPEATS = 3
_LONGEST_HEADING = 120
_BELOW_BOOKMARKS = 20
_WORDS_ACROSS = 10
_MOST_COMPOUNDS = 50_000
_COMPOUND = re.compile(r"\b(?=([^\W\d]+-[^\W\d]+))")
_FIELD = re.compile(r"[^\W\d_a-z][^:]{1,30}: \S.{0,50}")
"""A line of a form or of an invoice."""
_ENDS_SENTENCE = re.compile(STOP_OR_COLON_AT_THE_END)


class PdfLayout:
    """It needs the pages twice: first to learn what is usual in the document, and then to read them."""

    def __init__(self, pages: Iterable[PdfPage]) -> None:
        self.has_text = False
        self._compounds: set[str] = set()
        self._running_heads = RunningHeads()
        letters, pages_with = Counter[float](), Counter[float]()
        bookmarks = bold = 0
        for page in pages:
            self.has_text |= bool(page.lines or page.notes)
            bookmarks += len(page.bookmarks)
            pages_with.update({round(line.size) for line in page.lines})
            for line in page.lines:
                letters[round(line.size)] += len(line.text)
                bold += len(line.text) if line.bold else 0
                if "-" in line.text and len(self._compounds) < _MOST_COMPOUNDS:
                    self._compounds.update(_COMPOUND.findall(line.text.lower()))
            self._running_heads.note(page)
        self._body_size = letters.most_common(1)[0][0] if letters else 0
        self._bold_stands_out = bold < letters.total() / 2
        usual = (size for size, count in pages_with.items() if count >= _FEWEST_REPEATS)
        self._heading_sizes = [size for size in usual if size > self._body_size]
        self._uses_bookmarks = bookmarks >= _FEWEST_REPEATS

    def blocks(self, pages: Iterable[PdfPage]) -> Iterator[Block]:
        tables, heads = PageTables(), self._running_heads
        bodies = ((page, tables.parts(page._replace(lines=heads.lines_without(page)))) for page in pages)
        for (page, parts), (following, next_parts) in pairwise(chain(bodies, [(PdfPage(0, []), [])])):
            place: dict[str, int | str] = {"page": page.number}
            yield Section(place | {"recognised": True} if page.is_recognised else place, keeps_headings=True)
            yield from self._page_blocks(page, parts)
            end, start = _in_body(page, parts, heads)[-2:], _in_body(following, next_parts, heads)[:2]
            if end and start and isinstance(end[-1], PdfLine) and isinstance(start[0], PdfLine):
                yield from self._sentence_across(_lines_of(end), _lines_of(start), following.number)
            yield from (Text(0, note) for note in page.notes)

    def _page_blocks(self, page: PdfPage, parts: Sequence[PdfLine | PlacedTable]) -> Iterator[Block]:
        # A table stands among the lines as an empty one.
        lines = [part if isinstance(part, PdfLine) else PdfLine("", 0, 0, False, ()) for part in parts]
        words = [mended(line.text, self._compounds) for line in lines]
        texts = [text for text, _ in words]
        headings, replaced = self._styled(page, lines, texts)
        if self._uses_bookmarks:
            titles = {at: headings[at] for at in _titles_of_tables(headings, replaced, texts)}
            headings, replaced = _bookmarked(texts, page.bookmarks)
            # Few documents have a bookmark for each of their statements.
            for at, (title,) in titles.items():
                if not any(each in headings for each in range(at - 1, at + 3)):
                    headings[at] = [Heading(0, title.text, _BELOW_BOOKMARKS)]
        is_field = [_FIELD.fullmatch(text) is not None for text in texts]
        for at, (part, (text, others)) in enumerate(zip(parts, words, strict=True)):
            yield from headings.pop(at, ())
            if isinstance(part, PlacedTable):
                yield from self._table_blocks(part)
            elif is_field[at] and sum(is_field[max(0, at - 1) : at + 2]) > 1 and at not in replaced:
                yield Row(0, text)
            elif at not in replaced:
                yield Text(0, text, LINE)
            yield from (Aside(ALSO_SPELLED, other) for other in others)
        yield from chain(*headings.values())

    def _table_blocks(self, placed: PlacedTable) -> Iterator[Block]:
        yield Table(mended(placed.table.header, self._compounds)[0], placed.caption)
        said = set[str]()
        for row, as_printed in zip(placed.table.rows, placed.table.as_printed, strict=True):
            text, others = mended(row, self._compounds)
            yield Row(0, text)
            # A word that is broken in a column's name is in every row.
            yield from (Aside(ALSO_SPELLED, other) for other in others if len(said) < 3 and other not in said)
            said.update(others)
            if as_printed:
                yield Aside(ALSO_SPELLED, mended(as_printed, self._compounds)[0])

    def _styled(
        self, page: PdfPage, lines: Sequence[PdfLine], texts: Sequence[str]
    ) -> tuple[dict[int, list[Heading]], set[int]]:
        """Short lines in bold or larger type. Those in a row are one heading."""
        headings: dict[int, list[Heading]] = {}
        replaced: set[int] = set()
        last = Heading(0, "")
        # A scan's type is measured in another way, and may have been enlarged.
        body_size = median(each.size for each in page.lines) if page.is_recognised else self._body_size
        for at, (line, text) in enumerate(zip(lines, texts, strict=True)):
            size = round(line.size)
            is_bold = line.bold and self._bold_stands_out and size >= body_size
            goes_on = (
                at + 1 < len(texts) and texts[at + 1][:1].islower() and len(text) > _LONGEST_HEADING // 2
            )
            if goes_on or not (is_bold or size > 1.15 * body_size) or not _may_be_heading(text):
                continue
            # The large type of a cover would otherwise stay above every heading that follows.
            rank = size if size in self._heading_sizes and page.number > 1 else 0
            level = 1 + sum(each > rank for each in self._heading_sizes)
            is_same_type = at - 1 in replaced and abs(lines[at - 1].size - line.size) < 0.25 * line.size
            if is_same_type and last.level == level and len(last.text + text) < _LONGEST_HEADING:
                last.text += f" {text}"
            else:
                headings[at] = [last := Heading(0, text, level)]
            replaced.add(at)
        return headings, replaced

    def _sentence_across(
        self, lines: Sequence[PdfLine], following: Sequence[PdfLine], number: int
    ) -> Iterator[Aside]:
        last, first = lines[-1], following[0]
        if (
            _ENDS_SENTENCE.search(last.text)
            or abs(last.size - first.size) > 1
            or (first.bold and not last.bold)
        ):
            return
        end = " ".join(" ".join(line.text for line in lines).split()[-_WORDS_ACROSS:])[-100:]
        start = " ".join(" ".join(line.text for line in following).split()[:_WORDS_ACROSS])[:100]
        is_broken = re.search(rf"\w[-{BROKEN}]$", end)
        text, others = mended(
            f"{end[:-1]}{BROKEN}{start}" if is_broken else f"{end}\n{start}", self._compounds
        )
        yield Aside(f"Runs on to page {number}:", text)
        yield from (Aside(ALSO_SPELLED, other) for other in others)


def _in_body(
    page: PdfPage, parts: Sequence[PdfLine | PlacedTable], heads: RunningHeads
) -> list[PdfLine | PlacedTable]:
    margins = heads.in_margins(page)
    return [part for part in parts if not any(part is line for line in margins)]


def _lines_of(parts: Sequence[PdfLine | PlacedTable]) -> list[PdfLine]:
    return [part for part in parts if isinstance(part, PdfLine)]


def _titles_of_tables(headings: Iterable[int], replaced: set[int], texts: Sequence[str]) -> Iterator[int]:
    """The headings that have nothing but units between them and a table."""
    for first in headings:
        below = next((at for at in range(first, len(texts)) if at not in replaced), len(texts))
        if "" in texts[below : below + 1 + bool(UNITS.search("".join(texts[below : below + 1])))]:
            yield first


def _may_be_heading(text: str) -> bool:
    is_label = text[:1].islower() or text[:1] == "(" or text.endswith((",", ";")) or UNITS.search(text)
    is_sentence = text.endswith(".") and text.count(" ") > 4
    return len(text) <= _LONGEST_HEADING and sum(map(str.isalpha, text)) > 2 and not (is_label or is_sentence)


def _bookmarked(
    texts: Sequence[str], bookmarks: Sequence[tuple[int, str]]
) -> tuple[dict[int, list[Heading]], set[int]]:
    """Each bookmark goes at the line that has its words, or else as early as it can."""
    plain = [_letters(text) for text in texts] if bookmarks else []
    headings: dict[int, list[Heading]] = {}
    replaced, at = set(), 0
    for level, title in bookmarks:
        wanted, rest = _letters(title), range(at, len(texts))
        same = (
            each for each in rest if plain[each].lstrip("0123456789") == wanted.lstrip("0123456789") != ""
        )
        similar = (each for each in rest if len(plain[each]) > 10 and plain[each][:30] == wanted[:30])
        at = next(chain(same, similar), at)
        # A company's name may stand above the title at the top of a page.
        is_at_top = at <= 2 and not headings and all(map(_may_be_heading, texts[:at]))
        headings.setdefault(0 if is_at_top else at, []).append(Heading(0, title, level))
        if texts[at:] and title.casefold().split() == texts[at].casefold().split():
            replaced.add(at)
    return headings, replaced


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
