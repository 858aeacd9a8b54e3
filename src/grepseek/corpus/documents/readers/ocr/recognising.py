"""The process that runs Tesseract on some pages of a PDF or a picture. It prints each as a line of JSON."""

import os

# One of these runs on each core.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_THREAD_LIMIT"] = "1"

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import tesserocr
from PIL import Image

from grepseek.corpus.documents.document import Unreadable
from grepseek.corpus.documents.readers.apart import limit_memory
from grepseek.corpus.documents.readers.ocr.frames import grey_frame
from grepseek.corpus.documents.readers.ocr.ink import angle_of_lines, dark_on_white, print_in
from grepseek.corpus.documents.readers.pdf.page import PdfLine, Piece, in_pieces

_DOTS_A_POINT, _LONGEST_SIDE = 3, 3600
_SURE, _LEGIBLE, _NOISE = 80, 60, 35
"""Tesseract's confidence, of 100: in a way up, in a page, and in a line."""
_SAMPLE_SHARE = 18
_MARKS_OF_A_VIEW = 5000
"""Railings or twigs may have so many that look like print."""
_ENGLISH = Path(__file__).with_name("eng.traineddata")
_WORD, _LINE = tesserocr.RIL.WORD, tesserocr.RIL.TEXTLINE


def _pages(path: Path, kind: str, numbers: list[int]) -> Iterator[Image.Image]:
    if kind != "pdf":
        for number in numbers:
            picture = grey_frame(path, number, _LONGEST_SIDE)
            # The letters of a screenshot are too small as they are.
            yield (
                picture.resize((2 * picture.width, 2 * picture.height))
                if max(picture.size) < 1500
                else picture
            )
        return
    from grepseek.corpus.documents.readers.pdf.pages import opened

    pdf = opened(str(path))
    for number in numbers:
        page = pdf[number - 1]
        longest = max(page.get_size())
        scale = min(max(_DOTS_A_POINT, 2000 / longest), _LONGEST_SIDE / longest)
        yield page.render(scale=scale, grayscale=True, draw_annots=False, may_draw_forms=False).to_pil()


def _recognised(engine: Any, picture: Image.Image, is_photo: bool) -> tuple[list[PdfLine], bool]:
    """Its lines, and whether it shows print that could not be read."""
    marks = print_in(picture)
    page = dark_on_white(picture.convert("L"))
    # A page of one or two words has too few marks to tell by.
    if not marks.any():
        lines, confidence = _read(engine, page, tesserocr.PSM.AUTO)
        return lines if confidence >= _SURE else [], False
    angle = angle_of_lines(marks)
    if skew := (angle + 45) % 90 - 45:
        page = page.rotate(skew, Image.Resampling.BILINEAR, expand=True, fillcolor=255)
    lines, confidence = _read(engine, _upright(engine, page, round(angle - skew)), tesserocr.PSM.AUTO)
    return (
        (lines, False)
        if confidence >= _LEGIBLE
        else ([], not is_photo or bool(marks.sum() > _MARKS_OF_A_VIEW))
    )


def _upright(engine: Any, page: Image.Image, likeliest: int) -> Image.Image:
    """Only reading a little of it tells whether it is upside down."""
    tried = []
    for more in (0, 180, 90, 270):
        turned = page.rotate(likeliest + more, expand=True)
        tried.append((_read(engine, _sample(turned), tesserocr.PSM.SINGLE_BLOCK)[1], -more, turned))
        if tried[-1][0] >= _SURE:
            break
    return max(tried)[2]


def _sample(page: Image.Image) -> Image.Image:
    """The start of the strip that has the most print."""
    marks, height = print_in(page), max(page.size) // _SAMPLE_SHARE
    if not marks.any():
        return page
    scale = max(page.size) / max(marks.shape)
    top = int(np.convolve(marks.sum(axis=1), np.ones(int(height / scale) or 1), "valid").argmax())
    left = int(marks[top : top + int(height / scale)].any(axis=0).argmax())
    x, y = max(0, int(left * scale) - height // 2), int(top * scale)
    return page.crop((x, y, min(page.width, x + 7 * height), min(page.height, y + height)))


def _read(engine: Any, page: Image.Image, mode: int) -> tuple[list[PdfLine], float]:
    """With the mean confidence in a letter."""
    engine.SetPageSegMode(mode)
    # It reads a doubtful line again as white on black, which is time lost on a sample that is upside down.
    engine.SetVariable("tessedit_do_invert", str(int(mode == tesserocr.PSM.AUTO)))
    engine.SetImageBytes(page.tobytes(), page.width, page.height, 1, page.width)
    engine.SetSourceResolution(72 * _DOTS_A_POINT)
    engine.Recognize()
    lines, confidences = [], []
    for words in _lines_of_words(engine):
        own = [confidence for word, confidence in words for _ in word.text]
        confidences += own
        if fmean(own) >= (_NOISE if len(own) > 3 else _LEGIBLE):
            first, height = words[0][0], page.height / _DOTS_A_POINT
            text = " ".join(piece.text for piece in in_pieces(word for word, _ in words))
            lines.append(
                PdfLine(text, 1 - first.base / height, first.size, False, in_pieces(w for w, _ in words))
            )
    return _in_one_size(lines), fmean(confidences or [0])


def _lines_of_words(engine: Any) -> Iterator[list[tuple[Piece, float]]]:
    words: list[tuple[Piece, float]] = []
    for word in tesserocr.iterate_level(engine.GetIterator(), _WORD) if engine.GetUTF8Text().strip() else ():
        if word.IsAtBeginningOf(_LINE) and words:
            yield words
            words = []
        # The upright rules of a table are read as bars.
        if not word.Empty(_WORD) and (text := word.GetUTF8Text(_WORD).strip(" |")):
            left, _, right, bottom = word.BoundingBox(_WORD)
            base = (word.Baseline(_WORD) or [(0, bottom)])[0][1]
            size = 1.1 * word.RowAttributes()["row_height"]
            place = (round(each / _DOTS_A_POINT, 1) for each in (left, right, base, size))
            words.append((Piece(text, *place, False), word.Confidence(_WORD)))  # type: ignore[call-arg, arg-type]
    if words:
        yield words


def _in_one_size(lines: list[PdfLine]) -> list[PdfLine]:
    """The measure of a line's type is rough, and one that seemed large would pass for a heading."""
    usual = median([line.size for line in lines] or [0])
    return [
        line
        if line.size > 1.4 * usual
        else line._replace(size=usual, pieces=[piece._replace(size=usual) for piece in line.pieces])
        for line in lines
    ]


def _print_pages(path: Path, kind: str, numbers: list[int], languages: list[str]) -> None:
    # Tesseract takes all its languages from one folder.
    with tempfile.TemporaryDirectory() as folder:
        models = {file.stem: file for file in [_ENGLISH, *map(Path, languages)]}
        for file in models.values():
            Path(folder, file.name).symlink_to(file)
        names = "+".join(reversed(models))
        engine = tesserocr.PyTessBaseAPI(folder, names, oem=tesserocr.OEM.LSTM_ONLY)
    if missing := set(names.split("+")) - set(engine.GetLoadedLanguages()):
        sys.exit(f"OCR cannot use {min(missing)}.traineddata, which is broken or has no LSTM model")
    for picture in _pages(path, kind, numbers):
        print(json.dumps(_recognised(engine, picture, kind != "pdf")))


if __name__ == "__main__":
    limit_memory()
    os.nice(5)
    try:
        _print_pages(Path(sys.argv[1]), *json.load(sys.stdin))
    except Unreadable as cause:
        sys.exit(str(cause))
