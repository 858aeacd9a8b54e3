"""The types of file that are read: each one's reader and size limit, and why others are refused."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.search import Why
from grepseek.text import is_built_corpus

MOST_TEXT_MB = 50
MOST_OTHER_MB = 200
MOST_MAILBOX_MB = 2000
ZIPPED_DOCUMENTS = tuple(".docx .docm .xlsx .xlsm .pptx .odt .ods .odp .epub .pages .numbers".split())
PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")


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
_MARKDOWN, _HTML = _Reader("markdown:read_markdown"), _Reader("html:read_html")
_TABLE = _Reader("records:read_table")
_READERS = {
    **dict.fromkeys(_CODE_SUFFIXES, _CODE),
    **dict.fromkeys([".md", ".markdown", ".mdx"], _MARKDOWN),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _HTML),
    **dict.fromkeys([".csv", ".tsv"], _TABLE),
    **dict.fromkeys([".jsonl", ".ndjson"], _JSON_LINES),
    ".pdf": _Reader("pdf.reader:read_pdf", MOST_OTHER_MB),
    **dict.fromkeys([".docx", ".docm", ".dotx"], _Reader("office.word:read_docx", MOST_OTHER_MB)),
    **dict.fromkeys([".xlsx", ".xlsm", ".xltx"], _Reader("office.excel:read_xlsx", MOST_OTHER_MB)),
    **dict.fromkeys([".pptx", ".pptm", ".ppsx"], _Reader("office.slides:read_pptx", MOST_OTHER_MB)),
    ".doc": _Reader("office.old_formats:read_doc"),
    ".xls": _Reader("office.old_formats:read_xls"),
    **dict.fromkeys([".ppt", ".pps"], _Reader("office.old_formats:read_ppt", MOST_OTHER_MB)),
    ".ods": _Reader("office.open_document:read_ods", MOST_OTHER_MB),
    ".odp": _Reader("office.open_document:read_odp", MOST_OTHER_MB),
    ".odt": _Reader("office.open_document:read_odt", MOST_OTHER_MB),
    ".rtf": _Reader("rtf:read_rtf", MOST_OTHER_MB),
    ".epub": _Reader("epub:read_epub", MOST_OTHER_MB),
    ".eml": _Reader("mail.reader:read_eml"),
    ".emlx": _Reader("mail.reader:read_emlx"),
    ".msg": _Reader("mail.outlook:read_msg"),
    ".mbox": _Reader("mail.reader:read_mbox", MOST_MAILBOX_MB),
    ".zip": _Reader("zip:read_zip", MOST_MAILBOX_MB),
    **dict.fromkeys(PICTURES, _Reader("ocr.pictures:read_picture", MOST_OTHER_MB)),
    ".ipynb": _Reader("notebook:read_notebook"),
}

# Some of these are text, and would turn into passages of markup. Any other binary file is known by its bytes.
_OTHER_KINDS = {
    *(".gif", ".heic", ".ico", ".svg", ".ps", ".eps"),
    *(".mp3", ".wav", ".mp4", ".mov", ".ttf", ".otf", ".woff", ".woff2", ".pyc", ".so", ".sketch"),
    *(".o", ".class", ".wasm", ".safetensors", ".gguf", ".onnx", ".npy"),
    *(".tar", ".gz", ".tgz", ".xz", ".bz2", ".zst", ".7z"),
}
_SAVE_AS = {".pages": "DOCX", ".numbers": "XLSX"}


def is_plain_text(path: Path) -> bool:
    """Whether its name says nothing of how to read it."""
    return _reader_of(path) is _TEXT and path.suffix.lower() not in {*_OTHER_KINDS, *_SAVE_AS}


def is_prose(name: str) -> bool:
    """Whether it is of a kind that people write in, unlike those that programs keep their settings in."""
    return _reader_of(Path(name)) not in (_TEXT, _CODE)


def is_code(name: str) -> bool:
    """Whether a file's passages keep its lines as they are."""
    return _reader_of(Path(name)) is _CODE


def has_own_lines(path: Path) -> bool:
    """Whether its text is the file as it stands. A web page in a repository is source code."""
    if (reader := _reader_of(path)) is _HTML:
        return any((folder / ".git").exists() for folder in path.parents if folder != Path.home())
    return reader in (_TEXT, _CODE, _MARKDOWN, _TABLE, _JSON_LINES)


def has_a_record_a_line(path: Path) -> bool:
    return _reader_of(path) is _JSON_LINES


def read_blocks(document: Document, size: int) -> Iterator[Block]:
    path, kind = document.path, document.path.suffix.lower()
    if size == 0:
        return iter(())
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
    return _load(reader.function)(document)


def _reader_of(path: Path) -> _Reader:
    usual = _CODE if path.name.lower() in _CODE_NAMES else _TEXT
    return _READERS.get(path.suffix.lower() if path.name != "mbox" else ".mbox", usual)


@cache
def _load(function: str) -> Callable[[Document], Iterator[Block]]:
    read: Callable[[Document], Iterator[Block]] = resolve_name(f"{__package__}.{function}")
    return read
