"""Picks a file's reader, and turns whatever goes wrong into a cause."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple

from grepseek.base import Undecodable
from grepseek.corpus.documents.document import Block, Document, ReadOptions, Section, Unreadable
from grepseek.corpus.documents.readers.allowance import Allowance, PastLimit, allowance_for
from grepseek.corpus.documents.redaction import label_without_keys, redacted
from grepseek.search import Why
from grepseek.text import is_built_corpus

MOST_TEXT_MB = 50
MOST_OTHER_MB = 200
MOST_MAILBOX_MB = 2000
ZIPPED_DOCUMENTS = tuple(".docx .xlsx .xlsm .pptx .odt .ods .odp .epub .pages .numbers".split())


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
    ".pdf": _Reader("pdf.reader:read_pdf", MOST_OTHER_MB),
    ".docx": _Reader("office.word:read_docx", MOST_OTHER_MB),
    ".xlsx": _Reader("office.excel:read_xlsx", MOST_OTHER_MB),
    ".xlsm": _Reader("office.excel:read_xlsx", MOST_OTHER_MB),
    ".pptx": _Reader("office.slides:read_pptx", MOST_OTHER_MB),
    ".odt": _Reader("anydoc:read_odt", MOST_OTHER_MB),
    ".rtf": _Reader("rtf:read_rtf", MOST_OTHER_MB),
    ".epub": _Reader("epub:read_epub", MOST_OTHER_MB),
    ".eml": _Reader("mail:read_eml"),
    ".mbox": _Reader("mail:read_mbox", MOST_MAILBOX_MB),
    ".ipynb": _Reader("notebook:read_notebook"),
}

# Some of these are text, and would turn into passages of markup. Any other binary file is known by its bytes.
_OTHER_KINDS = {
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".tif", ".tiff", ".ico", ".svg", ".ps", ".eps"),
    *(".mp3", ".wav", ".mp4", ".mov", ".ttf", ".otf", ".woff", ".woff2", ".pyc", ".so", ".sketch"),
    *(".zip", ".tar", ".gz", ".tgz", ".xz", ".bz2", ".zst", ".7z"),
}
_SAVE_AS = {
    **dict.fromkeys([".doc", ".pages"], "DOCX"),
    **dict.fromkeys([".xls", ".ods", ".numbers"], "XLSX"),
    **dict.fromkeys([".ppt", ".odp"], "PPTX"),
    ".msg": "EML",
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
    left_out: str = ""
    """Which secrets were taken out of it."""


def is_plain_text(path: Path) -> bool:
    """Whether its name says nothing of how to read it."""
    return _reader_of(path) is _TEXT and path.suffix.lower() not in {*_OTHER_KINDS, *_SAVE_AS}


def is_prose(name: str) -> bool:
    """Whether it is of a kind that people write in, unlike those that programs keep their settings in."""
    return _reader_of(Path(name)) not in (_TEXT, _CODE)


def is_code(name: str) -> bool:
    """Whether a file's passages keep its lines as they are."""
    return _reader_of(Path(name)) is _CODE


def read_file(path: Path, name: str, options: ReadOptions, out: BinaryIO) -> Reading:
    """Write a file's corpus lines, in which it is called `name`.

    What comes before a fault is kept, unless the file costs more than its allowance.
    """
    # A plain search asks this module what kind of file it has, and must not wait for the cutter to load.
    from grepseek.corpus.documents.passages import corpus_lines

    reading, start = Reading(), out.tell()
    try:
        size = path.stat().st_size
    except OSError as error:
        _note_not_opened(reading, error)
        return reading
    try:
        with allowance_for(size) as allowance:
            for line in corpus_lines(_guarded(path, name, size, options, allowance, reading), name):
                reading.size += out.write(line)
                reading.passages += 1
                allowance.check_text(reading.size)
    except PastLimit as cause:
        out.seek(start)
        out.truncate()
        return Reading(problem=str(cause))
    return reading


def _guarded(
    path: Path, name: str, size: int, options: ReadOptions, allowance: Allowance, reading: Reading
) -> Document:
    """A document whose blocks end at a fault, which is then noted in `reading`."""

    def note(why: Why) -> None:
        reading.left_out = why

    # A generator, so that a fault in writing, such as a full disk, is never blamed on the file.
    def blocks() -> Iterator[Block]:
        has_started = has_ended = False
        is_asked_for, title = name in options.with_secrets, ""
        try:
            opened = _open(path, size, options if is_asked_for else replace(options, with_secrets=()))
            for block in opened.blocks if is_asked_for else redacted(opened.blocks, note):
                if opened.title is not title:
                    title = opened.title
                    document.title = title if is_asked_for else label_without_keys(title, note)
                has_started = has_started or not isinstance(block, Section)
                allowance.spend(1)
                yield block
            reading.problem, has_ended = opened.problem, True
            reading.left_out = reading.left_out or opened.left_out
        except (Unreadable, Undecodable) as cause:
            reading.problem = str(cause)
        except OSError as error:
            _note_not_opened(reading, error)
        except (ImportError, PastLimit):
            raise
        except Exception as error:
            # A parser can fail in any way on a damaged file, and one file must not stop a build.
            reading.problem = f"it is broken ({type(error).__name__}: {str(error)[:200]})"
        if reading.problem and has_started and not has_ended:
            reading.problem = f"only its start was read: {reading.problem}"

    document = Document(blocks())
    return document


def _note_not_opened(reading: Reading, error: OSError) -> None:
    reading.problem = f"it cannot be opened ({error.strerror or error})"
    reading.passing = not isinstance(error, PermissionError)


def _open(path: Path, size: int, options: ReadOptions) -> Document:
    kind = path.suffix.lower()
    if size == 0:
        return Document()
    if kind in _OTHER_KINDS:
        raise Unreadable(Why.NotADocument)
    if kind in _SAVE_AS:
        raise Unreadable(f"grepseek does not read {kind} files; save it as {_SAVE_AS[kind]}")
    reader = _reader_of(path)
    if size > reader.most_mb * 10**6:
        raise Unreadable(f"it has {size / 10**6:,.0f} MB, and the limit is {reader.most_mb} MB")
    if reader in (_TEXT, _CODE, _JSON_LINES):
        with path.open("rb") as file:
            start = file.read(1 << 14)
        if is_built_corpus(start):
            raise Unreadable("it is itself a corpus that grepseek built")
        # No text has so many NULs in a row, even as UTF-32, so this one needs no advice on encodings.
        if reader is _TEXT and kind != ".txt" and (b"\0" * 7 in start or start.startswith(b"\x89PNG")):
            raise Unreadable(Why.NotADocument)
    return _load(reader.function)(path, options)


def _reader_of(path: Path) -> _Reader:
    usual = _CODE if path.name.lower() in _CODE_NAMES else _TEXT
    return _READERS.get(path.suffix.lower() if path.name != "mbox" else ".mbox", usual)


@cache
def _load(function: str) -> Callable[[Path, ReadOptions], Document]:
    read: Callable[[Path, ReadOptions], Document] = resolve_name(f"{__package__}.{function}")
    return read
