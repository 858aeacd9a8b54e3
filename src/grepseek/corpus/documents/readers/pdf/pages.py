"""The process that reads one PDF with PDFium. It prints the title and then each page, as lines of JSON."""

import ctypes
import json
import re
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from grepseek.corpus.documents.readers.allowance import PastLimit, allowance_for, count_copy

_LINE = re.compile(r"[^\r\n]+")
_BOLD = re.compile(rb"bold|black|heavy|cmbx|sfbx|medi", re.IGNORECASE)
_NO_COMMENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_FIGURE = re.compile(r"\d[\d.,]*\d")
_STAMP = 60
_PAGES_HELD = 300
"""PDFium keeps what it has parsed until the document is closed."""


def _print_pages(path: str) -> None:
    pdf = opened(path)
    missed = ["files that are attached to it"] if pdf.count_attachments() else []
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        missed.append("its XFA form; print it to a PDF first")
    print(json.dumps([pdf.get_metadata_value("Title"), missed]))
    bookmarks: dict[int | None, list[tuple[int, str]]] = {}
    for mark in pdf.get_toc():
        if (destination := mark.get_dest()) is not None:
            bookmarks.setdefault(destination.get_index(), []).append((mark.level + 1, mark.get_title()))
    for index in range(len(pdf)):
        if index and index % _PAGES_HELD == 0:
            pdf.close()
            pdf = opened(path)
        try:
            page = pdf[index]
            lines, notes = list(_lines(page)), list(dict.fromkeys(_annotations(page)))
            cause = _why_unread(page, sum(len(line[0]) for line in lines))
            page.close()
        except pypdfium2.PdfiumError:
            lines, notes, cause = [], [], "broken"
        # Any number of pages can share one text.
        count_copy(sum(len(line[0]) for line in lines) + sum(map(len, notes)))
        print(json.dumps([lines, notes, bookmarks.get(index, []), cause]))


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


def _why_unread(page: Any, letters: int) -> str:
    """A scan may have a few words of text, such as a stamp."""
    if letters > _STAMP:
        return ""
    objects, (width, height) = list(page.get_objects()), page.get_size()
    for image in (each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE):
        left, bottom, right, top = image.get_bounds()
        if not letters or (right - left) * (top - bottom) > 0.7 * width * height:
            return "only images, as in a scan; run OCR on it first"
    strokes = sum(raw.FPDFPath_CountSegments(each) for each in objects if each.type == raw.FPDF_PAGEOBJ_PATH)
    return "only drawings; if they show text, run OCR on it first" if not letters and strokes > 100 else ""


def _with_raised_marks(words: Any, line: str, start: int) -> str:
    """A footnote's number or an exponent would otherwise become more digits of the figure before it."""

    def size(at: int) -> float:
        return float(
            raw.FPDFText_GetFontSize(words, raw.FPDFText_GetCharIndexFromTextIndex(words, start + at))
        )

    def parted(figure: re.Match[str]) -> str:
        first, last = figure.start(), figure.end() - 1
        if size(last) < (small := 0.85 * size(first)):
            at = next(at for at in range(first, last + 1) if size(at) < small)
            return f"{line[first:at]}^{line[at : last + 1]}"
        return figure[0]

    return _FIGURE.sub(parted, line)


def _lines(page: Any) -> Iterator[tuple[str, float, float, bool]]:
    """Each line, its height on the page from 0 to 1, the size of its type, and whether that is bold."""
    words = page.get_textpage()
    _, bottom, _, top = page.get_bbox()
    text, font, matrix = words.get_text_range(), ctypes.create_string_buffer(200), raw.FS_MATRIX()
    extra_units = 0
    for line in _LINE.finditer(text):
        # PDFium counts in UTF-16.
        start, shown = line.start() + extra_units, line[0].strip()
        extra_units += len(line[0].encode("utf-16-le", "surrogatepass")) // 2 - len(line[0])
        if not shown:
            continue
        start += line[0].index(shown)
        sizes, bold = [], True
        for at in (start + len(shown) - 1, start):
            letter = raw.FPDFText_GetCharIndexFromTextIndex(words, at)
            raw.FPDFText_GetMatrix(words, letter, matrix)
            sizes.append(raw.FPDFText_GetFontSize(words, letter) * abs(complex(matrix.c, matrix.d)))
            font.value = b""
            raw.FPDFText_GetFontInfo(words, letter, font, len(font), None)
            bold = bold and _BOLD.search(font.value) is not None
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(words, letter, x, y)
        shown = _with_raised_marks(words, shown, start)
        yield shown, round((y.value - bottom) / (top - bottom or 1), 3), round(min(sizes), 1), bold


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


def limit_memory(most_mb: int) -> None:
    with suppress(ValueError):  # a lower limit is already set
        resource.setrlimit(resource.RLIMIT_DATA, (most_mb * 10**6,) * 2)


if __name__ == "__main__":
    limit_memory(int(sys.argv[2]))
    with allowance_for(Path(sys.argv[1]).stat().st_size) as allowance:
        # The signal ends this process even in the middle of a call to PDFium.
        signal.setitimer(signal.ITIMER_PROF, allowance.seconds)
        try:
            _print_pages(sys.argv[1])
        except PastLimit as cause:
            sys.exit(str(cause))
