"""PDF. Each is read in a process of its own, so that a crash or a hang costs only that file."""

import json
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from grepseek.base import GrepSeekError, janitor
from grepseek.corpus.documents.document import Block, Document, Unreadable, some_of
from grepseek.corpus.documents.readers.allowance import Allowance, spend
from grepseek.corpus.documents.readers.pdf.layout import PdfLayout, PdfLine, PdfPage

MOST_SECONDS = 300
MOST_MEMORY_MB = 2000
_SECONDS_TO_DRAW = 30

# What glyphs come out as when their font does not say which characters they are.
_UNMAPPED = re.compile(r"[\x00\x01\x03-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")


def read_pdf(document: Document) -> Iterator[Block]:
    with tempfile.TemporaryFile() as printed:
        _run_apart("pages", document.path, printed, MOST_SECONDS)
        printed.seek(0)
        title, missed = json.loads(printed.readline())
        document.title = title if re.search(r"[^\W\d]", title) else ""
        lost: dict[str, list[int]] = {}
        layout = PdfLayout(_pages(printed, lost))
        yield from layout.blocks(_pages(printed, {}))
    if not (layout.has_text or lost or missed):
        raise Unreadable("it has no text; if it shows some, run OCR on it first")
    pages = [f"{some_of(numbers, 'page')}: {cause}" for cause, numbers in lost.items()]
    document.problem = "; ".join([*pages, *missed])


class Picture(NamedTuple):
    png: bytes
    pages: int
    top_of_mark: float
    """As a share of its height."""


def picture_of_page(path: Path, page: int, marked: str = "", before: str = "") -> Picture:
    """`marked` is a passage of that page, which is highlighted, and `before` is the text above it."""
    with tempfile.TemporaryFile() as printed:
        try:
            _run_apart(
                "picture", path, printed, _SECONDS_TO_DRAW, str(page), stdin=json.dumps([marked, before])
            )
        except Unreadable as cause:
            raise GrepSeekError(f"cannot draw page {page} of {path.name}: {cause}") from None
        printed.seek(0)
        pages, top_of_mark = json.loads(printed.readline())
        return Picture(printed.read(), pages, top_of_mark)


def _run_apart(
    module: str, path: Path, printed: IO[bytes], seconds: int, *more: str, stdin: str = ""
) -> None:
    # -P: a module in the current folder, which may be the user's documents, must not be imported.
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", str(path), str(MOST_MEMORY_MB), *more]
    try:
        child = subprocess.run(
            command,
            input=stdin.encode(errors="replace"),
            stdout=printed,
            stderr=subprocess.PIPE,
            timeout=seconds,
            process_group=janitor().group,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(f"reading it took more than the limit of {seconds} seconds") from None
    if child.returncode == -signal.SIGPROF:
        raise Allowance(path.stat().st_size).out_of_time()
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        crashed = f"it crashed the PDF reader, or needs more than the limit of {MOST_MEMORY_MB} MB of memory"
        raise Unreadable(said if child.returncode > 0 and said and said != "MemoryError" else crashed)


def _pages(printed: IO[bytes], lost: dict[str, list[int]]) -> Iterator[PdfPage]:
    printed.seek(0)
    printed.readline()
    for number, record in enumerate(printed, 1):
        lines, notes, bookmarks, cause = json.loads(record)
        spend(len(lines))
        text = "".join([line[0] for line in lines])
        if len(_UNMAPPED.findall(text)) > len(text) / 5:
            lines, cause = [], "fonts that do not map to characters; run OCR on it first"
        if cause:
            lost.setdefault(cause, []).append(number)
        yield PdfPage(number, [PdfLine(*line) for line in lines], notes, bookmarks)
