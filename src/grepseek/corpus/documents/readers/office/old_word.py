"""DOC, by anydoc. It is given a copy that is altered so that it shows what it would otherwise pass over.

The offsets and the codes of properties are those of Microsoft's specification [MS-DOC].
"""

import io
from collections.abc import Iterator
from itertools import accumulate, count
from struct import pack_into, unpack_from

import olefile

from grepseek.corpus.documents.document import (
    ONLY_IMAGES,
    Block,
    Document,
    Section,
    Text,
    Unreadable,
    some_names,
    titled,
)
from grepseek.corpus.documents.readers.anydoc import AnydocReader, parsed
from grepseek.corpus.documents.readers.archive import ENCRYPTED
from grepseek.corpus.documents.readers.markup import comment
from grepseek.corpus.documents.readers.office.compound_file import whole_stream

_WORD_97 = 0xA5EC
_FLAGS, _IS_ENCRYPTED, _USES_1TABLE, _HAS_PICTURES = 0x0A, 0x100, 0x200, 0x08
# Where the file's header has the place and the size of each table.
_STYLES, _RUNS, _FONTS, _PIECES, _ENDNOTE_MARKS, _ENDNOTES = 0xA2, 0xFA, 0x112, 0x1A2, 0x20A, 0x212
_LENGTHS_AFTER_FOOTNOTES = 0x54
_STORIES = ("headers", "macros", "comments", "endnotes", "text boxes", "text boxes of headers")
_PAGE_BYTES = 512

_ITALIC, _STRIKE, _SHADOW = 0x0836, 0x0837, 0x0839
_HIDDEN, _DOUBLE_STRIKE, _DELETED = 0x083C, 0x2A53, 0x0800
# anydoc knows only the first two, so hidden text is given to it as italic, and italic as what it ignores.
_SHOWN_AS = {_ITALIC: _SHADOW, _HIDDEN: _ITALIC, _DOUBLE_STRIKE: _STRIKE, _DELETED: _STRIKE}
_SHORT_CODES = {
    _ITALIC: 0x56,
    _STRIKE: 0x57,
    _SHADOW: 0x59,
    _HIDDEN: 0x5C,
    _DOUBLE_STRIKE: 0x73,
    _DELETED: 0x41,
}
_SHORT_SHOWN_AS = {_SHORT_CODES[old]: _SHORT_CODES[new] for old, new in _SHOWN_AS.items()}
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)


def word_blocks(document: Document) -> Iterator[Block]:
    copy = io.BytesIO(document.path.read_bytes())
    streams = olefile.OleFileIO(copy, write_mode=True)
    main = bytearray(whole_stream(streams, "WordDocument"))
    [mark], [flags] = unpack_from("<H", main), unpack_from("<H", main, _FLAGS)
    if flags & _IS_ENCRYPTED:
        raise Unreadable(ENCRYPTED)
    if mark != _WORD_97:
        raise Unreadable("it is from Word 95 or earlier, or is broken; save it as DOCX")
    table_name = "1Table" if flags & _USES_1TABLE else "0Table"
    table = bytearray(whole_stream(streams, table_name))
    for properties in (*_of_runs(main, table), *_of_styles(main, table)):
        _recode(properties)
    _recode_pieces(_part(main, table, _PIECES))
    _make_stories_endnotes(main, table)
    streams.write_stream("WordDocument", bytes(main))
    streams.write_stream(table_name, bytes(table))
    converted = parsed(copy.getvalue(), "doc")
    reader = AnydocReader(numbers := count(1), italic_is_hidden=True)
    yield from titled(document, reader.blocks(converted.blocks))
    yield Section()  # the rest is under none of the body's headings
    for note in converted.notes:
        is_comment = note.id == f"en{_STORIES.index('comments')}"
        for block in reader.blocks(note.blocks):
            yield Text(block.number, comment("", block.text)) if is_comment and type(block) is Text else block
    if next(numbers) == 1 and (flags & _HAS_PICTURES or converted.assets):
        raise Unreadable(f"it has {ONLY_IMAGES}")
    if objects := sorted({path[1] for path in streams.listdir() if path[0] == "ObjectPool" and path[2:]}):
        document.problem = f"what is embedded in it: {some_names(objects)}"


