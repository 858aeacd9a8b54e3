"""PDF. Each is read in a process of its own, and a long one in several."""

import json
import marshal
import re
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from grepseek.base import GrepSeekError, map_unordered
from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.allowance import spend
from grepseek.corpus.documents.readers.apart import run_apart
from grepseek.corpus.documents.readers.members import member_blocks
from grepseek.corpus.documents.readers.ocr.scans import causes_by_page, recognised
from grepseek.corpus.documents.readers.pdf.doubt import with_recognised
from grepseek.corpus.documents.readers.pdf.layout import PdfLayout
from grepseek.corpus.documents.readers.pdf.page import Fault, PdfLine, PdfPage, Rule, Seen
from grepseek.search import threads

_SECONDS_TO_DRAW = 30
_BYTES_A_PROCESS, _MOST_PROCESSES = 800_000, 4


def read_pdf(document: Document) -> Iterator[Block]:
    parts = min(1 + document.path.stat().st_size // _BYTES_A_PROCESS, threads(), _MOST_PROCESSES)
    with ExitStack() as stack:
        printed: list[IO[bytes]] = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(parts)]

        def read_part(part: int) -> None:
            run_apart("pdf.pages", document.path, printed[part], str(part), str(parts))

        deque(map_unordered(read_part, range(parts), parts), 0)
        printed[0].seek(0)
        title, missed, attached, *_ = marshal.load(printed[0])
        document.title = title if re.search(r"[^\W\d]", title) else ""
        faults = {number: fault for number, fault, _ in _records(printed)}
        scanned = [number for number, fault in faults.items() if fault not in (Fault.NONE, Fault.BROKEN)]
        seen, causes = recognised(document, "pdf", scanned)
        causes |= {number: "broken" for number, fault in faults.items() if fault == Fault.BROKEN}

        def noted(page: PdfPage) -> PdfPage:
            if faults[page.number] == Fault.GARBLED:
                cause = causes.pop(page.number, "OCR found none")
                causes.update(
                    {} if page.lines else {page.number: f"its fonts give the wrong letters; {cause}"}
                )
            return page

        layout = PdfLayout(map(noted, _pages(printed, seen)))
        yield from layout.blocks(_pages(printed, seen))
    if not (layout.has_text or causes or missed or attached):
        raise Unreadable("it has no text, and OCR found none" if scanned else "it has no text")
    document.problem = "; ".join(filter(None, [causes_by_page(causes), *missed]))
    if attached:
        yield from member_blocks(document, _attached(document))


def _attached(document: Document) -> Iterator[tuple[str, bytes]]:
    with tempfile.TemporaryFile() as printed:
        try:
            run_apart("pdf.attached", document.path, printed)
        except Unreadable as cause:
            document.problem = "; ".join(
                filter(None, [document.problem, f"files that are attached to it: {cause}"])
            )
            return
        printed.seek(0)
        for name, size in map(json.loads, iter(printed.readline, b"")):
            yield name, printed.read(size)


class Picture(NamedTuple):
    png: bytes
    pages: int
    top_of_mark: float
    """As a share of its height."""


def picture_of_page(path: Path, page: int, marked: str = "", before: str = "") -> Picture:
    """`marked` is a passage of that page, which is highlighted, and `before` is the text above it."""
    with tempfile.TemporaryFile() as printed:
        try:
            asked = json.dumps([marked, before])
            run_apart("pdf.picture", path, printed, str(page), stdin=asked, seconds=_SECONDS_TO_DRAW)
        except Unreadable as cause:
            raise GrepSeekError(f"cannot draw page {page} of {path.name}: {cause}") from None
        printed.seek(0)
        pages, top_of_mark = json.loads(printed.readline())
        return Picture(printed.read(), pages, top_of_mark)


def _records(printed: Sequence[IO[bytes]]) -> Iterator[tuple[int, Fault, bytes]]:
    for file in printed:
        file.seek(0)
        for index in range(*marshal.load(file)[-2:]):
            yield index + 1, Fault(marshal.load(file)), marshal.load(file)


def _pages(printed: Sequence[IO[bytes]], seen: Mapping[int, Seen]) -> Iterator[PdfPage]:
    for number, fault, record in _records(printed):
        written, rules, notes, bookmarks = marshal.loads(record)
        spend(len(written))
        lines, is_recognised = list(map(PdfLine.parse, written)), False
        if fault:
            lines, is_recognised = with_recognised(lines, seen.get(number), fault)
        yield PdfPage(number, lines, list(map(Rule._make, rules)), notes, bookmarks, is_recognised)
