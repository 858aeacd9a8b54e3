"""DOCX. The format has neither lines nor fixed pages, so each paragraph or table row counts as a line.

Elements are known by their local names, which Strict and Transitional OOXML share.
"""

import re
from collections.abc import Iterator
from itertools import count, groupby

from lxml import etree

from grepseek.corpus.documents.document import (
    Block,
    Document,
    Heading,
    Section,
    Text,
    titled,
)
from grepseek.corpus.documents.readers.allowance import count_copy, spend
from grepseek.corpus.documents.readers.archive import (
    Archive,
    Element,
    attribute,
    child_value,
    local_name,
    unread_parts,
)
from grepseek.corpus.documents.readers.markup import (
    PLAIN,
    Look,
    comment,
    grid_blocks,
    inline_mark,
    joined,
    marked,
)
from grepseek.corpus.documents.readers.office.equations import equation_text
from grepseek.corpus.documents.readers.office.pasted_scans import pasted_scans
from grepseek.corpus.documents.readers.office.word_looks import WordLooks
from grepseek.corpus.documents.readers.office.word_numbering import ParagraphNumbering

_MARKS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "p": " ", "noBreakHyphen": "-"}
_TEXT_TAGS = [f"{{*}}{name}" for name in ("t", "sym", *_MARKS)]
# What a reader does not see, or sees once: a drawing's copy for old versions of Word, the place that tracked
# text left, and the reading aids above Japanese words.
_UNSEEN = ("{*}Fallback", "{*}moveFrom", "{*}del", "{*}rt")
_BESIDE_THE_BODY = ("diagramData", "footnotes", "endnotes", "header", "footer")
_HEADING_STYLE = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)
_SYMBOL_FONT = dict(
    zip(
        "abgdezhqiklmnxprstufcywGDQLPSFW\xa3\xb3\xb0\xb1\xb4\xb9\xbb\xae\xb7",
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΠΣΦΩ≤≥°±×≠≈→•",
        strict=True,
    )
)
_MOST_COLUMNS = 63
_STEPS_OF_A_PARAGRAPH = 10


def read_docx(document: Document) -> Iterator[Block]:
    with Archive(document.path) as archive:
        body = archive.main_part("word/document.xml")
        links = list(archive.links(body).values())
        reader = _WordReader(archive)
        for kind, part in links:
            if kind == "styles":
                reader.read_styles(part)
            elif kind == "numbering":
                reader.numbering.read(archive, part)
            elif kind == "comments":
                reader.read_comments(part)
        has_text = False
        for block in titled(document, reader.blocks(body)):
            has_text = True
            yield block
        yield Section()  # the rest is under none of the body's headings
        for part in (link.part for kind in _BESIDE_THE_BODY for link in links if link.kind == kind):
            for block in reader.blocks(part):
                has_text = True
                yield block
        yield from reader.unplaced_comments()
        document.problem = unread_parts(links)
        if not has_text:
            yield from pasted_scans(document, archive, [link.part for link in links if link.kind == "image"])


