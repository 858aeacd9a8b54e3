"""PPT. anydoc neither says where a slide ends nor keeps a table's columns, so the records are read here.

Their types and layouts are those of Microsoft's specifications [MS-PPT] and [MS-ODRAW].
"""

from collections.abc import Iterable, Iterator
from struct import iter_unpack, unpack_from
from typing import NamedTuple

from grepseek.corpus.documents.document import (
    ONLY_IMAGES,
    Block,
    Document,
    Heading,
    Section,
    Text,
    Unreadable,
    some_of,
    titled,
)
from grepseek.corpus.documents.readers.allowance import CELLS_A_STEP, count_copy, spend
from grepseek.corpus.documents.readers.archive import ENCRYPTED
from grepseek.corpus.documents.readers.markup import comment, grid_blocks

_ENCRYPTED_TOKEN = 0xF3D1C4DF
_DOCUMENT, _SLIDE_ATOM, _PAGE_ENTRY, _PAGE_LIST, _EDIT = 0x03E8, 0x03EF, 0x03F3, 0x0FF0, 0x0FF5
_TEXT_HEADER, _WIDE_TEXT, _NARROW_TEXT, _STRING = 0x0F9F, 0x0FA0, 0x0FA8, 0x0FBA
_EMBEDDED, _TAG_DATA, _COMMENT = 0x0BC1, 0x138B, 0x2EE0
_GROUP, _SHAPE, _OPTIONS, _MORE_OPTIONS, _ANCHOR = 0xF003, 0xF004, 0xF00B, 0xF122, 0xF00F
_PICTURE_OPTION, _TABLE_OPTION = 0x0104, 0x039F
_SLIDES, _NOTES = 0, 2
_TITLES = (0, 6)


class _Record(NamedTuple):
    type: int
    instance: int
    has_children: bool
    body: memoryview

    def children(self) -> Iterator["_Record"]:
        at = 0
        while self.has_children and at + 8 <= len(self.body):
            yield (child := _record_at(self.body, at))
            at += 8 + len(child.body)

    def find(self, *types: int) -> Iterator["_Record"]:
        """The outermost records of these types, at any depth."""
        for child in self.children():
            yield from [child] if child.type in types else child.find(*types)

    def number(self, at: int = 0) -> int:
        return int(unpack_from("<I", self.body, at)[0])


class _Words(NamedTuple):
    text: str
    is_title: bool


class _Page(NamedTuple):
    record: _Record
    outline: list[_Words]
    """The text of its placeholders, which is stored in the list of pages."""


def slide_blocks(document: Document, content: bytes, user: bytes) -> Iterator[Block]:
    token, last_edit = unpack_from("<II", user, 12)
    if token == _ENCRYPTED_TOKEN:
        raise Unreadable(ENCRYPTED)
    data = memoryview(content)
    places, root = _current_objects(data, last_edit)
    slides, notes = (_pages(data, places, root, kind) for kind in (_SLIDES, _NOTES))
    pictures, embedded = [], []
    for number, slide in enumerate(slides.values(), 1):
        found = sorted(_page_blocks(slide), key=lambda block: not isinstance(block, Heading))
        for atom in slide.record.find(_SLIDE_ATOM):
            found += _page_blocks(notes[atom.number(16)]) if atom.number(16) in notes else ()
        found += map(_comment, slide.record.find(_COMMENT))
        if any(slide.record.find(_EMBEDDED)):
            embedded.append(number)
        elif not found and any(_has_option(shape, _PICTURE_OPTION) for shape in slide.record.find(_SHAPE)):
            pictures.append(number)
        yield Section({"slide": number})
        yield from titled(document, found) if number == 1 else found
    lost = {ONLY_IMAGES: pictures, "what is embedded in it": embedded}
    document.problem = "; ".join(f"{some_of(each, 'slide')}: {cause}" for cause, each in lost.items() if each)


def _record_at(data: memoryview, at: int) -> _Record:
    spend(1)
    flags, kind, size = unpack_from("<HHI", data, at)
    return _Record(kind, flags >> 4, flags & 0xF == 0xF or kind == _TAG_DATA, data[at + 8 : at + 8 + size])


