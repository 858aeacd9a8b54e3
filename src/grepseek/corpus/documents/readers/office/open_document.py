"""OpenDocument: ODT and ODP by anydoc, a part at a time, and ODS."""

import math
from collections.abc import Iterator
from itertools import count, repeat

from lxml import etree

from grepseek.corpus.documents.document import (
    ONLY_IMAGES,
    Block,
    Document,
    Section,
    Text,
    Unreadable,
    some_names,
    some_of,
    titled,
)
from grepseek.corpus.documents.readers.allowance import count_copy, spend
from grepseek.corpus.documents.readers.anydoc import PART_BYTES, converted
from grepseek.corpus.documents.readers.archive import (
    ENCRYPTED,
    Archive,
    Element,
    attribute,
    local_name,
    packed,
)
from grepseek.corpus.documents.readers.markup import PLAIN, Look, comment, marked
from grepseek.corpus.documents.readers.office.open_sheets import open_sheet_blocks
from grepseek.corpus.documents.readers.office.open_styles import OpenStyles
from grepseek.corpus.documents.readers.office.pasted_scans import pasted_scans
from grepseek.corpus.documents.readers.office.sheets import no_saved_values
from grepseek.corpus.documents.readers.records import Records

_STEPS_OF_A_REPEAT, _STYLE_BYTES_A_STEP = 3, 500
_HAS_REPEATS = etree.XPath(
    "boolean(.//@table:number-rows-repeated | .//@table:number-columns-repeated"
    " | .//@table:number-rows-spanned | .//@table:number-columns-spanned)",
    namespaces={"table": "urn:oasis:names:tc:opendocument:xmlns:table:1.0"},
)
_ODT_BLOCKS = ("h", "p", "list", "table")
_CONTENT = b'<o:document-content xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0">%b'
_ODT_PARTS = _CONTENT + b"<o:body><o:text>%b</o:text></o:body></o:document-content>"
_ODP_PARTS = _CONTENT + b"<o:body><o:presentation>%b</o:presentation></o:body></o:document-content>"
_FONT_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}font-style"
_MARGINS = ("page-number", "date-time", "header", "footer")


def read_odt(document: Document) -> Iterator[Block]:
    return titled(document, _odt_blocks(document))


def read_ods(document: Document) -> Iterator[Block]:
    records, uncalculated = Records(document.fields), list[str]()
    with Archive(document.path) as archive:
        _check(archive, "spreadsheet")
        yield from open_sheet_blocks(archive, records, uncalculated)
        document.problem = "; ".join(filter(None, [no_saved_values(uncalculated), _embedded(archive)]))
    records.check_fields()