class _WordReader:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._numbers = count(1)
        self._styles: dict[str, tuple[int | None, str]] = {}
        """The heading level of each style, if it sets one, and the style that it is based on."""
        self._looks = WordLooks()
        self._comments: dict[str, str] = {}
        self.numbering = ParagraphNumbering()
        self._lists: dict[str, tuple[str, str]] = {}
        """The list and the depth in it of each style that is numbered."""
        self._cells_above: list[str] = []

    def read_styles(self, part: str) -> None:
        for style in self._archive.elements(part, "style"):
            self._looks.read_style(style)
            # The id is in the user's language, and the name is always in English.
            level = _named_level(child_value(style, "name")) or _outline_level(style.find("{*}pPr"))
            if (place := style.find("{*}pPr/{*}numPr")) is not None:
                self._lists[attribute(style, "styleId")] = (
                    child_value(place, "numId"),
                    child_value(place, "ilvl"),
                )
            self._styles[attribute(style, "styleId")] = level, child_value(style, "basedOn")

    def read_comments(self, part: str) -> None:
        for each in self._archive.elements(part, "comment"):
            self._comments[attribute(each, "id")] = comment(
                attribute(each, "author"), _text(each, self._looks)
            )

    def unplaced_comments(self) -> Iterator[Text]:
        return (Text(next(self._numbers), text) for text in self._comments.values())

    def blocks(self, part: str) -> Iterator[Block]:
        elements = self._archive.elements(part, "p", "tr")
        seen = (each for each in elements if next(each.iterancestors(*_UNSEEN), None) is None)
        for table, members in groupby(seen, lambda each: next(each.iterancestors("{*}tbl"), None)):
            if table is None:
                yield from (block for paragraph in members for block in self._paragraph(paragraph))
            else:
                yield from grid_blocks((next(self._numbers), self._cells(row)) for row in members)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        number = next(self._numbers)
        if not len(paragraph):
            return
        spend(_STEPS_OF_A_PARAGRAPH)
        comments, label = self._comments_on(paragraph), self._label(paragraph)
        if text := _text(paragraph, self._looks):
            level, text = self._level(paragraph.find("{*}pPr")), f"{label} {text}".lstrip()
            yield Heading(number, text, level) if level else Text(number, text)
        yield from (Text(number, text) for text in comments)

    def _label(self, paragraph: Element) -> str:
        """An empty paragraph takes a number too, unless it is a tracked deletion."""
        properties = paragraph.find("{*}pPr")
        if properties is None or any(properties.find(f"{{*}}rPr/{tag}") is not None for tag in _UNSEEN):
            return ""
        name, depth = self._lists.get(child_value(properties, "pStyle"), ("", ""))
        own = properties.find("{*}numPr")
        return self.numbering.next_label(
            child_value(own, "numId") or name, int(child_value(own, "ilvl") or depth or 0)
        )

    def _write_labels(self, cell: Element) -> None:
        for paragraph in list(cell.iter("{*}p")):
            if label := self._label(paragraph):
                paragraph.insert(0, mark := etree.Element("t"))
                mark.text = f"{label} "

    def _cells(self, row: Element) -> list[str]:
        cells: list[str] = []
        # A content control may stand between a row and its cells, and a cell may hold a table.
        for cell in [each for each in row.iter("{*}tc") if next(each.iterancestors("{*}tr")) is row]:
            spend(_STEPS_OF_A_PARAGRAPH)
            comments = [f"({text})" for text in self._comments_on(cell)]
            self._write_labels(cell)
            span = child_value(cell.find("{*}tcPr"), "gridSpan")
            text, merge = " ".join([_text(cell, self._looks), *comments]), cell.find("{*}tcPr/{*}vMerge")
            if merge is not None and attribute(merge, "val") != "restart":
                text = "".join(self._cells_above[len(cells) : len(cells) + 1])
                count_copy(len(text))
            cells += [text, *[""] * (min(int(span or 1), _MOST_COLUMNS) - 1)]
        spend(len(cells))
        self._cells_above = cells
        return cells

    def _comments_on(self, element: Element) -> list[str]:
        marks = element.iter("{*}commentReference") if self._comments else ()
        return [text for mark in marks if (text := self._comments.pop(attribute(mark, "id"), ""))]

    def _level(self, properties: Element | None) -> int:
        level, style = _outline_level(properties), child_value(properties, "pStyle")
        visited = set()
        while level is None and style and style not in visited:
            spend(1)
            visited.add(style)
            level, style = self._styles.get(style, (_named_level(style), ""))
        return level or 0


def _named_level(style: str) -> int | None:
    return int(found[1] or 1) if (found := _HEADING_STYLE.fullmatch(style)) else None


def _outline_level(properties: Element | None) -> int | None:
    """Word counts levels from 0, and calls body text 9."""
    level = child_value(properties, "outlineLvl")
    return (int(level) + 1) % 10 if level.isdecimal() else None


def _text(element: Element, styles: WordLooks) -> str:
    etree.strip_elements(element, *_UNSEEN)
    for equation in list(element.iter("{*}oMath")):
        text = equation_text(equation)
        equation.clear()
        etree.SubElement(equation, "t").text = (
            f"{text} " if local_name(equation.getparent()) == "oMathPara" else text
        )
    # A text box may be anchored in the middle of a sentence.
    element.extend(list(element.iter("{*}txbxContent")))
    parts: list[str] = []
    looks: list[Look] = []
    is_raised = False
    # Finding a run's style takes a look at all of its children, so that is done once however many it has.
    runs: dict[Element, tuple[bool, Look]] = {}
    for node in element.iter(_TEXT_TAGS):
        name = local_name(node)
        text = _symbol(node) if name == "sym" else _MARKS.get(name) or node.text or ""
        was_raised, is_raised, look = is_raised, False, PLAIN
        if name != "p":
            if (run := node.getparent()) not in runs:
                runs[run] = styles.of_run(run)
            is_raised, look = runs[run]
            if is_raised and not was_raised and name == "t":
                text = inline_mark("sup", parts) + text
        parts.append(text)
        looks.append(look)
    if looks.count(PLAIN) < len(looks):
        parts = [marked(zip(parts, looks, strict=True))]
    return joined(parts).replace("\n", " ").strip()


def _symbol(node: Element) -> str:
    """A character that was picked from a font of symbols. One that is not known must not vanish."""
    code = chr(int(attribute(node, "char") or "0", 16) & 0xFF)
    return _SYMBOL_FONT.get(code, "\ufffd") if attribute(node, "font") == "Symbol" else "\ufffd"