def _part(main: bytearray, table: bytearray, where: int) -> memoryview:
    start, size = unpack_from("<II", main, where)
    return memoryview(table)[start : start + size]


def _of_runs(main: bytearray, table: bytearray) -> Iterator[memoryview]:
    """The properties of each run of text. Runs may share theirs, which are then given once."""
    listing = _part(main, table, _RUNS)
    pages = max(0, len(listing) - 4) // 8
    for number in set(unpack_from(f"<{pages}I", listing, len(listing) - 4 * pages)):
        page = memoryview(main)[(number & 0x3FFFFF) * _PAGE_BYTES :][:_PAGE_BYTES]
        runs = page[-1]
        for half in set(page[4 * (runs + 1) :][:runs]) - {0}:
            yield page[2 * half + 1 :][: page[2 * half]]


def _of_styles(main: bytearray, table: bytearray) -> Iterator[memoryview]:
    """The properties that each style of paragraphs or of characters gives to its text."""
    sheet = _part(main, table, _STYLES)
    header, styles, fixed = unpack_from("<3H", sheet) if sheet else (0, 0, 0)
    at = 2 + header
    for _ in range(styles):
        style = _sized(sheet, at)
        at += 2 + len(style)
        if style and (kind := style[2] & 0xF) in (1, 2):
            after_name = fixed + 4 + 2 * unpack_from("<H", style, fixed)[0]
            # A paragraph's own properties come first, padded to an even length.
            skipped = (len(_sized(style, after_name)) + 3) // 2 * 2 if kind == 1 else 0
            yield _sized(style, after_name + skipped)


def _sized(data: memoryview, at: int) -> memoryview:
    return data[at + 2 :][: int.from_bytes(data[at : at + 2], "little")]


def _recode_pieces(pieces: memoryview) -> None:
    """A fast save leaves changes of format here, in lists of properties or as one short code each."""
    while pieces and pieces[0] == 1:
        _recode(properties := _sized(pieces, 1))
        pieces = pieces[3 + len(properties) :]
    number = max(0, len(pieces) - 9) // 12
    for at in range(9 + 4 * number + 6, len(pieces), 8):
        if not pieces[at] & 1:
            pieces[at] = _SHORT_SHOWN_AS.get(pieces[at] >> 1, pieces[at] >> 1) << 1


def _recode(properties: memoryview) -> None:
    at, is_struck = 0, False
    while at + 2 < len(properties):
        [code], is_on = unpack_from("<H", properties, at), properties[at + 2] & 1
        new = _SHOWN_AS.get(code, code)
        # Of the three ways to strike text out, one that is off must not undo another.
        if new == _STRIKE and (is_struck or not (is_on or code == _STRIKE)):
            new = _SHADOW
        is_struck |= new == _STRIKE and bool(is_on)
        pack_into("<H", properties, at, new)
        at += 2 + (_OPERAND_BYTES[code >> 13] or 1 + properties[at + 2])


def _make_stories_endnotes(main: bytearray, table: bytearray) -> None:
    """anydoc skips headers, comments and text boxes, so each of these stories is made out to be one endnote.

    The list of their bounds is written over the table of fonts, which anydoc does not read.
    """
    stories = len(_STORIES)
    bounds = list(accumulate(unpack_from(f"<{stories}I", main, _LENGTHS_AFTER_FOOTNOTES), initial=0))
    size, [start] = 4 * len(bounds), unpack_from("<I", main, _FONTS)
    if len(_part(main, table, _FONTS)) >= 2 * size:
        # Their marks are past the end of the text.
        pack_into(f"<{2 * len(bounds)}I", table, start, *[0x7FFFFFFF] * len(bounds), *bounds)
        pack_into("<4I", main, _LENGTHS_AFTER_FOOTNOTES, 0, 0, 0, bounds[-1])
        pack_into("<II", main, _ENDNOTE_MARKS, start, size + 2 * stories)
        pack_into("<II", main, _ENDNOTES, start + size, size)
