"""DOCX. The format has neither lines nor fixed pages, so each paragraph or table row counts as a line."""

import io
import zipfile
from collections.abc import Iterator

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.oxml.parser import parse_xml
from lxml import etree

from grepseek.corpus.documents.document import HEADING, PARAGRAPH, Document, Section, Unreadable

MOST_UNPACKED_MB = 200
MOST_XML_MB = 50

_PARAGRAPH, _ROW, _CELL, _TEXT = qn("w:p"), qn("w:tr"), qn("w:tc"), qn("w:t")
_MARKS = {qn("w:tab"): " ", qn("w:br"): " ", qn("w:cr"): " ", qn("w:noBreakHyphen"): "-", _PARAGRAPH: " "}
# Second copies: a drawing's, for old versions of Word, and the place that tracked text was moved from.
_REPEATS = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", qn("w:moveFrom"))
_BESIDE_THE_BODY = (
    RELATIONSHIP_TYPE.FOOTNOTES,
    RELATIONSHIP_TYPE.ENDNOTES,
    RELATIONSHIP_TYPE.HEADER,
    RELATIONSHIP_TYPE.FOOTER,
)


def read_docx(data: bytes) -> Document:
    _check_archive(data)
    word = docx.Document(io.BytesIO(data))
    beside = [link.target_part for link in word.part.rels.values() if link.reltype in _BESIDE_THE_BODY]
    section, title, number = Section(), "", 0
    for root in (word.element, *(parse_xml(part.blob) for part in beside)):
        etree.strip_elements(root, *_REPEATS)
        for block in _blocks(root):
            number += 1
            cells = block.iterchildren(_CELL) if block.find(_CELL) is not None else [block]
            text = " | ".join(map(_text, cells)).strip(" |")
            style = block.find(f"{qn('w:pPr')}/{qn('w:pStyle')}")
            is_heading = style is not None and style.get(qn("w:val"), "").startswith(("Heading", "Title"))
            title = text if is_heading and not section.pieces else title
            section.add_break(HEADING if is_heading else PARAGRAPH)
            section.add(number, text)
    if not section.pieces and word.inline_shapes:
        raise Unreadable("it has images and no text; run OCR on it first")
    return Document([section], title)


def _check_archive(data: bytes) -> None:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("it is encrypted, or in Word's old .doc format; save it as an unprotected .docx")
    # zipfile reads no more of a member than the size that it declares.
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if sum(member.file_size for member in members) > MOST_UNPACKED_MB * 10**6:
        raise Unreadable(f"it unpacks to more than the limit of {MOST_UNPACKED_MB} MB")
    if sum(member.file_size for member in members if member.filename.endswith(".xml")) > MOST_XML_MB * 10**6:
        raise Unreadable(f"it unpacks to more than the limit of {MOST_XML_MB} MB of XML")


def _blocks(parent: etree._Element) -> Iterator[etree._Element]:
    """python-docx's own `paragraphs` leaves out tables, content controls and tracked insertions."""
    for child in parent:
        if child.tag in (_PARAGRAPH, _ROW):
            yield child
        else:
            yield from _blocks(child)


def _text(block: etree._Element) -> str:
    nodes = block.iter(_TEXT, *_MARKS)
    return "".join(node.text or "" if node.tag == _TEXT else _MARKS[str(node.tag)] for node in nodes)
