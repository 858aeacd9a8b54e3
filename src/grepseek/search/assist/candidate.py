"""A line under consideration, and the form in which it is shown."""

import json
import re
from collections.abc import Sequence
from itertools import islice

from grepseek.search.assist.source import Line
from grepseek.search.assist.term import Term
from grepseek.search.passage import Passage
from grepseek.search.spelling import fold

LONGEST_TEXT = 2400
"""Characters. A longer passage is shown only around its best match."""
_STEP = 400
_STEPS_SHOWN = 3
_MOST_MATCHES_TRIED = 200
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Candidate:
    __slots__ = ("line", "number", "offset", "passage", "shortened", "shown", "written")

    def __init__(self, line: Line, terms: Sequence[Term] | None) -> None:
        """A long text is shown around the first of `terms` that it holds. With None, it is shown whole."""
        self.line, self.offset, self.number = line
        text = self.line.decode("utf-8", "replace").removeprefix("\ufeff")
        self.written = text.removesuffix("\n").removesuffix("\r")
        passage = self.passage = Passage.parse(self.written)
        self.shortened = terms is not None and len(passage.text) > LONGEST_TEXT
        self.shown = _around_match(passage.text, terms or ()) if self.shortened else passage.text

    @property
    def identity(self) -> str:
        """The same for lines that differ only in their ids."""
        return f"{self.passage.title}\n{self.passage.text}{self.passage.fields}"

    def passes(self, term: Term) -> bool:
        return term.compiled.is_in(self.line)

    def has_as_written(self, term: Term) -> bool:
        return term.compiled.is_written_in(self.line)

    def render(self) -> bytes:
        """The corpus's own line, but with its escapes decoded and a long text shortened."""
        if self.passage.text == self.written:
            return self.shown.encode() + b"\n"
        if not self.shortened:
            decoded = _ESCAPES.sub(_decoded, self.written) if "\\u" in self.written else self.written
            return decoded.encode(errors="replace") + b"\n"
        record = json.loads(self.written)
        key = "contents" if isinstance(record.get("contents"), str) else "text"
        record[key] = record[key][: -len(self.passage.text)] + self.shown
        return _as_json(record).encode(errors="replace") + b"\n"


def _decoded(escapes: re.Match[str]) -> str:
    return _as_json(json.loads(f'"{escapes[0]}"'))[1:-1]


def _around_match(text: str, terms: Sequence[Term]) -> str:
    """The stretch whose middle holds the subject, with the most of the other terms near it."""

    def holds(term: Term, start: int, end: int) -> bool:
        stretch = fold(text[max(0, start) : end + max(map(len, term.texts))])
        return any(form in stretch for form in term.forms)

    def merit(start: int) -> int:
        return sum(holds(term, start - _STEP, start + _STEP) for term in terms)

    starts = range(0, len(text), _STEP)
    matches: list[int] = []
    for term in terms:
        matches = matches or list(
            islice((at for at in starts if holds(term, at, at + _STEP)), _MOST_MATCHES_TRIED)
        )
    start = max(0, max(matches, key=merit, default=0) - _STEP)
    end = start + _STEPS_SHOWN * _STEP
    # Whole words, where the text has spaces.
    if start and (space := text.find(" ", start, start + 40)) >= 0:
        start = space + 1
    if (space := text.find(" ", end, end + 40)) >= 0:
        end = space
    return "… " * (start > 0) + text[start:end] + " …" * (end < len(text))
