"""Turns the lines of a PDF's pages into headings, text and tables, without the running heads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from grepseek.corpus.documents.document import LINE, Aside, Block, Heading, Row, Section, Table, Text
from grepseek.corpus.documents.readers.pdf.tables import (
    UNITS,
    FoundTable,
    find_tables,
    header_of,
    is_row,
    names_columns,
)
from grepseek.corpus.documents.readers.pdf.words import BROKEN, mended
from grepseek.text import ALSO_SPELLED, STOP_OR_COLON_AT_THE_END

_MARGIN = 0.14
"""The share of a page's height, at its top and at its bottom, where running heads are."""
_FEWEST_REPEATS = 3
_NEAR = 4
"""A running head comes again within so many pages."""
_FARTHEST_PAGE_NUMBER = 500
_LONGEST_HEADING = 120
_WORDS_ACROSS = 10
_MOST_COMPOUNDS = 50_000
_COMPOUND = re.compile(r"\b(?=([^\W\d]+-[^\W\d]+))")
_PAGE_NUMBER = re.compile(r"\W*(?:page |[A-Z]-)?\d+(?: ?(?:of|/) ?\d+)?\W*", re.IGNORECASE)
_ENDS_SENTENCE = re.compile(STOP_OR_COLON_AT_THE_END)


class PdfLine(NamedTuple):
    text: str
    height: float
    size: float
    bold: bool


class PdfPage(NamedTuple):
    number: int
    lines: list[PdfLine]
    notes: list[str]
    bookmarks: list[tuple[int, str]]


class PdfLayout:
    """It needs the pages twice: first to learn what is usual in the document, and then to read them."""

    def __init__(self, pages: Iterable[PdfPage]) -> None:
        self.has_text = False
        self._compounds: set[str] = set()
        self._edge_lines: dict[str, set[int]] = {}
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
            for at in chain(*_edges(page.lines)):
                for key in _keys(page.lines[at], page.number):
                    self._edge_lines.setdefault(key, set()).add(page.number)
        self._body_size = letters.most_common(1)[0][0] if letters else 0
        self._bold_stands_out = bold < letters.total() / 2
        usual = (size for size, count in pages_with.items() if count >= _FEWEST_REPEATS)
        self._heading_sizes = [size for size in usual if size > self._body_size]
        self._uses_bookmarks = bookmarks >= _FEWEST_REPEATS
        self._open_table: Table | None = None

    def blocks(self, pages: Iterable[PdfPage]) -> Iterator[Block]:
        bodies = (page._replace(lines=self._without_running_heads(page)) for page in pages)
        for page, following in pairwise(chain(bodies, [PdfPage(0, [], [], [])])):
            yield Section({"page": page.number}, keeps_headings=True)
            yield from self._page_blocks(page)
            if page.lines and following.lines and not self._open_table:
                yield from self._sentence_across(page.lines, following)
            yield from (Text(0, note) for note in page.notes)

    def _without_running_heads(self, page: PdfPage) -> list[PdfLine]:
        dropped, near = set(), range(page.number - _NEAR, page.number + _NEAR + 1)
        for edge in _edges(page.lines):
            for at in edge:
                line = page.lines[at]
                pages = (self._edge_lines[key].intersection(near) for key in _keys(line, page.number))
                repeats = max(pages, key=len)
                if len(repeats) < _FEWEST_REPEATS or _may_be_data(line.text):
                    # Statements that follow each other may share the first line of their titles.
                    if at and _is_one_title(page.lines[at - 1], line):
                        dropped.discard(at - 1)
                    break
                # It stays on its first page, so that its words can be found.
                if _PAGE_NUMBER.fullmatch(line.text) or min(repeats) < page.number:
                    dropped.add(at)
        return [line for at, line in enumerate(page.lines) if at not in dropped]

    def _page_blocks(self, page: PdfPage) -> Iterator[Block]:
        words = [mended(line.text, self._compounds) for line in page.lines]
        texts = [text for text, _ in words]
        titles = _table_titles(page.lines, texts)
        tables = find_tables(texts, titles, goes_on=self._open_table is not None)
        if self._uses_bookmarks:
            headings, replaced = _bookmarked(texts, page.bookmarks)
        else:
            # A table's own bold lines are no headings, but for its name, which stands above its units.
            barred = {at for found in tables for at in range(_name_end(texts, found), found.end)}
            headings, replaced = self._styled(page, texts, barred - titles)
        starts: dict[int, Table] = {}
        rows: set[int] = set()
        table = None
        for found in tables:
            start = max(
                (at + 1 for at in replaced if found.start <= at < found.first_row), default=found.start
            )
            above = texts[start : found.first_row]
            if start == 0 and self._open_table and not (any(map(names_columns, above)) or 0 in titles):
                table = self._open_table
            else:
                table = Table(header_of(above), None if start and start - 1 not in replaced else "")
            # A heading among its rows ends a table, so it starts again after one.
            starts |= dict.fromkeys(
                [start, *(at + 1 for at in replaced if start < at + 1 < found.end)], table
            )
            rows.update(range(start, found.end))
        for at, (text, others) in enumerate(words):
            yield from headings.pop(at, ())
            if at in starts:
                yield starts[at]
            if at not in replaced:
                yield Row(0, text, own_line=False) if at in rows else Text(0, text, LINE)
            yield from (Aside(ALSO_SPELLED, other) for other in others)
        yield from chain(*headings.values())
        self._open_table = table if tables and tables[-1].end == len(texts) else None

    def _styled(
        self, page: PdfPage, texts: Sequence[str], barred: set[int]
    ) -> tuple[dict[int, list[Heading]], set[int]]:
        """Short lines in bold or larger type. Those in a row are one heading."""
        headings: dict[int, list[Heading]] = {}
        replaced: set[int] = set()
        last = Heading(0, "")
        for at, (line, text) in enumerate(zip(page.lines, texts, strict=True)):
            size = round(line.size)
            is_bold = line.bold and self._bold_stands_out and size >= self._body_size
            goes_on = (
                at + 1 < len(texts) and texts[at + 1][:1].islower() and len(text) > _LONGEST_HEADING // 2
            )
            if (
                at in barred
                or goes_on
                or not (is_bold or size > 1.15 * self._body_size)
                or not _may_be_heading(text)
            ):
                continue
            # The large type of a cover would otherwise stay above every heading that follows.
            rank = size if size in self._heading_sizes and page.number > 1 else 0
            level = 1 + sum(each > rank for each in self._heading_sizes)
            if at - 1 in replaced and last.level == level and len(last.text + text) < _LONGEST_HEADING:
                last.text += f" {text}"
            else:
                headings[at] = [last := Heading(0, text, level)]
            replaced.add(at)
        return headings, replaced

    def _sentence_across(self, lines: Sequence[PdfLine], following: PdfPage) -> Iterator[Aside]:
        last, first = lines[-1], following.lines[0]
        if (
            _ENDS_SENTENCE.search(last.text)
            or abs(last.size - first.size) > 1
            or (first.bold and not last.bold)
        ):
            return
        end = " ".join(" ".join(line.text for line in lines[-2:]).split()[-_WORDS_ACROSS:])[-100:]
        start = " ".join(" ".join(line.text for line in following.lines[:2]).split()[:_WORDS_ACROSS])[:100]
        is_broken = re.search(rf"\w[-{BROKEN}\x02]$", end)
        text, others = mended(
            f"{end[:-1]}{BROKEN}{start}" if is_broken else f"{end}\n{start}", self._compounds
        )
        yield Aside(f"Runs on to page {following.number}:", text)
        yield from (Aside(ALSO_SPELLED, other) for other in others)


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


