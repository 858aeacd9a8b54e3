"""The process that reads a part of one PDF. It prints the title, then each page after its fault."""

import ctypes
import marshal
import sys
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from grepseek.corpus.documents.readers.allowance import count_copy
from grepseek.corpus.documents.readers.apart import within_limits
from grepseek.corpus.documents.readers.pdf.doubt import is_garbled, is_spaced_out
from grepseek.corpus.documents.readers.pdf.page import Fault, PdfLine
from grepseek.corpus.documents.readers.pdf.text_layer import TextLayer

_NO_COMMENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_KINDS = (raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH)
_LONGEST_FOOTER, _LONGEST_STAMP = 60, 800
"""Of the text that may have been added to a scan, in characters."""
_PAGES_HELD = 300
"""PDFium keeps what it has parsed until the document is closed."""


def _print_pages(path: str, part: int, parts: int) -> None:
    pdf = opened(path)
    own = range(len(pdf) * part // parts, len(pdf) * (part + 1) // parts)
    missed = ["its XFA form; print it to a PDF first"] if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL else []
    _print([pdf.get_metadata_value("Title"), missed, pdf.count_attachments(), own.start, own.stop])
    bookmarks: dict[int | None, list[tuple[int, str]]] = {}
    for mark in pdf.get_toc():
        if (destination := mark.get_dest()) is not None:
            bookmarks.setdefault(destination.get_index(), []).append((mark.level + 1, mark.get_title()))
    for index in own:
        if index > own.start and index % _PAGES_HELD == 0:
            pdf.close()
            pdf = opened(path)
        try:
            page = pdf[index]
            layer = TextLayer(page)
            lines, notes = layer.lines(), list(dict.fromkeys(_annotations(page)))
            rules = layer.rules() if _may_have_table(lines) else []
            fault = _fault(page, "\n".join([line.text for line in lines]))
            page.close()
        except pypdfium2.PdfiumError:
            lines, rules, notes, fault = [], [], [], Fault.BROKEN
        # Any number of pages can share one text.
        count_copy(parts * (sum(len(line.text) for line in lines) + sum(map(len, notes))))
        _print(int(fault))
        _print(
            marshal.dumps(
                [list(map(PdfLine.plain, lines)), list(map(tuple, rules)), notes, bookmarks.get(index, [])]
            )
        )


def _print(value: Any) -> None:
    """JSON would take a tenth of the time of the whole reading."""
    marshal.dump(value, sys.stdout.buffer)


def opened(path: str) -> Any:
    try:
        pdf = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        sys.exit(
            "it is encrypted; save a copy without the password" if locked else "it is broken, or not a PDF"
        )
    pdf.init_forms()
    return pdf


def _may_have_table(lines: list[PdfLine]) -> bool:
    """After a wrapped cell, the next one starts higher up. A bullet is no cell."""
    rows = sum(len(line.pieces) > 1 + (len(line.pieces[0].text) < 4) for line in lines)
    return rows + sum(below.height > above.height + 0.005 for above, below in pairwise(lines)) > 2


def _fault(page: Any, text: str) -> Fault:
    if is_garbled(text):
        return Fault.GARBLED
    is_spaced = is_spaced_out(text)
    if len(text) > _LONGEST_STAMP and not is_spaced:
        return Fault.NONE
    objects, (width, height) = list(page.get_objects()), page.get_size()
    kinds = {kind: [each for each in objects if each.type == kind] for kind in _KINDS}
    covered = sum(map(_area, kinds[raw.FPDF_PAGEOBJ_IMAGE])) / (width * height or 1)
    # With no picture, they are cells of one letter, as in a rota.
    if is_spaced and covered > 0.5:
        return Fault.SPACED_OUT
    hidden = raw.FPDF_TEXTRENDERMODE_INVISIBLE
    if text and any(
        raw.FPDFTextObj_GetTextRenderMode(each) == hidden for each in kinds[raw.FPDF_PAGEOBJ_TEXT]
    ):
        return Fault.NONE  # It has been through OCR.
    # Letters may be drawn as outlines.
    strokes = sum(map(raw.FPDFPath_CountSegments, kinds[raw.FPDF_PAGEOBJ_PATH]))
    is_bare = len(text) <= _LONGEST_FOOTER
    is_scanned = covered > (0.15 if is_bare else 0.5) or (is_bare and strokes > 2000)
    return Fault.SCANNED if is_scanned or (not text and (covered or strokes > 100)) else Fault.NONE


def _area(image: Any) -> float:
    """On the page. Its own bounds are those within any form that holds it."""
    left, bottom, right, top = image.get_bounds()
    area = (right - left) * (top - bottom)
    while image := image.container:
        matrix = image.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
    return float(area)


def _annotations(page: Any) -> Iterator[str]:
    """The values of a form's fields, and comments."""
    form = page.formenv
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(note)
        if kind == raw.FPDF_ANNOT_WIDGET and form:
            value = _text(raw.FPDFAnnot_GetFormFieldValue, form, note)
            name = _text(raw.FPDFAnnot_GetFormFieldAlternateName, form, note)
            if value and value != "Off":
                yield f"{name or _text(raw.FPDFAnnot_GetFormFieldName, form, note)}: {value}"
        elif kind == raw.FPDF_ANNOT_WIDGET:
            # A page that was copied out of a form keeps its values, but no longer has a form.
            name, value = (_text(raw.FPDFAnnot_GetStringValue, note, key) for key in (b"T", b"V"))
            if value not in ("", "Off"):
                yield f"{name}: {value}"
        elif kind not in _NO_COMMENT and (text := _text(raw.FPDFAnnot_GetStringValue, note, b"Contents")):
            author = _text(raw.FPDFAnnot_GetStringValue, note, b"T")
            yield f"Comment by {author}: {text}" if author else f"Comment: {text}"
        raw.FPDFPage_CloseAnnot(note)


def _text(get: Callable[..., int], *arguments: object) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[: size - 2].decode("utf-16-le", "replace").split())


if __name__ == "__main__":
    with within_limits(Path(sys.argv[1])):
        _print_pages(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