def read_odp(document: Document) -> Iterator[Block]:
    """anydoc does not say where a slide ends, so it is given one at a time."""
    pictures, numbers, styles = [], count(1), b""
    with Archive(document.path) as archive:
        _check(archive, "presentation")
        # Without the master pages, which may be most of the file.
        shared = archive.elements("styles.xml", "styles") if archive.has("styles.xml") else ()
        named = b"".join([etree.tostring(each, with_tail=False) for each in shared])
        for page in archive.elements("content.xml", "automatic-styles", "page"):
            if local_name(page) != "page":
                styles = named + etree.tostring(page, with_tail=False)
                continue
            number, comments = next(numbers), [Text(0, _comment(each)) for each in page.iter("{*}annotation")]
            etree.strip_elements(page, "{*}annotation", with_tail=False)
            for frame in [each for each in page.iter("{*}frame") if attribute(each, "class") in _MARGINS]:
                frame.clear()
            _pay_for_repeats(page)
            spend(len(styles) // _STYLE_BYTES_A_STEP)
            content = _ODP_PARTS % (styles, etree.tostring(page, with_tail=False))
            found = [*converted(packed({"content.xml": content}), "odp", repeat(0)), *comments]
            if not found and page.find(".//{*}image") is not None:
                pictures.append(number)
            yield Section({"slide": number})
            yield from titled(document, found) if number == 1 else found
        lost = f"{some_of(pictures, 'slide')}: {ONLY_IMAGES}" if pictures else ""
        document.problem = "; ".join(filter(None, [lost, _embedded(archive)]))


def _check(archive: Archive, kind: str) -> None:
    if archive.has("META-INF/manifest.xml") and b"encryption-data" in archive.whole("META-INF/manifest.xml"):
        raise Unreadable(ENCRYPTED)
    if archive.has("mimetype") and kind.encode() not in archive.whole("mimetype"):
        raise Unreadable(f"it is not what its name says: it is no OpenDocument {kind}")


def _embedded(archive: Archive) -> str:
    objects = [name.partition("/")[0] for name in archive.namelist() if name.endswith("/content.xml")]
    return f"what is embedded in it: {some_names(objects)}" if objects else ""


def _odt_blocks(document: Document) -> Iterator[Block]:
    numbers, styles, margins = count(1), OpenStyles(), list[str]()
    with Archive(document.path) as archive:
        _check(archive, "text")
        parts = {}
        for root in archive.elements("styles.xml", "document-styles") if archive.has("styles.xml") else ():
            styles.read(root)
            # The only paragraphs there are those of headers and footers.
            margins = [marked(styles.runs(each, PLAIN)) for each in _outermost_paragraphs(root)]
            parts["styles.xml"] = _with_hidden_as_italic(root)
        for content in _odt_contents(archive, styles):
            yield from converted(
                packed(parts | {"content.xml": content}), "odt", numbers, italic_is_hidden=True
            )
        yield from (Text(next(numbers), text) for text in margins)
        document.problem = _embedded(archive)
        if next(numbers) == 1:
            pictures = [name for name in archive.namelist() if name.startswith("Pictures/")]
            yield from pasted_scans(document, archive, pictures)


def _odt_contents(archive: Archive, styles: OpenStyles) -> Iterator[bytes]:
    automatic, body = b"", bytearray()
    for element in archive.elements("content.xml", "automatic-styles", "tracked-changes", *_ODT_BLOCKS):
        if local_name(element) == "automatic-styles":
            styles.read(element)
            automatic = _with_hidden_as_italic(element)
        elif local_name(element) in _ODT_BLOCKS:
            _pay_for_repeats(element)
            comments = [_as_paragraph(note) for note in list(element.iter("{*}annotation"))]
            etree.strip_elements(element, "{*}annotation", with_tail=False)
            # anydoc would run the text of a shape into the word before it.
            for paragraph in element.iterfind(".//{*}custom-shape/{*}p"):
                paragraph.text = f" {paragraph.text or ''}"
            _write_marks(element, styles)
            body += b"".join(etree.tostring(each, with_tail=False) for each in (element, *comments))
        if len(body) > PART_BYTES:
            yield _ODT_PARTS % (automatic, body)
            body.clear()
    yield _ODT_PARTS % (automatic, body)


def _with_hidden_as_italic(styles: Element) -> bytes:
    for properties in styles.iter("{*}text-properties"):
        properties.attrib.pop(_FONT_STYLE, None)
        if display := attribute(properties, "display"):
            properties.set(_FONT_STYLE, "italic" if display == "none" else "normal")
    return bytes(etree.tostring(styles, with_tail=False))


def _write_marks(block: Element, styles: OpenStyles) -> None:
    """anydoc shows none in a hidden section, or in a heading that is struck out or hidden whole."""
    is_hidden = any(attribute(each, "display") == "none" for each in block.iterancestors("{*}section"))
    for each in _outermost_paragraphs(block) if is_hidden else list(block.iter("{*}h")):
        look = styles.look("paragraph", attribute(each, "style-name"), Look(is_hidden=is_hidden))
        if look.is_hidden or look.is_struck:
            each.text, each[:] = marked(styles.runs(each, look)), []


def _outermost_paragraphs(element: Element) -> list[Element]:
    paragraphs = element.iter("{*}p", "{*}h")
    return [each for each in paragraphs if next(each.iterancestors("{*}p", "{*}h"), None) is None]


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
    paragraph.text = _comment(note)
    return paragraph


def _comment(note: Element) -> str:
    text = " ".join("".join(each.itertext()) for each in note.iter("{*}p"))
    return comment(note.findtext("{*}creator") or "", text)
