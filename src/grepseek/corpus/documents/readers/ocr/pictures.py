"""Photos, screenshots and scans that were saved as pictures."""

from collections.abc import Iterator

from PIL import UnidentifiedImageError

from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.ocr.frames import grey_frame, opened_picture
from grepseek.corpus.documents.readers.ocr.scans import WAITING, causes_by_page, recognised
from grepseek.corpus.documents.readers.pdf.page import PdfPage
from grepseek.search import Why

_LEAST_SIDE, _LEAST_AREA = 320, 32_000
"""In pixels. Anything less is an icon or a logo."""
_FEWEST_WORDS = 3


def read_picture(document: Document) -> Iterator[Block]:
    count = _pages_in(document)
    if count and document.scans.cache is None:
        document.scans.count += count
        raise Unreadable(WAITING)
    if not count or (count == 1 and not _may_show_print(document)):
        raise Unreadable(Why.NoText)
    from grepseek.corpus.documents.readers.pdf.layout import PdfLayout

    seen, causes = recognised(document, "picture", list(range(1, count + 1)))
    pages = [
        PdfPage(number, lines, is_recognised=True)
        for number, (lines, is_legible) in seen.items()
        if lines and is_legible
    ]
    if not causes and sum(len(line.text.split()) for page in pages for line in page.lines) < _FEWEST_WORDS:
        raise Unreadable(Why.NoText)
    yield from PdfLayout(pages).blocks(pages)
    document.problem = causes_by_page(causes)


def _pages_in(document: Document) -> int:
    try:
        with opened_picture(document.path) as picture:
            if max(picture.size) < _LEAST_SIDE or picture.width * picture.height < _LEAST_AREA:
                return 0
            return getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
    except UnidentifiedImageError:
        return 0


def _may_show_print(document: Document) -> bool:
    from grepseek.corpus.documents.readers.ocr.ink import SMALL, print_in

    return bool(print_in(grey_frame(document.path, 1, SMALL)).any())
