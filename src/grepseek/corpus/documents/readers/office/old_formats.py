"""DOC, XLS and PPT. Many programs save other formats under these names, so a file's first bytes decide."""

import re
from collections.abc import Callable, Iterator
from pkgutil import resolve_name

from grepseek.base import marked_encoding
from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.archive import Archive
from grepseek.corpus.documents.readers.office.binary_process import read_apart

_READERS = __name__.rsplit(".", 2)[0]
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_BARE_WORKBOOK = re.compile(rb"\x09[\x00\x02\x04\x08].\x00", re.DOTALL)
_BY_START = {
    rb"\{\\rtf": "rtf:read_rtf",
    rb"%PDF-": "pdf.reader:read_pdf",
    rb"(<.*)?<(\w+:)?Workbook\s[^>]*:office:spreadsheet": "office.excel_xml:read_excel_xml",
    rb"<(?!.*<(w:wordDocument|pkg:package|office:document)\s)[!?a-z]": "html:read_html",
    rb"([\w-]+:[^\n]*\n)*MIME-Version:": "mail.reader:read_eml",
}
_BY_PART = {
    "word/document.xml": "office.word:read_docx",
    "xl/workbook.xml": "office.excel:read_xlsx",
    "ppt/presentation.xml": "office.slides:read_pptx",
}
_BY_MEDIA_TYPE = {
    b"text": "office.open_document:read_odt",
    b"spreadsheet": "office.open_document:read_ods",
    b"presentation": "office.open_document:read_odp",
}


def read_doc(document: Document) -> Iterator[Block]:
    return _read(document, "text:read_text")


def read_xls(document: Document) -> Iterator[Block]:
    return _read(document, "records:read_table")


def read_ppt(document: Document) -> Iterator[Block]:
    return _read(document, None)


def _read(document: Document, text_reader: str | None) -> Iterator[Block]:
    with document.path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(_COMPOUND_FILE):
        return read_apart("compound_file:read_compound_file", document)
    if _BARE_WORKBOOK.match(start):
        return read_apart("old_excel:read_bare_workbook", document)
    reader = _of_archive(document) if start.startswith(b"PK\x03\x04") else _of_text(start, text_reader)
    if reader is None:
        raise Unreadable(f"it is broken, or not a {document.path.suffix} file")
    read: Callable[[Document], Iterator[Block]] = resolve_name(f"{_READERS}.{reader}")
    return read(document)


def _of_archive(document: Document) -> str | None:
    with Archive(document.path) as archive:
        if archive.has("mimetype"):
            return _BY_MEDIA_TYPE.get(archive.whole("mimetype").strip().rpartition(b".")[2])
        return next((reader for part, reader in _BY_PART.items() if archive.has(part)), None)


def _of_text(start: bytes, otherwise: str | None) -> str | None:
    if marked_encoding(start):
        # Whichever form of Unicode it is, that leaves the ASCII.
        start = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    for pattern, reader in _BY_START.items():
        if re.match(pattern, start.lstrip(), re.DOTALL | re.IGNORECASE):
            return reader
    if start.lstrip().startswith(b"<?xml"):
        raise Unreadable("it is a document in one XML file, which grepseek does not read; save it as DOCX")
    return None if b"\0" in start else otherwise
