"""The lines of a page's own text and the rules that are drawn among them, from PDFium."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, repeat
from math import hypot
from operator import sub
from typing import Any

from pypdfium2 import raw

from grepseek.corpus.documents.readers.pdf.page import (
    NARROWEST_GAP,
    NOTE_MARK,
    PdfLine,
    Piece,
    Rule,
    in_pieces,
)
from grepseek.corpus.documents.readers.pdf.words import BROKEN, joined_lines

_LINE = re.compile(r"[^\r\n]+")
# PDFium puts no line break after a hyphen. A row of dots only leads the eye.
_WORD = re.compile(rf"[^\s{BROKEN}]+{BROKEN}?")
_LEADER = re.compile(r"(?!(?<=\d)\.{4}\d)(?: ?[.·]){4,}|…{2,}")
_is_bold = lru_cache(maxsize=256)(re.compile(rb"bold|black|heavy|cmbx|sfbx|medi", re.IGNORECASE).search)
_FIGURE = re.compile(r"\d[\d.,]*\d")
_MARK_AT_THE_START = re.compile(r"\d\d? (?=[^\W\d])")
_SIDES = {1: (0, 2, 1), -1: (2, 0, -1), -1j: (3, 1, 1), 1j: (1, 3, -1)}
"""For each turn, where a letter begins and ends among its left, top, right and bottom, and their sign."""
_TYPED_RULE = re.compile(r"[-=_]{3}[-=_+ ]*")
_THICKEST_RULE, _MOST_OBJECTS = 3, 10_000
_FONT_ROOM = ctypes.c_ulong(200)


def _plain(function: Any, result: Any, *arguments: Any) -> Any:
    """Checking and wrapping its pointers would take most of the time of a call."""
    return ctypes.PYFUNCTYPE(result, *arguments)(ctypes.cast(function, ctypes.c_void_p).value or 0)


_get_box = _plain(raw.FPDFText_GetLooseCharBox, ctypes.c_int)
_letter_at = _plain(raw.FPDFText_GetCharIndexFromTextIndex, ctypes.c_int)
_get_matrix = _plain(raw.FPDFText_GetMatrix, ctypes.c_int)
_get_font = _plain(raw.FPDFText_GetFontInfo, ctypes.c_ulong)
_size_of = _plain(raw.FPDFText_GetFontSize, ctypes.c_double)
_get_origin = _plain(raw.FPDFText_GetCharOrigin, ctypes.c_int)
_object_at = _plain(raw.FPDFPage_GetObject, ctypes.c_void_p)
_kind_of = _plain(raw.FPDFPageObj_GetType, ctypes.c_int, ctypes.c_void_p)
_get_bounds = _plain(raw.FPDFPageObj_GetBounds, ctypes.c_int, ctypes.c_void_p)


class TextLayer:
    """Positions are as they would be with the page turned so that each line runs across it."""

    def __init__(self, page: Any) -> None:
        self._page, self._words = page, page.get_textpage()
        self._handle = self._words.raw
        self._font, self._matrix = ctypes.create_string_buffer(_FONT_ROOM.value), (ctypes.c_float * 6)()
        self._box = (ctypes.c_float * 4)()
        self._x, self._y = (ctypes.c_double * 1)(), (ctypes.c_double * 1)()
        self._turn: complex = 1
        self._letters_turned = Counter[complex]({1: 0})
        self._letters: list[int] | range = []
        """PDFium's number for each character of the text."""

    def lines(self) -> list[PdfLine]:
        lines: list[PdfLine] = []
        for line in self._as_pdfium_has_them():
            # On a page that is mostly columns, PDFium may take each letter of a title for a line.
            if lines and len(line.text) == 1 and _touch(last := lines[-1].pieces[-1], line.pieces[0]):
                whole = last._replace(text=last.text + line.text, right=line.pieces[0].right)
                lines[-1] = lines[-1]._replace(
                    text=lines[-1].text + line.text, pieces=[*lines[-1].pieces[:-1], whole]
                )
            else:
                lines.append(line)
        return lines

    def _as_pdfium_has_them(self) -> Iterator[PdfLine]:
        text = self._words.get_text_range().replace("\x02", BROKEN)
        self._letters = self._numbered(text)
        _, bottom, _, top = self._page.get_bbox()
        for line in _LINE.finditer(text):
            if (shown := line[0].strip()) and not _TYPED_RULE.fullmatch(shown):
                start = line.start() + line[0].index(shown)
                last_size, is_last_bold = self._type_at(start + len(shown) - 1)
                size, is_bold = self._type_at(first := start + _length_of_mark(shown))
                self._turn = _quarter_turn(*self._matrix[:2])
                self._letters_turned[self._turn] += len(shown)
                origin = self._origin(first)
                whole = Piece(shown, 0, 0, -(origin * self._turn).imag, size, is_bold and is_last_bold)
                height = round((origin.imag - bottom) / (top - bottom or 1), 3)
                if pieces := self._pieces(whole, start):
                    shown = joined_lines([piece.text for piece in pieces])
                    yield PdfLine(shown, height, min(size, last_size), whole.bold, pieces)

    def rules(self) -> list[Rule]:
        """As most of the `lines` run."""
        [(turn, _)] = self._letters_turned.most_common(1)
        page, bounds, boxes = self._page.raw, self._box, set()
        sides = [ctypes.byref(bounds, at * ctypes.sizeof(ctypes.c_float)) for at in range(4)]
        objects = list(
            map(_object_at, repeat(page), range(min(raw.FPDFPage_CountObjects(page), _MOST_OBJECTS)))
        )
        for path in compress(objects, map(raw.FPDF_PAGEOBJ_PATH.__eq__, map(_kind_of, objects))):
            _get_bounds(path, *sides)
            left, bottom, right, top = bounds[:]
            if (top - bottom < _THICKEST_RULE) != (right - left < _THICKEST_RULE):
                boxes.add((complex(left, bottom) * turn, complex(right, top) * turn))
        return sorted(
            Rule(min(low.real, high.real), max(low.real, high.real), -low.imag)
            for low, high in boxes
            if abs(high.imag - low.imag) < _THICKEST_RULE
        )

    def _numbered(self, text: str) -> list[int] | range:
        """The text lacks control characters, and PDFium counts it in UTF-16."""
        if len(text) == self._words.count_chars():
            return range(len(text))
        letters, units = [], 0
        for character in text:
            letters.append(_letter_at(self._handle, units))
            units += 1 + (character > "\uffff")
        return letters

    def _pieces(self, line: Piece, start: int) -> list[Piece]:
        text = line.text
        if ".." in text or ". ." in text or "…" in text or "·" in text:
            text = _LEADER.sub(lambda found: " " * len(found[0]), text)
        spans = [word.span() for word in _WORD.finditer(text)]
        if not spans:
            return []
        lefts, rights = self._edges(start, spans)
        # Some scripts run to the left.
        gaps = list(map(max, map(sub, lefts[1:], rights), map(sub, lefts, rights[1:])))
        widest = NARROWEST_GAP * line.size
        if max(gaps, default=0) < widest:
            shown = " ".join(self._with_raised_marks(text, start).split())
            return [Piece(shown, min(lefts), max(rights), line.base, line.size, line.bold)]
        ends = [
            at
            for at, (first, end) in enumerate(spans[1:], 1)
            if gaps[at - 1] >= widest
            or text[spans[at - 1][1] - 1] in "0123456789%"
            or text[first] == "$"
            or (text[first].isdigit() and NOTE_MARK.fullmatch(text, first, end))
        ]
        words = []
        for first, end in zip([0, *ends], [*ends, len(spans)], strict=True):
            at, edges = start + spans[first][0], [*lefts[first:end], *rights[first:end]]
            shown = " ".join(self._with_raised_marks(text[spans[first][0] : spans[end - 1][1]], at).split())
            at += _length_of_mark(text[spans[first][0] : spans[end - 1][1]])
            base = -(self._origin(at) * self._turn).imag
            words.append(Piece(shown, min(edges), max(edges), base, *self._type_at(at)))
        return in_pieces(words)

    def _edges(self, start: int, spans: list[tuple[int, int]]) -> tuple[list[float], list[float]]:
        """Where each word begins and ends. This runs for every word of a document."""
        handle, box, letters = self._handle, self._box, self._letters
        begins, ends, sign = _SIDES[self._turn]
        lefts, rights = [], []
        for first, end in spans:
            _get_box(handle, letters[start + first], box)
            left, right = sign * box[begins], sign * box[ends]
            _get_box(handle, letters[start + end - 1], box)
            if (last := sign * box[ends]) < right:
                left, last = sign * box[begins], right
            lefts.append(left)
            rights.append(last)
        return lefts, rights

    def _type_at(self, at: int) -> tuple[float, bool]:
        """Its size, and whether it is bold."""
        handle, letter, matrix, font = self._handle, self._letters[at], self._matrix, self._font
        _get_matrix(handle, letter, matrix)
        font[0] = b"\0"
        _get_font(handle, letter, font, _FONT_ROOM, None)
        return round(_size_of(handle, letter) * hypot(matrix[2], matrix[3]), 1), bool(_is_bold(font.value))

    def _font_size(self, at: int) -> float:
        size: float = _size_of(self._handle, self._letters[at])
        return size

    def _origin(self, at: int) -> complex:
        _get_origin(self._handle, self._letters[at], self._x, self._y)
        return complex(self._x[0], self._y[0])

    def _with_raised_marks(self, text: str, start: int) -> str:
        """A footnote's number or an exponent would otherwise become more digits of the figure before it."""

        def parted(figure: re.Match[str]) -> str:
            first, last = figure.start(), figure.end() - 1
            if self._font_size(start + last) < (small := 0.85 * self._font_size(start + first)):
                at = next(at for at in range(first, last + 1) if self._font_size(start + at) < small)
                return f"{text[first:at]}^{text[at : last + 1]}"
            return figure[0]

        return _FIGURE.sub(parted, text)


def _length_of_mark(text: str) -> int:
    """A footnote starts with its number, which is smaller and higher than its text."""
    return found.end() if (found := _MARK_AT_THE_START.match(text)) else 0


def _touch(first: Piece, second: Piece) -> bool:
    return abs(first.base - second.base) < 0.1 and abs(second.left - first.right) < 0.15 * first.size


def _quarter_turn(across: float, up: float) -> complex:
    """What to multiply a point by, so that text which runs this way runs to the right."""
    if abs(across) >= abs(up):
        return -1 if across < 0 else 1
    return -1j if up > 0 else 1j
