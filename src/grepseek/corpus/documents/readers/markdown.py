"""Markdown as it is shown, by the CommonMark parser pulldown-cmark."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, TextIO

import pyromark
from lxml.html import defs

from grepseek.base import open_text
from grepseek.corpus.documents.document import (
    LINE,
    PARAGRAPH,
    Aside,
    Block,
    Code,
    Document,
    Heading,
    Row,
    Table,
    Text,
)
from grepseek.corpus.documents.readers.html import html_blocks
from grepseek.corpus.documents.readers.markup import INLINE_MARKS, inline_mark, joined, row_text
from grepseek.text import ALSO_SPELLED

# Text that is struck out keeps its tildes, or it would read as if it still held.
_OPTIONS = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_WIKILINKS
)
_PART = 1 << 20
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(\S.*?)\n\1[ \t]*(\n|$)", re.DOTALL)
_TITLE_FIELD = re.compile(r"^title[ \t]*[:=][ \t]*([^\s>|].*)", re.MULTILINE)
_FENCE = re.compile(r"^(```|~~~)", re.MULTILINE)
_TABLE_HEAD = re.compile(r"[^|\n]*+\|.*+\n[ :|]*+-[- :|]*+\n")
_TAG = re.compile(r"</?([A-Za-z][\w-]*+)([^<>]*)>")
_HTML_TAGS = defs.tags | {"details", "summary", "main", "mark", "picture", "kbd", "wbr"}
_PARTING_TAGS = {"br", "p", "li", "div", "td", "th", "tr", "dt", "dd"}
_EMBEDDED_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{100,}")
# The parser's own option for these would also drop the braces of GET /users/{id}.
_HEADING_ID = re.compile(r"\{:? ?[#.][\w .#=-]+\}\s*$")


def read_markdown(document: Document) -> Iterator[Block]:
    with open_text(document.path, document.encoding) as file:
        number = 1
        front = _FRONT_MATTER.match(file.read(1 << 16))
        file.seek(0)
        if front:
            field = _TITLE_FIELD.search(front[2])
            document.title = field[1].strip().strip("\"'") if field else ""
            number += file.read(front.end()).count("\n")
        is_first = True
        for first_line, part, repeated in _parts(file, number):
            for block in markdown_blocks(part, first_line)[repeated:]:
                if isinstance(block, Heading) and not document.title and (is_first or block.level == 1):
                    document.title = block.text
                # The front matter waits for the title, which its passage must have too.
                if is_first and front:
                    yield Text(2, front[2])
                is_first = False
                yield block
        if is_first and front:
            yield Text(2, front[2])


def _parts(file: TextIO, number: int) -> Iterator[tuple[int, str, int]]:
    """The parser's tree is many times the size of its text, so a long file is parted between blocks.

    A part that starts in a table repeats its head, and says how many blocks that makes.
    """
    reopening = ""
    while part := file.read(_PART):
        lines = []
        for line in iter(partial(file.readline, _PART), ""):
            lines.append(line)
            if line.isspace() or len(lines) > 1000 or len(line) == _PART:
                break
        part = reopening + part + "".join(lines)
        yield number - reopening.count("\n"), part, 2 if "|" in reopening else 0
        number += part.count("\n") - reopening.count("\n")
        fences = _FENCE.findall(part) if lines else []
        head = _TABLE_HEAD.match(part, part.rfind("\n\n") + 2 if "\n\n" in part else 0) if lines else None
        reopening = f"{fences[-1]}\n" if len(fences) % 2 else head[0] if head else ""


def markdown_blocks(text: str, first_line: int = 0) -> list[Block]:
    """With no `first_line`, lines are not counted."""
    if ";base64," in text:
        text = _EMBEDDED_DATA.sub("", text)
    reader = _MarkdownReader(text.encode(errors="replace"), first_line)
    reader.read(pyromark.events_with_range(reader.source.decode(), options=_OPTIONS, merge_text=True))
    return reader.blocks


class _MarkdownReader:
    def __init__(self, source: bytes, first_line: int) -> None:
        self.source = source
        self.blocks: list[Block] = []
        self._parts: list[str] = []
        self._asides: list[Block] = []
        self._cells: list[str] = []
        self._lists: list[int | None] = []
        self._closed: dict[str, bool] = {}
        self._marker, self._after = "", PARAGRAPH
        self._number, self._counted, self._cell_end = first_line, 0, 0

    def read(self, events: Iterator[tuple[Any, Any]]) -> None:
        parts = self._parts
        for event, span in events:
            if event.__class__ is str:
                parts.append("\n" if event != "Rule" else "")
                continue
            [(kind, value)] = event.items()
            if kind in ("Text", "Code", "Html"):
                if not parts:
                    self._move_to(span["start"])
                parts.append(value)
            elif kind in ("Start", "End"):
                if value.__class__ is str:
                    if value in ("Emphasis", "Strong", "Link", "Image"):
                        continue
                    detail = None
                else:
                    [(value, detail)] = value.items()
                if kind == "Start":
                    self._start(value, detail)
                else:
                    self._end(value, detail, span)
            elif kind == "InlineHtml":
                if not parts:
                    self._move_to(span["start"])
                parts.append(self._shown(value))
            elif kind == "FootnoteReference":
                self._asides.append(Aside("See note", value))

    def _start(self, tag: str, detail: Any) -> None:
        if tag in ("Link", "Image"):
            kind = detail["link_type"]
            if isinstance(kind, dict) and kind.get("WikiLink", {}).get("has_pothole"):
                self._asides.append(Aside(ALSO_SPELLED, detail["dest_url"]))
            return
        if tag == "TableCell":
            return
        # The text of an item in a tight list is in no paragraph.
        self._end_text()
        if tag == "List":
            self._lists.append(detail)
        elif tag == "Item":
            count = self._lists[-1]
            self._lists[-1] = None if count is None else count + 1
            self._marker, self._after = "• " if count is None else f"{count}. ", LINE
        elif tag == "FootnoteDefinition":
            self._marker = f"Note {detail}: "

    def _end(self, tag: str, detail: Any, span: dict[str, int]) -> None:
        if tag == "TableCell":
            self._cells.append(self._take())
            self._cell_end = span["end"]
        elif tag in ("TableHead", "TableRow"):
            # The parser drops the cells that the header has no column for.
            rest = self.source[self._cell_end : span["end"]].decode(errors="ignore").strip().strip("|")
            text, self._cells = row_text([*self._cells, rest]), []
            self.blocks += (
                [Table(text), Row(self._number, text)] if tag == "TableHead" else [Row(self._number, text)]
            )
        elif tag == "Heading":
            self.blocks.append(Heading(self._number, _HEADING_ID.sub("", self._take()), int(detail[1])))
        elif tag == "CodeBlock":
            self.blocks.append(Code(self._number, self._take().removesuffix("\n")))
        elif tag == "HtmlBlock":
            self.blocks += html_blocks(_TAG.sub(self._escaped_if_text, self._take()), self._number)
        else:
            self._end_text()
            if tag == "List":
                self._lists.pop()
        if self._asides and tag != "TableCell":
            self.blocks += self._asides
            self._asides.clear()

    def _end_text(self) -> None:
        if self._parts:
            self.blocks.append(Text(self._number, self._marker + self._take(), self._after))
            self._marker, self._after = "", PARAGRAPH

    def _take(self) -> str:
        text = joined(self._parts)
        self._parts.clear()
        return text

    def _move_to(self, offset: int) -> None:
        if self._number and offset > self._counted:
            self._number += self.source.count(b"\n", self._counted, offset)
            self._counted = offset

    def _shown(self, markup: str) -> str:
        if not (tag := _TAG.match(markup)):
            return ""
        if self._is_text(tag):
            return markup
        if (name := tag[1].lower()) in INLINE_MARKS and not markup.startswith("</sup"):
            return inline_mark(name, self._parts)
        return " " if name in _PARTING_TAGS else ""

    def _escaped_if_text(self, tag: re.Match[str]) -> str:
        return tag[0].replace("<", "&lt;") if self._is_text(tag) else tag[0]

    def _is_text(self, tag: re.Match[str]) -> bool:
        """A placeholder such as <bucket-name> or <label> has the form of a tag, but its author meant it."""
        name = tag[1].lower()
        if name not in _HTML_TAGS:
            return True
        is_bare = (
            tag[0][1] != "/" and not re.search("[=/]", tag[2]) and name not in _PARTING_TAGS | {"hr", "wbr"}
        )
        if is_bare and tag[2].strip() and name not in ("details", "video", "audio"):
            return True
        if is_bare and name not in self._closed:
            self._closed[name] = f"</{tag[1]}>".encode() in self.source
        return is_bare and not self._closed[name]
