"""Draws figures at random from the tables of the annual reports, for someone to judge how each was read.

python -m benchmarks.reading.figures ../shared OUT [SEED [COUNT]]

OUT gets a picture of each figure's page, with the figure in a red box, and `figures.md`, which has
that page's passages that hold the figure. A figure is any number that stands apart on its line,
whether or not the reader found a table there.
"""

import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import pypdfium2
from PIL import ImageDraw

from grepseek import open_corpus

NUMBER = re.compile(r"(?<![^\s($])(?!(?:19|20)\d\d\b)\d[\d,]*(?:\.\d+)?(?=[)%]*(?:\s|$))")
SCALE, GAP, SMALLEST_TYPE = 1.6, 8, 4


def figures_in(page: pypdfium2.PdfPage) -> Iterator[tuple[str, tuple[float, float, float, float]]]:
    layer = page.get_textpage()
    text = layer.get_text_range()
    for found in NUMBER.finditer(text):
        line_start = text.rfind("\n", 0, found.start()) + 1
        before = text[line_start : found.start()].rstrip(" $(.")
        left, bottom, _, top = layer.get_charbox(found.start())
        if (
            before
            and top - bottom > SMALLEST_TYPE
            and left - layer.get_charbox(line_start + len(before) - 1)[2] > GAP
        ):
            yield found[0], (left, bottom, layer.get_charbox(found.end() - 1)[2], top)


def main(shared: str, out: str, seed: str = "0", count: str = "100") -> None:
    folder, report = Path(shared, "data/annual-reports"), []
    reports = {path.name: pypdfium2.PdfDocument(path) for path in sorted(folder.glob("*.pdf"))}
    figures = [
        (name, number, *figure)
        for name, pdf in reports.items()
        for number, page in enumerate(pdf, 1)
        for figure in figures_in(page)
    ]
    Path(out).mkdir(parents=True, exist_ok=True)
    with open_corpus(folder) as corpus:
        for at, (name, number, figure, box) in enumerate(
            random.Random(int(seed)).sample(figures, int(count)), 1
        ):
            page = reports[name][number - 1]
            picture, (left, bottom, right, top) = page.render(scale=SCALE).to_pil(), box
            down = page.get_height()
            corners = [SCALE * each for each in (left - 3, down - top - 3, right + 3, down - bottom + 3)]
            ImageDraw.Draw(picture).rectangle(corners, outline="red", width=3)
            picture.crop((0, 0, picture.width, corners[3] + 60)).save(Path(out, f"{at}.png"))
            holds = re.compile(rf"(?<![\d,.]){re.escape(figure)}(?![.,]?\d)").search
            texts = [each.text for each in corpus.passages(name) if each.page == number and holds(each.text)]
            report += [f"## {at}. {figure} on page {number} of {name}", "\n---\n".join(texts), ""]
    Path(out, "figures.md").write_text("\n".join(report))
    print(f"{count} of {len(figures):,} figures")


if __name__ == "__main__":
    main(*sys.argv[1:])