def _may_be_heading(text: str) -> bool:
    is_label = text[:1].islower() or text[:1] == "(" or text.endswith((",", ";")) or UNITS.search(text)
    is_sentence = text.endswith(".") and text.count(" ") > 4
    return len(text) <= _LONGEST_HEADING and sum(map(str.isalpha, text)) > 2 and not (is_label or is_sentence)


def _may_be_data(text: str) -> bool:
    """Forms that follow each other have lines such as "Invoice 12" and "Pay: 500" in the same place."""
    is_labelled = is_row(text) and (text.count(" ") < 2 or ": " in text) and not _PAGE_NUMBER.fullmatch(text)
    return is_labelled or UNITS.search(text) is not None


def _table_titles(lines: Sequence[PdfLine], texts: Sequence[str]) -> set[int]:
    """Lines that name a table, not a group of its rows: larger ones, or bold ones above names of columns."""
    titles = set()
    for at, line in enumerate(lines[:-2]):
        below = next((each for each in range(at + 1, min(at + 6, len(lines))) if is_row(texts[each])), None)
        if below is not None and not is_row(texts[at]) and _may_be_heading(texts[at]):
            names = texts[below - 1].split() if below == at + 2 else []
            has_columns = len(names) > 2 and all(name.istitle() and name.isalnum() for name in names)
            if line.size > 1.15 * lines[below].size or (line.bold and has_columns):
                titles.add(at)
    return titles


def _is_one_title(above: PdfLine, below: PdfLine) -> bool:
    is_close = 0 < above.height - below.height < 0.025 and abs(above.size - below.size) < 1
    return above.bold and below.bold and is_close and not _PAGE_NUMBER.fullmatch(above.text)


def _name_end(texts: Sequence[str], table: FoundTable) -> int:
    """Where the lines above a table that may be its name end."""
    header = range(table.start, table.first_row)
    if table.start and not any(UNITS.search(texts[at]) for at in header):
        return table.start
    return next((at for at in header if names_columns(texts[at])), table.start)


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
        headings.setdefault(at, []).append(Heading(0, title, level))
        if texts[at:] and title.casefold().split() == texts[at].casefold().split():
            replaced.add(at)
    return headings, replaced


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
