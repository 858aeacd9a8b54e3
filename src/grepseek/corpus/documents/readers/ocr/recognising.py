"""The process that runs Tesseract on some pages of a PDF or a picture. It prints each as a line of JSON."""

import os

# One of these runs on each core.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_THREAD_LIMIT"] = "1"

import json
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np
import tesserocr
from PIL import Image, ImageOps

from grepseek.corpus.documents.readers.apart import limit_memory
from grepseek.corpus.documents.readers.ocr.frames import grey_frame
from grepseek.corpus.documents.readers.ocr.ink import angle_of_lines, dark_on_white, print_in
from grepseek.corpus.documents.readers.pdf.page import DOUBTFUL, PdfLine, Piece, Seen, in_pieces

_DOTS_A_POINT, _SHORTEST_SIDE, _LONGEST_SIDE = 3, 2000, 3600
"""A page's longer side is brought between these two, in pixels."""
_SURE, _LEGIBLE, _NOISE = 80, 60, 35
"""Tesseract's confidence, of 100: in a way up, in a page, and in a line."""
_SAMPLE_SHARE, _LETTERS_TO_TELL = 24, 12
_MARKS_OF_A_VIEW = 5000
"""Railings or twigs may have so many that look like print."""
_ENGLISH = Path(__file__).with_name("eng.traineddata")
_WORD, _LINE = tesserocr.RIL.WORD, tesserocr.RIL.TEXTLINE
_SIZE_OF_A_ROW = 1.1
"""The size of type, for the height from its lowest stroke to its highest."""
_MOST_READ_AGAIN = 30
_MODES_ALONE = (tesserocr.PSM.SINGLE_LINE, 0.5), (tesserocr.PSM.RAW_LINE, 0.25)
"""Each with its margin, as a share of the height of the type."""
_LEADER = re.compile(r"\.{3}|[.ceos]{12}")
"""A row of dots, which is often read as letters."""
_DOLLAR = re.compile(r"^(?:§\$|\$[§$S])$")


class _Word(NamedTuple):
    """Its place is in pixels."""

    text: str
    left: int
    right: int
    base: int
    top: int
    bottom: int
    size: float
    confidence: float


def _pages(path: Path, kind: str, numbers: list[int]) -> Iterator[Image.Image]:
    if kind != "pdf":
        for number in numbers:
            picture = grey_frame(path, number, _LONGEST_SIDE)
            # The letters of a screenshot are too small as they are.
            scale = min(4, max(1, round(1.1 * _SHORTEST_SIDE / max(picture.size))))
            yield picture.resize((scale * picture.width, scale * picture.height))
        return
    from grepseek.corpus.documents.readers.pdf.pages import opened

    pdf = opened(str(path))
    for number in numbers:
        page = pdf[number - 1]
        longest = max(page.get_size())
        scale = min(max(_DOTS_A_POINT, _SHORTEST_SIDE / longest), _LONGEST_SIDE / longest)
        yield page.render(scale=scale, grayscale=True, draw_annots=False, may_draw_forms=False).to_pil()


