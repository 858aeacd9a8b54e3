"""How many words OCR recovers from pages that are drawn, skewed and turned, and at what cost.

python -m benchmarks.reading.ocr ../shared [SEED]
"""

import io
import random
import re
import resource
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pypdfium2
from PIL import Image, ImageFilter

from grepseek import open_corpus

PAGES, DOTS_AN_INCH = 10, 200


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+(?:[.,]\d+)*", text.lower()))


def scan_of(page: pypdfium2.PdfPage, degrees: float) -> bytes:
    """A PDF of one blurred JPEG."""
    picture = page.render(scale=DOTS_AN_INCH / 72, grayscale=True).to_pil()
    picture = picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    saved = io.BytesIO()
    picture.filter(ImageFilter.GaussianBlur(0.5)).save(saved, "PDF", resolution=DOTS_AN_INCH, quality=60)
    return saved.getvalue()


def processor_seconds() -> float:
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in used)


def main(shared: str, seed: str = "0") -> None:
    rng = random.Random(int(seed))
    reports = [pypdfium2.PdfDocument(path) for path in sorted(Path(shared).glob("data/annual-reports/*.pdf"))]
    found = total = seconds = 0.0
    for at in range(PAGES):
        report = reports[at % len(reports)]
        number, degrees = rng.randrange(len(report)), 90 * (at % 4) + rng.uniform(-4, 4)
        wanted = words(report[number].get_textpage().get_text_range().replace("\ufffe", "-"))
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "scan.pdf").write_bytes(scan_of(report[number], degrees))
            before = processor_seconds()
            with open_corpus(folder) as corpus:
                read = words(corpus.run("cat scan.pdf").stdout.decode())
            took = processor_seconds() - before
        right = (wanted & read).total()
        print(
            f"page {number + 1:3} at {degrees:6.1f} degrees: {right} of {wanted.total()} words, {took:.1f} s"
        )
        found, total, seconds = found + right, total + wanted.total(), seconds + took
    print(f"{found / total:.1%} of the words, at {seconds / PAGES:.2f} s of a processor for each page")


if __name__ == "__main__":
    main(*sys.argv[1:])
