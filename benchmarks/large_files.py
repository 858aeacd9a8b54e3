"""The memory and time that it takes to build a corpus from one 40 MB file of each kind, all of it text."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import psutil

SIZE = 40 * 10**6
CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices("etaoinshrdlucm", k=CHANCE.randint(2, 9))) for _ in range(50_000)]
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
ODF = "urn:oasis:names:tc:opendocument:xmlns"


def words(number: int = 30) -> str:
    return " ".join(CHANCE.choices(WORDS, k=number))


def plain(path: Path, start: str, piece: Callable[[int], str], end: str = "") -> None:
    with path.open("wb") as file:
        size = file.write(start.encode())
        for number in count(1):
            if (size := size + file.write(piece(number).encode())) > SIZE:
                break
        file.write(end.encode())


def until_full(archive: zipfile.ZipFile) -> Iterator[int]:
    for number in count(1):
        if archive.fp.tell() > SIZE:
            return
        yield number


def one_part(archive: zipfile.ZipFile, name: str, start: str, piece: Callable[[int], str], end: str) -> None:
    with archive.open(name, "w") as part:
        part.write(start.encode())
        for number in until_full(archive):
            part.write(piece(number).encode())
        part.write(end.encode())


def links(kind: str, targets: list[str]) -> str:
    each = (
        f'<Relationship Id="r{at}" Type="{OFFICE}/{kind}" Target="{to}"/>' for at, to in enumerate(targets)
    )
    return f"<Relationships>{''.join(each)}</Relationships>"


def docx(archive: zipfile.ZipFile) -> None:
    paragraph = "<p><r><t>{}</t></r></p>"
    one_part(archive, "word/document.xml", "<body>", lambda _: paragraph.format(words()), "</body>")


def xlsx(archive: zipfile.ZipFile) -> None:
    archive.writestr(
        "xl/workbook.xml", f'<workbook xmlns:r="{OFFICE}"><sheet name="A" r:id="r0"/></workbook>'
    )
    archive.writestr("xl/_rels/workbook.xml.rels", links("worksheet", ["a.xml"]))
    row = '<row><c t="inlineStr"><is><t>{}</t></is></c><c><v>{}</v></c><c><v>{}</v></c></row>'
    one_part(archive, "xl/a.xml", "<sheet>", lambda n: row.format(words(8), n, CHANCE.random()), "</sheet>")


def odt(archive: zipfile.ZipFile) -> None:
    start = f'<o:document-content xmlns:o="{ODF}:office:1.0" xmlns="{ODF}:text:1.0"><o:body><o:text>'
    end = "</o:text></o:body></o:document-content>"
    one_part(archive, "content.xml", start, lambda _: f"<p>{words()}</p>", end)


def pptx(archive: zipfile.ZipFile) -> None:
    main = 'xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"'
    start = f'<sld {main} xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"><cSld><spTree>'
    shape = "<sp><txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></txBody></sp></spTree></cSld></sld>"
    names = []
    for number in until_full(archive):
        archive.writestr(f"ppt/{number}.xml", start + shape.format(words(2000)))
        names.append(f"{number}.xml")
    ids = "".join(f'<sldId r:id="r{at}"/>' for at in range(len(names)))
    archive.writestr("ppt/presentation.xml", f'<presentation xmlns:r="{OFFICE}">{ids}</presentation>')
    archive.writestr("ppt/_rels/presentation.xml.rels", links("slide", names))


def epub(archive: zipfile.ZipFile) -> None:
    archive.writestr("META-INF/container.xml", '<container><rootfile full-path="a.opf"/></container>')
    items = ""
    for number in until_full(archive):
        archive.writestr(f"{number}.html", "".join(f"<p>{words()}</p>" for _ in range(500)))
        items += f'<item id="c{number}" href="{number}.html"/><itemref idref="c{number}"/>'
    archive.writestr("a.opf", f"<package>{items}</package>")


def notes(archive: zipfile.ZipFile) -> None:
    for number in until_full(archive):
        archive.writestr(f"{number}.md", words(3000))


def packed(fill: Callable[[zipfile.ZipFile], None]) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            fill(archive)

    return write


def pdf(path: Path) -> None:
    """Copies of the pages of the annual reports."""
    import pypdfium2

    shared = Path(os.environ.get("GREPSEEK_SHARED", "../shared"))
    reports, whole = sorted(shared.glob("data/annual-reports/*.pdf")), pypdfium2.PdfDocument.new()
    while not path.exists() or path.stat().st_size < SIZE:
        for report in reports:
            whole.import_pages(pypdfium2.PdfDocument(report))
        whole.save(path)


def cell(_: int) -> str:
    return json.dumps({"cell_type": "code", "metadata": {}, "source": [words(6) + "\n"] * 4, "outputs": []})


WRITERS: dict[str, Callable[[Path], None]] = {
    "txt": lambda path: plain(path, "", lambda _: words(12) + "\n"),
    "py": lambda path: plain(path, "", lambda _: f"    x = f({words(3)})\n"),
    "md": lambda path: plain(
        path, "", lambda _: f"## {words(2)}\n\n*{words(3)}* {words()}\n\n- {words(4)}\n\n"
    ),
    "html": lambda path: plain(path, "<table>", lambda n: f"<tr><td>{n}</td><td>{words(3)}</td></tr>\n"),
    "csv": lambda path: plain(path, "id,name,price\n", lambda n: f"{n},{words(3)},{n % 97}.50\n"),
    "jsonl": lambda path: plain(path, "", lambda n: json.dumps({"id": n, "text": words(5)}) + "\n"),
    "rtf": lambda path: plain(path, r"{\rtf1 ", lambda _: rf"{{\b {words(3)}}} {words()}\par" + "\n", "}"),
    "eml": lambda path: plain(path, "Subject: Long\n\n", lambda _: words(12) + "\n"),
    "mbox": lambda path: plain(path, "", lambda _: f"From a\nSubject: {words(3)}\n\n{words(200)}\n\n"),
    "ipynb": lambda path: plain(path, '{"cells": [' + cell(0), lambda n: "," + cell(n), "]}"),
    "json": lambda path: plain(path, "[0", lambda _: "," + json.dumps({"text": f"ü {words()}"}), "]"),
    "xml": lambda path: plain(path, "<a>", lambda _: f"<b>&#252; {words()}</b>\n", "</a>"),
    "srt": lambda path: plain(path, "", lambda n: f"{n}\n00:00:01,000 --> 00:00:02,000\n{words(9)}\n\n"),
    "tex": lambda path: plain(path, "", lambda _: rf"\emph{{{words(3)}}} {words()}" + "\n\n"),
    "zip": packed(notes),
    **{fill.__name__: packed(fill) for fill in (docx, xlsx, odt, pptx, epub)},
    "pdf": pdf,
}


def measure(folder: Path) -> tuple[float, str]:
    """The most resident memory of the build and its children together, sampled every 20 ms."""
    command = [sys.executable, "-m", "grepseek", "corpus", "build", folder]
    environment = os.environ | {"GREPSEEK_CACHE": str(folder / ".cache")}
    with tempfile.TemporaryFile() as log:
        build, most = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=log), 0
        while build.poll() is None:
            try:
                most = max(most, sum(each.memory_info().rss for each in (build, *build.children())))
            except psutil.Error:
                continue
            time.sleep(0.02)
        log.seek(0)
        said = [line for line in log.read().decode().splitlines() if line.startswith("grepseek")]
    return most / 1e6, " ".join(said)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(WRITERS))
    for kind in parser.parse_args().kinds:
        with tempfile.TemporaryDirectory() as folder:
            WRITERS[kind](Path(folder, f"large.{kind}"))
            started = time.perf_counter()
            megabytes, said = measure(Path(folder))
            print(f"{kind}: {megabytes:.0f} MB, {time.perf_counter() - started:.0f} s. {said}", flush=True)


if __name__ == "__main__":
    main()
