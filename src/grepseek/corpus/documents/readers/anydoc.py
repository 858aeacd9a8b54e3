"""What the anydoc library reads, as blocks. It holds a whole input in memory, so it is given parts."""

import math
from collections.abc import Iterable, Iterator
from itertools import count

import anydoc
from lxml import etree

from grepseek.corpus.documents.document import (
    ONLY_IMAGES,
    Block,
    Code,
    Document,
    Heading,
    Text,
    Unreadable,
    clean,
    some_names,
    titled,
)
from grepseek.corpus.documents.readers.allowance import PastLimit, count_copy, spend
from grepseek.corpus.documents.readers.archive import ENCRYPTED, Archive, Element, local_name, packed
from grepseek.corpus.documents.readers.markup import STRUCK, comment, grid_blocks

PART_BYTES = 2 << 20
_STEPS_TO_CONVERT, _STEPS_OF_A_REPEAT = 200, 3
_HAS_REPEATS = etree.XPath(
    "boolean(.//@table:number-rows-repeated | .//@table:number-columns-repeated"
    " | .//@table:number-rows-spanned | .//@table:number-columns-spanned)",
    namespaces={"table": "urn:oasis:names:tc:opendocument:xmlns:table:1.0"},
)
_ODT_BLOCKS = ("h", "p", "list", "table")
_ODT_PARTS = b'<o:document-content xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0">%b'
_ODT_PARTS += b"<o:body><o:text>%b</o:text></o:body></o:document-content>"


def converted(data: bytes, kind: anydoc.Format, numbers: Iterator[int]) -> Iterator[Block]:
    """`numbers` gives each paragraph and row its own."""
    spend(_STEPS_TO_CONVERT)
    try:
        document = anydoc.to_document(data, kind)
    except anydoc.EncryptedError:
        raise Unreadable(ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        raise PastLimit(f"it is past a limit of the .{kind} reader ({error})") from None
    except anydoc.ConvertError as error:
        raise Unreadable(f"it is broken, or not a .{kind} file ({error})") from None
    yield from _blocks(document.blocks, numbers)
    for note in document.notes:
        yield from _blocks(note.blocks, numbers)


def read_odt(document: Document) -> Iterator[Block]:
    return titled(document, _odt_blocks(document))


def _odt_blocks(document: Document) -> Iterator[Block]:
    numbers = count(1)
    with Archive(document.path) as archive:
        if archive.has("META-INF/manifest.xml") and b"encryption-data" in archive.whole(
            "META-INF/manifest.xml"
        ):
            raise Unreadable(ENCRYPTED)
        parts = {name: archive.whole(name) for name in ("mimetype", "styles.xml") if archive.has(name)}
        for content in _odt_contents(archive):
            yield from converted(packed(parts | {"content.xml": content}), "odt", numbers)
        if "styles.xml" in parts:
            # The only paragraphs there are those of headers and footers.
            for paragraph in archive.elements("styles.xml", "p"):
                yield Text(next(numbers), "".join(paragraph.itertext()))
        names = archive.namelist()
    if next(numbers) == 1 and any(name.startswith("Pictures/") for name in names):
        raise Unreadable(f"it has {ONLY_IMAGES}")
    if objects := [name.partition("/")[0] for name in names if name.endswith("/content.xml")]:
        document.problem = f"what is embedded in it: {some_names(objects)}"


def _odt_contents(archive: Archive) -> Iterator[bytes]:
    styles, body = b"", bytearray()
    for element in archive.elements("content.xml", "automatic-styles", "tracked-changes", *_ODT_BLOCKS):
        if local_name(element) == "automatic-styles":
            styles = etree.tostring(element, with_tail=False)
        elif local_name(element) in _ODT_BLOCKS:
            _pay_for_repeats(element)
            comments = [_as_paragraph(note) for note in list(element.iter("{*}annotation"))]
            etree.strip_elements(element, "{*}annotation", with_tail=False)
            body += b"".join(etree.tostring(each, with_tail=False) for each in (element, *comments))
        if len(body) > PART_BYTES:
            yield _ODT_PARTS % (styles, body)
            body.clear()
    yield _ODT_PARTS % (styles, body)


def _pay_for_repeats(block: Element) -> None:
    """anydoc writes out every repeated row and cell in one call, which nothing can stop."""
    if _HAS_REPEATS(block):
        elements, letters = _written_out(block)
        count_copy(letters)
        spend(elements * _STEPS_OF_A_REPEAT)


def _written_out(element: Element) -> tuple[int, int]:
    """How many elements and letters it comes to."""
    # Empty cells often fill a row out to a great length, and anydoc drops them.
    if local_name(element) == "table-cell" and not len(element) and element.getnext() is None:
        return 0, 0
    elements, letters = int(local_name(element) != "table-row"), len(element.text or "")
    for child in element.iterchildren("{*}*"):
        inner_elements, inner_letters = _written_out(child)
        elements += inner_elements
        letters += inner_letters + len(child.tail or "")
    times = _product(element, "repeated")
    return times * (elements + _product(element, "spanned") - 1), times * letters


def _product(element: Element, how: str) -> int:
    """Of the rows and the columns that it is repeated over or that it spans."""
    counts = [value.strip(" +") for name, value in element.items() if name.endswith(f"-{how}")]
    return math.prod(max(int(each), 1) for each in counts if each.isdecimal())


def _as_paragraph(note: Element) -> Element:
    """anydoc would run a comment into the sentence that it is on."""
    paragraph = etree.Element("{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p")
    text = " ".join("".join(each.itertext()) for each in note.iter("{*}p"))
    paragraph.text = comment(note.findtext("{*}creator") or "", text)
    return paragraph


def _blocks(blocks: Iterable[anydoc.Block], numbers: Iterator[int]) -> Iterator[Block]:
    for block in blocks:
        if block.kind == "heading":
            yield Heading(next(numbers), _text(block.content), block.level or 1)
        elif block.kind == "paragraph":
            if text := _text(block.content):
                yield Text(next(numbers), text)
        elif block.list is not None:
            for at, item in enumerate(block.list.items, block.list.start):
                label = item.marker_label or (f"{at}." if block.list.marker == "decimal" else "")
                for inner in _blocks(item.blocks, numbers):
                    if label and isinstance(inner, Text | Heading):
                        inner.text, label = f"{label} {inner.text}", ""
                    yield inner
        elif block.table is not None:
            rows = ([_cell_text(slot.cell) for slot in row] for row in block.table.grid)
            yield from grid_blocks((next(numbers), cells) for cells in rows)
        elif block.text:
            yield Code(next(numbers), block.text)
        else:
            yield from _blocks(block.blocks or (), numbers)


def _cell_text(cell: anydoc.Cell | None) -> str:
    spend(1)
    inner = _blocks(cell.blocks if cell else (), count())
    return clean(" ".join(block.text for block in inner if hasattr(block, "text")))


def _text(inlines: Iterable[anydoc.Inline] | None) -> str:
    parts = []
    for each in inlines or ():
        text = " " if each.kind == "line_break" else each.text or _text(each.content)
        parts.append(f"{STRUCK}{text}{STRUCK}" if each.style and each.style.strike else text)
    return "".join(parts).replace("\n", " ")