def _current_objects(data: memoryview, at: int) -> tuple[dict[int, int], _Record]:
    """Where each object is, and the document. A fast save leaves the older versions in the file."""
    places: dict[int, int] = {}
    last = edit = _record_at(data, at)
    while edit.type == _EDIT:
        entries = (entry for [entry] in iter_unpack("<I", _record_at(data, edit.number(12)).body))
        for entry in entries:
            first = entry & 0xFFFFF
            for name, place in zip(range(first, first + (entry >> 20)), entries, strict=False):
                places.setdefault(name, place)
        if not 0 < edit.number(8) < at:
            break
        edit = _record_at(data, at := edit.number(8))
    if not places or (root := _record_at(data, places.get(last.number(16), at))).type != _DOCUMENT:
        raise Unreadable("it is broken, or from PowerPoint 95 or earlier; save it as PPTX")
    return places, root


def _pages(data: memoryview, places: dict[int, int], root: _Record, kind: int) -> dict[int, _Page]:
    """By their ids, in the order shown."""
    listed: list[list[_Record]] = []
    for listing in (each for each in root.children() if each[:2] == (_PAGE_LIST, kind)):
        for record in listing.children():
            if record.type == _PAGE_ENTRY:
                listed.append([])
            listed[-1].append(record)
    return {
        entry.number(12): _Page(_record_at(data, places[entry.number()]), _texts(rest))
        for entry, *rest in listed
    }


def _texts(records: Iterable[_Record]) -> list[_Words]:
    texts: list[_Words] = []
    for record in records:
        if record.type == _TEXT_HEADER:
            texts.append(_Words("", record.number() in _TITLES))
        elif texts and record.type in (_WIDE_TEXT, _NARROW_TEXT):
            count_copy(len(record.body))
            text = str(record.body, "utf-16-le" if record.type == _WIDE_TEXT else "latin-1", "replace")
            # A star alone stands for a field, such as the slide's number.
            texts[-1] = texts[-1]._replace(text="" if text.strip() == "*" else text.replace("\v", " "))
    return texts


def _page_blocks(page: _Page) -> Iterator[Block]:
    for words in page.outline:
        yield from _paragraphs(words)
    yield from _shape_blocks(page.record)


def _shape_blocks(group: _Record) -> Iterator[Block]:
    for each in group.find(_GROUP, _SHAPE):
        if each.type == _SHAPE:
            yield from (block for words in _shape_texts(each) for block in _paragraphs(words))
        elif (shapes := list(each.find(_SHAPE))) and _has_option(shapes[0], _TABLE_OPTION):
            yield from grid_blocks((0, cells) for cells in _rows(shapes[1:]))
        else:
            yield from _shape_blocks(each)


def _shape_texts(shape: _Record) -> list[_Words]:
    return _texts(shape.find(_TEXT_HEADER, _WIDE_TEXT, _NARROW_TEXT))


def _paragraphs(words: _Words) -> list[Block]:
    lines = [line for line in words.text.split("\r") if line.strip()]
    return [Heading(0, " ".join(lines), 2)] if words.is_title and lines else [Text(0, line) for line in lines]


def _rows(shapes: list[_Record]) -> Iterator[list[str]]:
    """A table is a group of boxes, and only their places say which row and column each is in."""
    boxes = [
        (left, top, bottom, " ".join(words.text for words in _shape_texts(shape)))
        for shape in shapes
        for left, top, right, bottom in (unpack_from("<4i", each.body) for each in shape.find(_ANCHOR))
        if left < right and top < bottom
    ]
    lefts = sorted({box[0] for box in boxes})
    for row in sorted({box[1] for box in boxes}):
        spend(len(boxes) // CELLS_A_STEP)
        cells = {left: text for left, top, bottom, text in boxes if top == row or top < row < bottom - 2}
        yield [cells.get(left, "") for left in lefts]


def _has_option(shape: _Record, option: int) -> bool:
    return any(
        name & 0x3FFF == option and value
        for each in shape.find(_OPTIONS, _MORE_OPTIONS)
        for name, value in iter_unpack("<HI", each.body[: 6 * each.instance])
    )


def _comment(record: _Record) -> Text:
    strings = {each.instance: str(each.body, "utf-16-le", "replace") for each in record.find(_STRING)}
    return Text(0, comment(strings.get(0, ""), " ".join(strings.get(1, "").split())))