def _recognised(engine: Any, picture: Image.Image, is_photo: bool) -> Seen:
    page, marks = dark_on_white(picture), print_in(picture)
    has_print = bool(marks.sum() > (_MARKS_OF_A_VIEW if is_photo else 0))
    # A page of one or two words has too few marks to tell by.
    if not marks.any():
        marks = np.asarray(page.reduce(3)) < 128
        if not 0 < marks.mean() < 0.02:
            return Seen([], True)
    angle = angle_of_lines(marks)
    if skew := (angle + 45) % 90 - 45:
        page = page.rotate(skew, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    doubtful = []
    for turned in _ways_up(engine, page, round(angle - skew)):
        lines = _read(engine, turned, tesserocr.PSM.AUTO)
        has_print |= sum(sum(len(word.text) > 3 for word in line) > 2 for line in lines) > 1
        if _confidence(chain(*lines)) >= (_LEGIBLE if has_print else _SURE):
            break
        doubtful += _as_lines(lines, turned.height)
    else:
        return Seen(doubtful, False) if has_print else Seen([], True)
    lines = [
        line
        for line in lines
        if _confidence(line) >= (_NOISE if len(line) > 1 else _LEGIBLE) or _is_a_figure(line)
    ]
    _check_figures(engine, turned, lines)
    return Seen(_as_lines(lines, turned.height), True)


def _ways_up(engine: Any, page: Image.Image, likeliest: int) -> list[Image.Image]:
    """The one that is right, or else the best two. Only reading a little tells which they are."""
    tried = []
    for more in (0, 180, 90, 270):
        turned = page.rotate(likeliest + more, expand=True)
        words = [*chain(*_read(engine, _sample(turned), tesserocr.PSM.SINGLE_BLOCK))]
        sure_letters = sum(
            len(word.text) for word in words if word.confidence >= _SURE and len(word.text) > 2
        )
        if sure_letters >= _LETTERS_TO_TELL and _confidence(words) >= _SURE:
            return [turned]
        tried.append((sure_letters, -more, turned))
    return [turned for *_, turned in sorted(tried, reverse=True)[:2]]


def _sample(page: Image.Image) -> Image.Image:
    """The start of the strip that has the most print. It is widened so as to cut through no line."""
    marks, height = print_in(page), max(page.size) // _SAMPLE_SHARE
    if not marks.any():
        return page
    scale = max(page.size) / max(marks.shape)
    top = int(np.convolve(marks.sum(axis=1), np.ones(int(height / scale) or 1), "valid").argmax())
    left = int(marks[top : top + int(height / scale)].any(axis=0).argmax())
    x, y = max(0, int(left * scale) - height), max(0, int(top * scale) - height // 2)
    strip = page.crop((x, y, min(page.width, x + 8 * height), min(page.height, y + 2 * height)))
    ink = (np.asarray(strip) < 128).sum(axis=1)
    above, below = ink[: height // 2 + 1], ink[-height // 2 :]
    first, last = len(above) - 1 - int(above[::-1].argmin()), len(ink) - len(below) + int(below.argmin())
    return ImageOps.expand(strip.crop((0, first, strip.width, max(last, first + 1))), 10, 255)


def _read(engine: Any, page: Image.Image, mode: int) -> list[list[_Word]]:
    engine.SetPageSegMode(mode)
    # It reads a doubtful line again as white on black, which is time lost on a sample that is upside down.
    engine.SetVariable("tessedit_do_invert", str(int(mode == tesserocr.PSM.AUTO)))
    engine.SetImageBytes(page.tobytes(), page.width, page.height, 1, page.width)
    engine.SetSourceResolution(72 * _DOTS_A_POINT)
    lines: list[list[_Word]] = [[]]
    for word in tesserocr.iterate_level(engine.GetIterator(), _WORD) if engine.GetUTF8Text().strip() else ():
        if word.IsAtBeginningOf(_LINE):
            lines.append([])
        # The upright rules of a table are read as bars.
        if not word.Empty(_WORD) and (text := word.GetUTF8Text(_WORD).strip(" |")):
            left, top, right, bottom = word.BoundingBox(_WORD)
            base, size = (word.Baseline(_WORD) or [(0, bottom)])[0][1], word.RowAttributes()["row_height"]
            confidence = word.Confidence(_WORD)
            if confidence < _NOISE and (leader := _LEADER.search(text)):
                right = left + min(right - left, int(leader.start() * size / 2))
                text, confidence = text[: leader.start()], _LEGIBLE
            if text:
                lines[-1].append(
                    _Word(_DOLLAR.sub("$", text), left, right, base, top, bottom, size, confidence)
                )
    return list(filter(None, lines))


def _confidence(words: Iterable[_Word]) -> float:
    """The mean for a letter."""
    return fmean([word.confidence for word in words for _ in word.text] or [0])


def _is_a_figure(line: list[_Word]) -> bool:
    return len(line) == 1 and any(map(str.isdigit, line[0].text))


def _check_figures(engine: Any, page: Image.Image, lines: list[list[_Word]]) -> None:
    """No spelling helps with a figure, so a doubtful one is read again alone, and marked if it stays so."""
    tries = 0
    for line in lines:
        for at, word in enumerate(line):
            is_cell = at > 0 and word.left - line[at - 1].right > 2 * word.size and len(word.text) < 6
            may_be_figure = any(map(str.isalnum if is_cell else str.isdigit, word.text))
            if word.confidence >= _SURE or not may_be_figure:
                continue
            tries += 1
            line[at] = _read_again(engine, page, word, _MODES_ALONE if tries <= _MOST_READ_AGAIN else ())


def _read_again(engine: Any, page: Image.Image, word: _Word, modes: Iterable[tuple[int, float]]) -> _Word:
    alone = page.crop((word.left - 2, word.top - 2, word.right + 2, word.bottom + 2))
    best = word
    for mode, margin in modes:
        found = [*chain(*_read(engine, ImageOps.expand(alone, int(margin * word.size), 255), mode))]
        if len(found) == 1:
            best = max(best, found[0], key=lambda each: each.confidence)
            if best.confidence >= (_LEGIBLE if found[0].text == word.text else _SURE):
                return word._replace(text=best.text)
    return word._replace(text=best.text + DOUBTFUL)


def _as_lines(lines: list[list[_Word]], height: int) -> list[PdfLine]:
    """The measure of a line's type is rough, and one that seemed large would pass for a heading."""
    usual, found = median([line[0].size for line in lines] or [0]), []
    for line in lines:
        size = _SIZE_OF_A_ROW * (line[0].size if line[0].size > 1.4 * usual else usual) / _DOTS_A_POINT
        pieces = in_pieces(
            Piece(text, left / _DOTS_A_POINT, right / _DOTS_A_POINT, base / _DOTS_A_POINT, size, False)
            for text, left, right, base, *_ in line
        )
        found.append(
            PdfLine(" ".join(each.text for each in pieces), 1 - line[0].base / height, size, False, pieces)
        )
    return found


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
    except Exception as cause:
        # At an ordinary exit, pypdfium2 would have the last word.
        print(str(cause) or type(cause).__name__, file=sys.stderr, flush=True)
        os._exit(1)
