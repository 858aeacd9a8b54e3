"""Whether a file that is named alone is a document, or a corpus with one passage on each line."""

import json
import logging
import re
from pathlib import Path

from grepseek.base import Undecodable, decode, marked_encoding, open_text, setting
from grepseek.corpus.documents.readers.file_types import MOST_TEXT_MB, is_always_a_document, is_plain_text
from grepseek.search import credentials_of, refuse_archive
from grepseek.text import is_passage_record

_SAMPLE_BYTES = 1 << 20
_ALWAYS_LINES = (".jsonl", ".ndjson", ".log")
_CORPUS_NAMES = ("corpus", "passages")
_WRAPPED_AT = range(55, 121)
_MOST_LINES_OF_A_NOTE = 100
_LAST_OF_A_FINISHED_LINE = tuple(".!?\"'”’)。！？")
_REFERS_BACK = re.compile(r"(?:It|Its|This|That|They|These|He|She)\b")
_log = logging.getLogger(__name__)


def has_a_passage_a_line(path: Path, encoding: str | None) -> bool:
    """Such a file is searched as it is. Raises `GrepSeekError` for an archive that is not read."""
    kind, stem = path.suffix.lower(), path.stem.lower()
    is_zipped_corpus = kind == ".zip" and (stem in _CORPUS_NAMES or stem.endswith((".jsonl", ".ndjson")))
    if is_always_a_document(path) and not is_zipped_corpus:
        return False
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    refuse_archive(path, start)
    lines = start[: 1 << 16].decode("utf-8-sig", errors="replace").strip().split("\n")
    are_records = kind in _ALWAYS_LINES or _are_json_records(lines)
    if path.stat().st_size > MOST_TEXT_MB * 10**6:
        return are_records or b"\0" not in start
    if _needs_converting(path, start, encoding):
        return False
    # A corpus of public passages may quote a key. Any other file of secrets is refused as a document.
    if not is_passage_record(lines[0]) and credentials_of(path.name, start):
        return False
    return are_records or (is_plain_text(path) and b"\0" not in start and _stand_alone(path, lines))


def warn_if_misread(path: Path) -> None:
    """Of a file that is searched as it is."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
    try:
        # The sample may end inside a character.
        decode(start if len(start) < _SAMPLE_BYTES else start.rpartition(b"\n")[0])
    except Undecodable:
        _log.warning(f"%s is not UTF-8, so searches may miss its text. Name its {setting('encoding')}", path)
    if path.suffix.lower() in (".md", ".markdown", ".csv"):
        _log.warning("%s is past a document's %d MB, so it is searched line by line", path, MOST_TEXT_MB)


def _needs_converting(path: Path, start: bytes, encoding: str | None) -> bool:
    if encoding is None:
        return marked_encoding(start) in ("utf-16", "utf-32")
    try:
        with open_text(path) as text:
            return not text.encoding.startswith("utf-8")
    except Undecodable:
        return True


def _are_json_records(lines: list[str]) -> bool:
    if is_passage_record(lines[0]):
        return True
    try:
        return len(lines) > 1 and all(isinstance(json.loads(line), dict) for line in lines[:2])
    except (ValueError, RecursionError):
        return False


def _stand_alone(path: Path, lines: list[str]) -> bool:
    """A person's text has empty lines, wrapped ones or a few short ones, unlike a list of passages."""
    if path.stem.lower() in _CORPUS_NAMES:
        return True
    lines = [line.strip() for line in lines]
    if len(lines) < 2 or lines.count("") > len(lines) // 20:
        return False
    if len(lines) <= _MOST_LINES_OF_A_NOTE and any(map(_REFERS_BACK.match, lines)):
        return False
    lengths = sorted(map(len, lines))
    usual, longest = lengths[len(lengths) // 2], lengths[-1]
    if usual > _WRAPPED_AT[-1] or sum(
        line.endswith(_LAST_OF_A_FINISHED_LINE) for line in lines
    ) >= 0.95 * len(lines):
        return True
    is_wrapped = longest in _WRAPPED_AT and usual >= 0.8 * longest
    return len(lines) > _MOST_LINES_OF_A_NOTE and not is_wrapped
