"""The process that draws one page of a PDF, with some of its text marked. It prints JSON and then a PNG."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from PIL import Image, ImageChops, ImageDraw
from pypdfium2 import raw

from grepseek.corpus.documents.readers.apart import limit_memory
from grepseek.corpus.documents.readers.pdf.pages import opened
from grepseek.text import UNSPACED

_WIDTH, _TALLEST = 1400, 4000
_MARKER = (255, 233, 140)
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_FEWEST_WORDS = 3
"""A shorter run of the passage's words may be anywhere on the page."""


def _print_picture(path: str, number: int, marked: str, before: str) -> None:
    pdf = opened(path)
    if number > len(pdf):
        sys.exit(f"it has only {len(pdf)} pages")
    page = pdf[number - 1]
    width, height = page.get_size()
    bitmap = page.render(scale=min(_WIDTH / width, _TALLEST / height))
    picture, to_pixels = bitmap.to_pil().convert("RGB"), bitmap.get_posconv(page).to_bitmap
    marks, tops = Image.new("RGB", picture.size, "white"), []
    for left, bottom, right, top in _boxes(page.get_textpage(), marked, before):
        across, down = map(sorted, zip(to_pixels(left, bottom), to_pixels(right, top), strict=True))
        ImageDraw.Draw(marks).rectangle((across[0] - 4, down[0] - 4, across[1] + 4, down[1] + 4), _MARKER)
        tops.append(down[0] / picture.height)
    print(json.dumps([len(pdf), min(tops, default=0)]), flush=True)
    ImageChops.multiply(picture, marks).save(sys.stdout.buffer, "PNG", compress_level=1)


def _boxes(words: Any, marked: str, before: str) -> Iterator[tuple[float, float, float, float]]:
    """A passage's text has been tidied, so it is sought as runs of words. It may be on the page twice."""
    codes = (raw.FPDFText_GetUnicode(words, at) for at in range(words.count_chars()))
    found = list(_WORD.finditer("".join(chr(min(code, sys.maxunicode)) for code in codes)))
    on_page = [_plain(word[0]) for word in found]
    above, wanted = (list(map(_plain, _WORD.findall(text))) for text in (before, marked))
    for first, at, count in SequenceMatcher(
        None, on_page, above + wanted, autojunk=False
    ).get_matching_blocks():
        early = max(0, len(above) - at)
        if count > early and count >= min(_FEWEST_WORDS, len(wanted)):
            start, end = found[first + early].start(), found[first + count - 1].end()
            yield from map(words.get_rect, range(words.count_rects(start, end - start)))


def _plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


if __name__ == "__main__":
    file, page_number = sys.argv[1:]
    limit_memory()
    _print_picture(file, int(page_number), *json.load(sys.stdin))
