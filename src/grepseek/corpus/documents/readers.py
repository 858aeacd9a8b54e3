"""Picks a file's reader, and turns whatever goes wrong into a cause."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grepseek.corpus.documents.document import Document, Unreadable
from grepseek.corpus.documents.passages import corpus_lines, is_built_corpus
from grepseek.corpus.documents.pdf import read_pdf
from grepseek.corpus.documents.records import read_json_lines, read_table
from grepseek.corpus.documents.text import read_markdown, read_text

MOST_TEXT_MB = 50
MOST_PDF_OR_DOCX_MB = 200
_MINIFIED_LINE = 2000
"""The mean length of a line, in bytes, that no person writes."""

NOT_A_DOCUMENT = "grepseek does not read files of this kind"
# Some of these are text, and would turn into passages of markup. Any other binary file is known by its bytes.
_OTHER_KINDS = {
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".tif", ".tiff", ".ico", ".svg", ".ps", ".eps"),
    *(".mp3", ".wav", ".mp4", ".mov", ".ttf", ".otf", ".woff", ".woff2", ".pyc", ".so", ".sketch"),
    *(".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2", ".zst", ".7z"),
}
_SAVE_AS = {
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages"], "DOCX"),
    **dict.fromkeys([".xls", ".xlsx", ".ods", ".numbers"], "CSV"),
    **dict.fromkeys([".ppt", ".pptx", ".odp", ".epub"], "PDF"),
}


@dataclass(frozen=True, slots=True)
class Reading:
    lines: list[bytes] = field(default_factory=list)
    problem: str = ""
    """Why all or some of the file is not in `lines`."""
    passing: bool = False
    """The problem may go away with no change to the file."""


def read_file(folder: Path, name: str, fields: Sequence[str] = ()) -> Reading:
    """`fields` are those to keep of a CSV or JSONL record. None at all means every one."""
    try:
        document = _read(folder / name, fields)
    except Unreadable as cause:
        return Reading(problem=str(cause))
    except OSError as error:
        passing = not isinstance(error, PermissionError)
        return Reading(problem=f"it cannot be opened ({error.strerror or error})", passing=passing)
    except ImportError:
        raise
    except Exception as error:
        # A parser can fail in any way on a damaged file, and one file must not stop a build.
        return Reading(problem=f"it is broken ({type(error).__name__}: {str(error)[:200]})")
    return Reading(corpus_lines(document, name), document.problem)


def _read(path: Path, fields: Sequence[str]) -> Document:
    kind, size = path.suffix.lower(), path.stat().st_size
    limit = MOST_PDF_OR_DOCX_MB if kind in (".pdf", ".docx") else MOST_TEXT_MB
    if size == 0:
        return Document([])
    if kind in _OTHER_KINDS:
        raise Unreadable(NOT_A_DOCUMENT)
    if kind in _SAVE_AS:
        raise Unreadable(f"grepseek does not read {kind} files; save it as {_SAVE_AS[kind]}")
    if size > limit * 10**6:
        raise Unreadable(f"it has {size / 10**6:,.0f} MB, and the limit is {limit} MB")
    if kind == ".pdf":
        return read_pdf(path)
    data = path.read_bytes()
    if is_built_corpus(data):
        raise Unreadable("it is itself a corpus that grepseek built")
    if kind in (".js", ".css", ".map") and len(data) > _MINIFIED_LINE * (data.count(b"\n") + 1):
        raise Unreadable("it is minified code")
    # lxml and python-docx load only for a folder that needs them.
    match kind:
        case ".md" | ".markdown" | ".mdx":
            return read_markdown(data)
        case ".csv" | ".tsv":
            return read_table(data, fields)
        case ".jsonl" | ".ndjson":
            return read_json_lines(data, fields)
        case ".html" | ".htm" | ".xhtml":
            from grepseek.corpus.documents.html import read_html

            return read_html(data)
        case ".docx":
            from grepseek.corpus.documents.word import read_docx

            return read_docx(data)
    return read_text(data)
