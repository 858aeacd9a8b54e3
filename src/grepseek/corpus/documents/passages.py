"""Cuts a document into passages, and writes them as corpus lines."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import PurePosixPath

from grepseek.corpus.documents.document import HEADING, Document, Section, clean

PASSAGE_BYTES = 800
"""About 130 English words, or 260 Chinese characters."""

_SENTENCE_END = r"[.!?][\"')\]”’]*\s|[。！？।؟][”’」』）]*"
# Where to end a passage, best first. `.*` makes each match the last one in its stretch.
_ENDS = [
    re.compile(f".*(?:{end})", re.DOTALL) for end in (HEADING, "\n\n", _SENTENCE_END, "\n", "[，；、]", " ")
]
_STARTS = [re.compile(start) for start in (f"\n\n|{_SENTENCE_END}", r"\s|[，；、]")]
_UNSPACED = "\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f"
_WRAP_INSIDE_UNSPACED_TEXT = re.compile(f"\n(?<=[{_UNSPACED}]\n)(?=[{_UNSPACED}])")
_OWN_LINE = re.compile(rb'\{"id": "[^\n]+#1", "contents": "[^\n]*", "file": "[^\n]+", "(line|page)": \d+\}\n')
_encode = json.JSONEncoder(ensure_ascii=False).encode


def corpus_lines(document: Document, name: str) -> list[bytes]:
    """`name` is the file's path in its folder."""
    file = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    lines: list[bytes] = []
    for section in document.sections:
        title = clean(section.title) or clean(document.title) or clean(PurePosixPath(file).stem)
        quoted = '"' + title[:150].replace('"', '""') + '"'
        for number, text in cut(section):
            record = {
                "id": f"{file}#{len(lines) + 1}",
                "contents": f"{quoted}\n{text}",
                "file": file,
                document.unit: number,
            }
            lines.append(_encode(record).encode() + b"\n")
    return lines


def is_built_corpus(start: bytes) -> bool:
    """Whether a file that starts with these bytes was written by `corpus_lines`."""
    return _OWN_LINE.match(start[: 1 << 14]) is not None


def cut(section: Section) -> Iterator[tuple[int, str]]:
    """Each passage, after the number of the line or page where it starts."""
    text = "".join(section.pieces)
    line_ends = list(accumulate(map(len, section.pieces)))
    start = 0
    while start < len(text):
        window = text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        is_last = start + len(window) == len(text)
        passage = window if is_last else window[: _end_of_passage(window)]
        yield section.numbers[bisect_right(line_ends, start)], _on_one_line(passage)
        start += len(passage)
        if not is_last and not passage.endswith(HEADING):
            start -= _overlap(passage, len(window))


def _end_of_passage(window: str) -> int:
    for end in _ENDS:
        if found := end.match(window, len(window) // 2):
            return found.end()
    return len(window)


def _overlap(passage: str, full_length: int) -> int:
    """How much of its end the next passage repeats: a sixteenth to a fifth of a full passage."""
    least, most = full_length // 16, full_length // 5
    for start in _STARTS:
        if found := start.search(passage, len(passage) - most, len(passage) - least):
            return len(passage) - found.end()
    return most


def _on_one_line(passage: str) -> str:
    lines = _WRAP_INSIDE_UNSPACED_TEXT.sub("", passage).split("\n")
    return " ".join(filter(None, lines)).strip()
