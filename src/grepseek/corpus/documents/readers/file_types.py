"""The types of file that are read: each one's reader and size limit, and why others are refused."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.escapes import with_json_letters, with_xml_letters
from grepseek.search import Why
from grepseek.text import is_built_corpus

MOST_TEXT_MB = 50
MOST_OTHER_MB = 200
MOST_MAILBOX_MB = 2000
ZIPPED_DOCUMENTS = tuple(".docx .docm .dotx .xlsx .xlsm .xltx .pptx .pptm .ppsx .odt .ods .odp .epub".split())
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
    .bat .cmd .awk .sql .graphql .proto .tf .hcl .nix .cmake .mk .dockerfile .yaml .yml .toml
    .ini .cfg .conf .properties .diff .patch
""".split()
_CODE_NAMES = {"makefile", "gnumakefile", "dockerfile", "justfile", "gemfile", "rakefile", "cmakelists.txt"}
_MARKDOWN, _HTML = _Reader("markdown:read_markdown"), _Reader("html:read_html")
_TABLE = _Reader("records:read_table")
_JSON, _XML = _Reader("escapes:read_json"), _Reader("escapes:read_xml")
_JSON_SUFFIXES = ".json .jsonc .json5 .jsonld .geojson .topojson .har .webmanifest .arb".split()
_XML_SUFFIXES = """
    .xml .rss .atom .opml .plist .kml .gpx .rdf .xsd .xsl .xslt .xlf .xliff .tmx .resx .enex .fb2 .dita .xmp
""".split()
_LATEX, _BIBTEX = _Reader("latex.reader:read_latex"), _Reader("latex.reader:read_bibtex")
_MESSAGE, _MAILBOX = _Reader("mail.reader:read_eml"), _Reader("mail.reader:read_mbox", MOST_MAILBOX_MB)
_READERS = {
    **dict.fromkeys([".txt", ".log", ".rst"], _TEXT),
    **dict.fromkeys(_JSON_SUFFIXES, _JSON),
    **dict.fromkeys(_XML_SUFFIXES, _XML),
    **dict.fromkeys([".tex", ".ltx"], _LATEX),
    ".bib": _BIBTEX,
    **dict.fromkeys([".srt", ".vtt", ".sbv", ".ass", ".ssa"], _Reader("subtitles:read_subtitles")),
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
    ".eml": _MESSAGE,
    ".emlx": _Reader("mail.reader:read_emlx"),
    ".msg": _Reader("mail.outlook:read_msg"),
    ".mbox": _MAILBOX,
    ".zip": _Reader("zip:read_zip", MOST_MAILBOX_MB),
    **dict.fromkeys(PICTURES, _Reader("ocr.pictures:read_picture", MOST_OTHER_MB)),
    ".ipynb": _Reader("notebook:read_notebook"),
}

# Some of these are text, and would turn into passages of markup. Any other binary file is known by its bytes.
_OTHER_KINDS = {
    *(".gif", ".heic", ".ico", ".svg", ".ps", ".eps"),
    *(".mp3", ".wav", ".mp4", ".mov", ".ttf", ".otf", ".woff", ".woff2", ".pyc", ".so", ".sketch"),
    *(".o", ".class", ".wasm", ".safetensors", ".gguf", ".onnx", ".npy", ".msf"),
    *(".tar", ".gz", ".tgz", ".xz", ".bz2", ".zst", ".7z"),
}
_SAVE_AS = {".pages": "DOCX", ".numbers": "XLSX"}

_NOT_PROSE = (_TEXT, _CODE, _JSON, _XML)
_OF_LINES = (*_NOT_PROSE, _MARKDOWN, _TABLE, _JSON_LINES)
_START_BYTES = 1 << 14
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(From [^\n]*\n)?((?:[!-9;-~]+:[^\n]*\n(?:[ \t][^\n]*\n)*)+)")
_POSTMARK = re.compile(rb"From \S+ +[A-Z][a-z]{2},? (?:[A-Z][a-z]{2} +\d+|\d+ [A-Z][a-z]{2} \d+) \d\d:\d\d")
# A memo may start with From, To, Date and Subject too, but nobody types these.
_MAILERS_HEADER = re.compile(
    rb"^(?:(?:message-id|return-path):\s*<|received: +(?:from|by|\()|delivered-to: *\S+@|mime-version: *1"
    rb"|x-mozilla-status:|x-mailer:|content-type: *\w+/|content-transfer-encoding:)",
    re.IGNORECASE | re.MULTILINE,
)
_SENDER = re.compile(rb"^(?:from|received|return-path):", re.IGNORECASE | re.MULTILINE)


