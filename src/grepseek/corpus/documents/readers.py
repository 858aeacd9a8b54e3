"""Picks a file's reader, and turns whatever goes wrong into a cause."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple

from grepseek.corpus.documents.document import Block, Document, ReadOptions, Unreadable
from grepseek.corpus.documents.passages import corpus_lines, is_built_corpus

MOST_TEXT_MB = 50
MOST_PDF_OR_DOCX_MB = 200


class _Reader(NamedTuple):
    function: str
    """As module:name, so that a parser loads only for a folder that needs it."""
    most_mb: int = MOST_TEXT_MB


_TEXT, _CODE = _Reader("text:read_text"), _Reader("text:read_code")
_JSON_LINES = _Reader("records:read_json_lines")
_CODE_SUFFIXES = """
    .py .pyi .pyx .js .mjs .cjs .jsx .ts .tsx .vue .svelte .css .scss .less .map .c .h .cc .cpp .cxx .hpp .hh
    .cu .m .mm .rs .go .zig .java .kt .kts .scala .groovy .gradle .cs .fs .vb .swift .dart .rb .php .pl .pm
    .lua .r .jl .ex .exs .erl .hs .ml .clj .lisp .el .nim .f90 .asm .s .v .sv .sol .sh .bash .zsh .fish .ps1
    .bat .cmd .awk .sql .graphql .proto .tf .hcl .nix .cmake .mk .dockerfile .json .jsonc .yaml .yml .toml
    .ini .cfg .conf .properties .diff .patch
""".split()
_CODE_NAMES = {"makefile", "gnumakefile", "dockerfile", "justfile", "gemfile", "rakefile", "cmakelists.txt"}
_READERS = {
    **dict.fromkeys(_CODE_SUFFIXES, _CODE),
    **dict.fromkeys([".md", ".markdown", ".mdx"], _Reader("markdown:read_markdown")),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _Reader("html:read_html")),
    **dict.fromkeys([".csv", ".tsv"], _Reader("records:read_table")),
    **dict.fromkeys([".jsonl", ".ndjson"], _JSON_LINES),
    ".pdf": _Reader("pdf:read_pdf", MOST_PDF_OR_DOCX_MB),
    ".docx": _Reader("word:read_docx", MOST_PDF_OR_DOCX_MB),
}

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


@dataclass(slots=True)
class Reading:
    size: int = 0
    """Of the lines written, in bytes."""
    passages: int = 0
    problem: str = ""
    """Why all or some of the file is not in them."""
    passing: bool = False
    """The problem may go away with no change to the file."""


def is_document(path: str | os.PathLike[str]) -> bool:
    """Whether a lone file is a document, and not text with one passage a line."""
    kind = Path(path).suffix.lower()
    return kind in _SAVE_AS or _READERS.get(kind, _TEXT) not in (_TEXT, _CODE, _JSON_LINES)


def read_file(path: Path, name: str, options: ReadOptions, out: BinaryIO) -> Reading:
    """Write a file's corpus lines, in which it is called `name`. What comes before a fault is kept."""
    reading, document = Reading(), Document()

    # A generator, so that a fault in writing, such as a full disk, is never blamed on the file.
    def blocks() -> Iterator[Block]:
        try:
            opened = _open(path, options)
            for block in opened.blocks:
                document.title = opened.title
                yield block
            reading.problem = opened.problem
        except Unreadable as cause:
            reading.problem = str(cause)
        except OSError as error:
            reading.problem = f"it cannot be opened ({error.strerror or error})"
            reading.passing = not isinstance(error, PermissionError)
        except ImportError:
            raise
        except Exception as error:
            # A parser can fail in any way on a damaged file, and one file must not stop a build.
            reading.problem = f"it is broken ({type(error).__name__}: {str(error)[:200]})"
        else:
            return
        faults.append(reading.problem)

    faults: list[str] = []
    document.blocks = blocks()
    for line in corpus_lines(document, name):
        reading.size += out.write(line)
        reading.passages += 1
    if faults and reading.passages:
        reading.problem = f"only its start was read: {reading.problem}"
    return reading


def _open(path: Path, options: ReadOptions) -> Document:
    kind, size = path.suffix.lower(), path.stat().st_size
    if size == 0:
        return Document()
    if kind in _OTHER_KINDS:
        raise Unreadable(NOT_A_DOCUMENT)
    if kind in _SAVE_AS:
        raise Unreadable(f"grepseek does not read {kind} files; save it as {_SAVE_AS[kind]}")
    reader = _READERS.get(kind, _CODE if path.name.lower() in _CODE_NAMES else _TEXT)
    if size > reader.most_mb * 10**6:
        raise Unreadable(f"it has {size / 10**6:,.0f} MB, and the limit is {reader.most_mb} MB")
    if reader in (_TEXT, _CODE, _JSON_LINES):
        with path.open("rb") as file:
            if is_built_corpus(file.readline(1 << 14)):
                raise Unreadable("it is itself a corpus that grepseek built")
    return _load(reader.function)(path, options)


@cache
def _load(function: str) -> Callable[[Path, ReadOptions], Document]:
    read: Callable[[Path, ReadOptions], Document] = resolve_name(f"{__package__}.{function}")
    return read
