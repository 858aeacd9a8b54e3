"""PDF. Each is read in a process of its own, so that a crash or a hang costs only that file."""

import json
import re
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from grepseek.corpus.documents.document import Document, Section, Unreadable, some_of

MOST_SECONDS = 120
MOST_MEMORY_MB = 2000

# What glyphs come out as when their font does not say which characters they are.
_UNMAPPED = re.compile(r"[\x00\x01\x03-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_EXPORTER_TITLE = re.compile(
    r"untitled|microsoft \w+ - .*|.*\.(docx?|dvi|tex|pdf|indd)|[\W\d]*", re.IGNORECASE
)


def read_pdf(path: Path) -> Document:
    # -P: a module in the current folder, which may be the user's documents, must not be imported.
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    try:
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=MOST_SECONDS)
    except subprocess.TimeoutExpired:
        raise Unreadable(f"reading it took more than the limit of {MOST_SECONDS} seconds") from None
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        crashed = f"it crashed the PDF reader, or needs more than the limit of {MOST_MEMORY_MB} MB of memory"
        raise Unreadable(said if child.returncode > 0 and said and said != "MemoryError" else crashed)
    title, pages = json.loads(child.stdout)
    return _document(title, pages)


def _document(title: str, pages: list[tuple[str, str]]) -> Document:
    sections: list[Section] = []
    lost: dict[str, list[int]] = {}
    for number, (text, cause) in enumerate(pages, 1):
        if len(_UNMAPPED.findall(text)) > len(text) / 5:
            cause = "fonts that do not map to characters; run OCR on it first"
        if cause:
            lost.setdefault(cause, []).append(number)
            continue
        sections.append(Section())
        for line in text.splitlines():
            sections[-1].add(number, line)
    problem = "; ".join(f"{some_of(numbers, 'page')}: {cause}" for cause, numbers in lost.items())
    return Document(sections, "" if _EXPORTER_TITLE.fullmatch(title) else title, "page", problem)


def _extract(path: str) -> None:
    """Print the title, and for each page its text and why it has none."""
    with suppress(ValueError):  # a lower limit is already set
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_MB * 10**6,) * 2)
    import pypdfium2
    from pypdfium2 import raw

    try:
        pdf = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        sys.exit(
            "it is encrypted; save a copy without the password" if locked else "it is broken, or not a PDF"
        )
    pages = []
    for index in range(len(pdf)):
        try:
            page = pdf[index]
            text = page.get_textpage().get_text_range()
            scanned = not text.strip() and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            page.close()
            pages.append((text, "only images, as in a scan; run OCR on it first" if scanned else ""))
        except pypdfium2.PdfiumError:
            pages.append(("", "broken"))
    if not any(text.strip() or cause for text, cause in pages):
        sys.exit("it has no text; if it shows some, run OCR on it first")
    json.dump([pdf.get_metadata_value("Title"), pages], sys.stdout)


if __name__ == "__main__":
    _extract(sys.argv[1])