def is_plain_text(path: Path) -> bool:
    """Whether nothing says how to read it."""
    return _reader_of(path) is _TEXT and path.suffix.lower() not in {*_OTHER_KINDS, *_SAVE_AS}


def is_always_a_document(path: Path) -> bool:
    """Whether its lines mean nothing until its reader has been through them."""
    return _reader_of(path) not in _OF_LINES or path.suffix.lower() in _SAVE_AS


def is_prose(file: Path | str) -> bool:
    """Whether it is of a kind that people write in, unlike those that programs keep their settings in.

    Mail with no extension is known only if its path is given, and not by a name.
    """
    return (_reader_of(file) if isinstance(file, Path) else _reader_named(Path(file))) not in _NOT_PROSE


def is_code(name: str) -> bool:
    """Whether a file's passages keep its lines as they are."""
    return _reader_named(Path(name)) in (_CODE, _JSON)


def has_own_lines(path: Path) -> bool:
    """Whether its text is the file, line for line. A web page in a repository is source code."""
    reader = _reader_of(path)
    return _is_in_a_repository(path) if reader is _HTML else reader in (*_OF_LINES, _LATEX, _BIBTEX)


def declares_its_encoding(path: Path) -> bool:
    return _reader_named(path) in (_HTML, _XML)


def unescaper_of(path: Path) -> Callable[[str], str] | None:
    """What writes out the letters that its own lines have as escapes. Source code stays as it stands."""
    reader = _reader_named(path)
    if reader not in (_JSON, _JSON_LINES, _XML) or _is_in_a_repository(path):
        return None
    return with_xml_letters if reader is _XML else with_json_letters


def has_a_record_a_line(path: Path) -> bool:
    return _reader_named(path) is _JSON_LINES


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
    if reader in (*_NOT_PROSE, _JSON_LINES):
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
        if is_built_corpus(start):
            raise Unreadable("it is itself a corpus that grepseek built")
        # No text has so many NULs in a row, even as UTF-32, so this one needs no advice on encodings.
        if (
            reader in (_TEXT, _XML)
            and kind != ".txt"
            and (b"\0" * 7 in start or start.startswith(b"\x89PNG"))
        ):
            raise Unreadable(Why.NotADocument)
    return _load(reader.function)(document)


def _is_in_a_repository(path: Path) -> bool:
    home = Path.home()
    return any((folder / ".git").exists() for folder in path.parents if folder != home)


def _reader_of(path: Path) -> _Reader:
    """Mail programs give their files no extension, or names with dots anywhere, so their first bytes tell."""
    reader, kind = _reader_named(path), path.suffix.lower()
    if reader is not _TEXT or kind in _READERS or kind in _OTHER_KINDS:
        return reader
    try:
        with path.open("rb", buffering=0) as file:
            found = _HEADERS.match(file.read(_START_BYTES))
    except OSError:
        return reader  # which will name the fault
    if found and _SENDER.search(found[2]) and (_MAILERS_HEADER.search(found[2]) or _POSTMARK.match(found[0])):
        return _MAILBOX if found[1] else _MESSAGE
    return reader


def _reader_named(path: Path) -> _Reader:
    if path.name.lower() in _CODE_NAMES:
        return _CODE
    return _READERS.get(path.suffix.lower() if path.name != "mbox" else ".mbox", _TEXT)


@cache
def _load(function: str) -> Callable[[Document], Iterator[Block]]:
    read: Callable[[Document], Iterator[Block]] = resolve_name(f"{__package__}.{function}")
    return read
