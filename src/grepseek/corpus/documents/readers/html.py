"""HTML: the text that a reader sees, with the lines of the source that it comes from."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from lxml import etree

from grepseek.corpus.documents.document import (
    LINE,
    PARAGRAPH,
    Block,
    Code,
    Document,
    Heading,
    Row,
    Text,
    Unreadable,
    clean,
)
from grepseek.corpus.documents.readers.allowance import count_copy, spend
from grepseek.corpus.documents.readers.declared_encoding import open_declared
from grepseek.corpus.documents.readers.markup import (
    INLINE_MARKS,
    PLAIN,
    Look,
    grid_blocks,
    inline_mark,
    joined,
    marked,
    row_text,
)
from grepseek.corpus.documents.readers.office.word_numbering import spelled

_CHUNK = 1 << 16
_NAVIGATION_ROLES = {"navigation", "menubar"}
_HIDDEN = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_NOT_TEXT = {"script", "style", "template", "noscript", "svg", "title", "rt", "ix:header"}
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BREAKS = {
    **dict.fromkeys(
        [*_LEVELS, "p", "pre", "blockquote", "table", "ul", "ol", "dl", "hr", "figure"], PARAGRAPH
    ),
    **dict.fromkeys(["section", "article", "aside", "header", "footer", "main", "details"], PARAGRAPH),
    **dict.fromkeys(["div", "br", "li", "dt", "dd", "tr", "td", "th", "caption", "figcaption"], LINE),
    **dict.fromkeys(["address", "summary", "option", "legend", "button", "center", "form"], LINE),
}
_LIST_TYPES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_MOST_COLUMNS, _MOST_ROWS_HELD, _MOST_ROWS_SPANNED = 100, 1000, 65534
_PARTS_A_STEP = 50
_LONGEST_CELL = 2000
"""A cell with more text, a heading or a table in it only lays out the page."""


def read_html(document: Document) -> Iterator[Block]:
    page, has_text = HtmlReader(), False
    with open_declared(document) as text:
        for block in page.blocks(iter(partial(text.read, _CHUNK), "")):
            if not has_text or isinstance(block, Heading):
                document.title = page.title
            has_text = has_text or not isinstance(block, Heading) or bool(block.text)
            yield block
    if not has_text and page.has_script_or_image:
        raise Unreadable("it has no text outside its scripts and images")
    document.problem = page.problem


def html_blocks(text: str, first_line: int = 0) -> Iterator[Block]:
    """Of HTML inside another file. With no `first_line`, lines are not counted."""
    page = HtmlReader(first_line=first_line)
    yield from page.blocks(text[at : at + _CHUNK] for at in range(0, len(text), _CHUNK))
    if page.problem:
        raise Unreadable(page.problem)


@dataclass(slots=True)
class _List:
    number: int
    step: int
    format: str

    @classmethod
    def of(cls, element: etree._Element) -> "_List | None":
        """None for bullets, and for a countdown whose start would be known only at its end."""
        start, step = element.get("start", ""), 1 if element.get("reversed") is None else -1
        if element.tag != "ol" or (step < 0 and not start.isdecimal()):
            return None
        return cls(int(start) if start.isdecimal() else 1, step, _LIST_TYPES.get(element.get("type", ""), ""))

    def label(self, item: etree._Element) -> str:
        number = int(value) if (value := item.get("value", "")).isdecimal() else self.number
        self.number = number + self.step
        return f"{spelled(number, self.format)}. "


class HtmlReader:
    """Reads HTML as it arrives, and forgets each element once it has ended."""

    def __init__(self, *, first_line: int = 1) -> None:
        self.has_script_or_image, self.problem = False, ""
        self._declared_title = self._first_heading = ""
        self._first_line = first_line
        self._main: etree._Element | None = None
        self._has_main_heading = False
        self._skipped: etree._Element | None = None
        self._whole: etree._Element | None = None
        """The heading or the code whose text is being gathered."""
        self._parts: list[str] = []
        self._styled: list[tuple[etree._Element | None, Look]] = [(None, PLAIN)]
        """The open elements that hide their text or strike it out."""
        self._runs: list[tuple[int, Look]] = []
        """Where among the parts each look starts. Those before the first are plain."""
        self._number, self._after = 1, PARAGRAPH
        self._rows: list[tuple[int, list[str]]] = []
        self._cells: list[str] | None = None
        self._is_table_open = False
        self._spanning: dict[int, tuple[str, int]] = {}
        self._lists: list[_List | None] = []
        self._marker = ""
        self._blocks: list[Block] = []

    @property
    def title(self) -> str:
        title, heading = self._declared_title, self._first_heading
        # A title is often the heading with the site's name added.
        return heading if heading and (not title or title.startswith(heading)) else title

    def blocks(self, chunks: Iterable[str]) -> Iterator[Block]:
        parser = etree.HTMLPullParser(("start", "end", "comment", "pi"), encoding="utf-8", huge_tree=True)
        # The text after a tag is complete only when the next tag has come.
        last: tuple[str, etree._Element] | None = None
        for events in _events(parser, chunks):
            for event, element in events:
                if last is not None:
                    self._take_text_after(*last)
                if event == "start":
                    self._start(element)
                    if element.keys():
                        self._start_look(element)
                elif event == "end":
                    if element is self._styled[-1][0]:
                        self._styled.pop()
                        self._runs.append((len(self._parts), self._styled[-1][1]))
                    self._end(element)
                last = event, element
            yield from self._blocks
            self._blocks.clear()
        if last is not None:
            self._take_text_after(*last)
        self._end_table()
        yield from self._blocks
        if fatal := next(iter(parser.feed_error_log.filter_from_fatals()), None):
            self.problem = f"the text after line {fatal.line}: {fatal.message}"

    def _take_text_after(self, event: str, element: etree._Element) -> None:
        text = element.text if event == "start" else element.tail
        if text and self._skipped is None:
            self._parts.append(text)
        if event != "start" and element.getprevious() is not None and element.getparent() is not None:
            del element.getparent()[0]

    def _start(self, element: etree._Element) -> None:
        tag = element.tag
        self.has_script_or_image |= tag in ("script", "img")
        role = element.get("role") if tag in _BREAKS else None
        if (tag == "main" or role == "main") and (self._skipped is None or _is_navigation(self._skipped)):
            self._skipped = None  # A menu that was never closed ends here.
            self._pass_edge_of_main(element)
        if self._skipped is not None:
            return
        is_menu = (role or tag == "nav") and _is_navigation(element)
        if is_menu or tag in _NOT_TEXT or element.get("class") == "headerlink":
            self._skipped = element
        elif tag in INLINE_MARKS:
            self._parts.append(inline_mark(tag, self._parts))
        elif tag in _BREAKS:
            if self._cells is not None and (tag in _LEVELS or tag == "table" or self._is_cell_long()):
                self._end_table()
            if self._whole is not None or (self._cells is not None and tag not in ("tr", "td", "th")):
                self._parts.append("\n" if tag == "br" and self._whole is not None else " ")
                return
            if self._cells is None:
                self._end_text(_BREAKS[tag])
                self._number = max(self._number, element.sourceline or 0)
            if tag in _LEVELS or tag == "pre":
                self._whole = element
            elif tag == "tr":
                self._cells = []
            elif tag in ("ol", "ul"):
                self._lists.append(_List.of(element))
            elif tag == "li" and self._lists and (numbered := self._lists[-1]):
                self._marker = numbered.label(element)

    def _start_look(self, element: etree._Element) -> None:
        style, outer = element.get("style", ""), self._styled[-1][1]
        is_struck = "line-through" in style.lower() and element.tag not in INLINE_MARKS
        is_hidden = element.get("hidden") not in (None, "until-found") or bool(
            style and _HIDDEN.search(style)
        )
        # A page that is hidden as a whole is only waiting for its script.
        if (is_struck or is_hidden) and element.tag not in ("html", "body"):
            self._styled.append((element, Look(is_struck or outer.is_struck, is_hidden or outer.is_hidden)))
            self._runs.append((len(self._parts), self._styled[-1][1]))

    def _end(self, element: etree._Element) -> None:
        tag = element.tag
        if tag == "title" and not self._declared_title and element.getparent().tag == "head":
            self._declared_title = clean(element.text or "")
        if self._skipped is not None:
            self._skipped = None if element is self._skipped else self._skipped
        elif element is self._whole:
            self._end_whole(tag)
        elif tag in INLINE_MARKS and tag != "sup":
            self._parts.append(INLINE_MARKS[tag])
        elif tag in ("thead", "tbody", "tfoot"):
            self._spanning.clear()
        elif tag in _BREAKS and self._whole is None:
            self._end_part(element)
        if element is self._main:
            self._pass_edge_of_main(None)

    def _pass_edge_of_main(self, entered: etree._Element | None) -> None:
        """A sidebar's headings do not hold for the main part, nor that part's for the footer."""
        self._end_table()
        self._blocks.append(Heading(self._line(""), ""))
        self._main = entered

    def _end_whole(self, tag: str) -> None:
        text, self._whole = self._take(), None
        if tag == "pre":
            self._blocks.append(Code(self._line(text), text.strip("\n")))
            return
        number, text = self._line(text), self._marker + clean(text).rstrip("¶ ")
        self._blocks.append(Heading(number, text, _LEVELS[tag]))
        self._marker = ""
        # One above the main part is often the site's name.
        is_in_main = self._main is not None
        if tag == "h1" and (not self._first_heading or (is_in_main and not self._has_main_heading)):
            self._first_heading, self._has_main_heading = text, is_in_main

    def _end_part(self, element: etree._Element) -> None:
        if element.tag == "table":
            self._end_table()
        elif self._cells is None:
            self._end_text(_BREAKS[element.tag])
            if element.tag in ("ol", "ul"):
                del self._lists[-1:]
            elif element.tag == "li":
                self._marker = ""
        elif element.tag in ("td", "th"):
            self._add_spanning_cells(self._cells)
            text = self._take()
            cells = [text, *[""] * (min(_span(element, "colspan"), _MOST_COLUMNS) - 1)]
            # No rows at all means all that are left.
            if (rows := _span(element, "rowspan") or _MOST_ROWS_SPANNED) > 1:
                self._spanning |= {at: (cell, rows - 1) for at, cell in enumerate(cells, len(self._cells))}
            self._cells += cells
        elif element.tag == "tr":
            self._add_spanning_cells(self._cells)
            last = max(self._spanning, default=0)
            while len(self._cells) < last:
                self._cells.append("")
                self._add_spanning_cells(self._cells)
            spend(len(self._cells))
            self._rows.append((self._line(""), self._cells))
            self._cells = None
            if len(self._rows) > _MOST_ROWS_HELD:
                self._write_rows(is_last=False)
        else:
            self._parts.append(" ")

    def _add_spanning_cells(self, cells: list[str]) -> None:
        """Those of the rows above that reach down into this one."""
        while len(cells) in self._spanning:
            text, rows = self._spanning.pop(len(cells))
            if rows > 1:
                self._spanning[len(cells)] = text, rows - 1
            count_copy(len(text))
            cells.append(text)

    def _is_cell_long(self) -> bool:
        spend(len(self._parts) // _PARTS_A_STEP)
        return sum(map(len, self._parts)) > _LONGEST_CELL

    def _end_table(self) -> None:
        if self._cells:
            self._rows.append((self._line(""), self._cells))
        self._cells, self._spanning = None, {}
        self._write_rows(is_last=True)
        self._end_text(PARAGRAPH)

    def _write_rows(self, *, is_last: bool) -> None:
        if self._is_table_open:
            self._blocks += [Row(number, row_text(cells)) for number, cells in self._rows]
        elif self._rows:
            self._blocks += grid_blocks(self._rows)
        self._rows, self._is_table_open = [], not is_last

    def _end_text(self, next_break: str) -> None:
        text = self._take()
        if text and not text.isspace():
            self._blocks.append(Text(self._line(text), self._marker + text.strip(), self._after))
            self._after, self._marker = LINE, ""
        self._number += text.count("\n")
        self._after = max(self._after, next_break)

    def _take(self) -> str:
        if self._runs:
            edges = pairwise([(0, PLAIN), *self._runs, (len(self._parts), PLAIN)])
            runs = [("".join(self._parts[start:end]), look) for (start, look), (end, _) in edges]
            self._parts = [marked((text, look if clean(text) else PLAIN) for text, look in runs)]
            self._runs = [(0, look) for _, look in self._styled[1:][-1:]]
        text = joined(self._parts)
        self._parts.clear()
        return text

    def _line(self, text: str) -> int:
        blank = text.count("\n", 0, len(text) - len(text.lstrip()))
        return self._first_line and self._first_line - 1 + self._number + blank


def _span(cell: etree._Element, name: str) -> int:
    return int(span[:6]) if (span := cell.get(name, "").strip()).isdecimal() else 1


def _is_navigation(element: etree._Element) -> bool:
    """Menus repeat on every page of a site. A class or an id is no sign, since a café has a menu too."""
    return element.tag == "nav" or element.get("role") in _NAVIGATION_ROLES


def _events(
    parser: etree.HTMLPullParser, chunks: Iterable[str]
) -> Iterator[Iterable[tuple[str, etree._Element]]]:
    is_empty = True
    for chunk in chunks:
        is_empty = is_empty and chunk.isspace()
        parser.feed(chunk.encode(errors="replace"))
        yield parser.read_events()
    if not is_empty:
        parser.close()
        yield parser.read_events()
