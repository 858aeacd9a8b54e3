"""Has the pages of a scan recognised on every core, and keeps them under the hash of the file's bytes."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Semaphore
from typing import Any

from grepseek.base import map_unordered, stamp_of
from grepseek.corpus.documents.document import Document, Unreadable, some_of
from grepseek.corpus.documents.readers.apart import run_apart
from grepseek.corpus.documents.readers.columns import names_passwords
from grepseek.corpus.documents.readers.pdf.page import PdfLine, Seen
from grepseek.corpus.documents.readers.workers import workers
from grepseek.search import keys_in

WAITING, FAILED = "waiting for OCR", "OCR failed"
MOST_PAGES = 5000
_ILLEGIBLE = (
    "OCR could not read its print, which may be handwriting, or in a language that has not been added"
)
_PAGES_A_PROCESS = 4


def recognised(document: Document, kind: str, numbers: list[int]) -> tuple[dict[int, Seen], dict[int, str]]:
    """These pages of a "pdf" or a "picture", and why some of them could not be read."""
    scans = document.scans
    scans.count += len(numbers)
    if scans.cache is None or not numbers:
        return {}, dict.fromkeys(numbers, WAITING)
    causes = dict.fromkeys(numbers[MOST_PAGES:], f"{FAILED}: the limit is {MOST_PAGES:,} pages")
    stamp = stamp_of(document.path)
    with document.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(repr(scans.languages).encode())
    scans.keys.append(key := digest.hexdigest()[:32])
    pages, has_secret = dict(_kept(scans.cache, key)), False
    scans.on_pages(len(pages.keys() & numbers))
    for batch, found in _recognise(document, kind, [one for one in numbers[:MOST_PAGES] if one not in pages]):
        if stamp_of(document.path) != stamp:
            raise Unreadable("it changed while it was being read")  # These pages are not of that hash.
        if isinstance(found, str):
            causes |= dict.fromkeys(batch, found)
        else:
            pages.update(zip(batch, found, strict=True))
            # If this is stopped, nothing would take a secret out of the cache.
            if not (has_secret := has_secret or any(map(_shows_a_secret, found))):
                _keep(scans.cache / key, dict(zip(batch, found, strict=True)))
        scans.on_pages(len(batch))
    seen = {
        one: Seen(list(map(PdfLine.parse, pages[one][0])), pages[one][1]) for one in numbers if one in pages
    }
    return seen, causes | {number: _ILLEGIBLE for number, page in seen.items() if not page.is_legible}


def causes_by_page(causes: Mapping[int, str]) -> str:
    pages: dict[str, list[int]] = {}
    for number, cause in sorted(causes.items()):
        pages.setdefault(cause, []).append(number)
    return "; ".join(f"{some_of(numbers, 'page')}: {cause}" for cause, numbers in pages.items())


def _kept(folder: Path, key: str) -> Iterator[tuple[int, Any]]:
    """A copy of the file may have been read as a part of another corpus."""
    for file in folder.parent.parent.glob(f"*/{folder.name}/{key}"):
        with suppress(OSError):
            for line in file.read_bytes().splitlines():
                with suppress(ValueError):  # Its writer was stopped.
                    yield tuple(json.loads(line))


def _shows_a_secret(page: Any) -> bool:
    lines = list(map(PdfLine.parse, page[0]))
    has_key = bool(keys_in("\n".join(line.text for line in lines).encode()))
    return has_key or any(
        names_passwords([piece.text for piece in line.pieces]) for line in lines if line.pieces[1:]
    )


def _keep(file: Path, pages: Mapping[int, Any]) -> None:
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        with file.open("a") as out:
            out.write("".join(f"\n{json.dumps(page)}" for page in pages.items()))


def _recognise(
    document: Document, kind: str, numbers: list[int]
) -> Iterator[tuple[list[int], list[Any] | str]]:
    """Each batch of pages, with what was printed of them or else the cause."""

    def run(batch: list[int]) -> tuple[list[int], list[Any] | str]:
        with _turns(), tempfile.TemporaryFile() as printed:
            document.scans.on_pages(0)
            try:
                asked = json.dumps([kind, batch, document.scans.languages])
                run_apart("ocr.recognising", document.path, printed, stdin=asked)
            except Unreadable as cause:
                return batch, f"{FAILED}: {cause}"
            printed.seek(0)
            return batch, list(map(json.loads, printed))

    size = min(_PAGES_A_PROCESS, 1 + len(numbers) // (workers() + 1))
    return map_unordered(run, (numbers[at : at + size] for at in range(0, len(numbers), size)), workers())


@cache
def _turns() -> Semaphore:
    return Semaphore(workers())


os.register_at_fork(after_in_child=_turns.cache_clear)
