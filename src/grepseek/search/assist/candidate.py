"""A line under consideration, and the form in which it is shown."""

import json
from collections.abc import Sequence

from grepseek.search.assist.request import Term
from grepseek.search.passage import Passage
from grepseek.search.spelling import fold

LONGEST_TEXT = 2400
"""Characters. A longer passage is shown only around its best match."""
_STEP = 400
_STEPS_SHOWN = 3


class Candidate:
    __slots__ = ("folded", "line", "passage", "shortened", "shown", "text", "title")

    def __init__(self, line: bytes, terms: Sequence[Term]) -> None:
        self.line = line.decode("utf-8-sig" if line[:1] == b"\xef" else "utf-8", "replace").removesuffix("\r")
        self.folded = fold(self.line)
        self.passage = Passage.parse(self.line)
        self.shortened = len(self.passage.text) > LONGEST_TEXT
        self.shown = _around_match(self.passage.text, terms) if self.shortened else self.passage.text
        self.title, self.text = fold(self.passage.title), fold(self.shown)

    def passes(self, term: Term) -> bool:
        return term.is_in(self.line, self.folded)

    def render(self) -> bytes:
        """The corpus's own line, but with its escapes decoded and a long text shortened."""
        if self.passage.text == self.line:
            return self.shown.encode() + b"\n"
        record = json.loads(self.line)
        if self.shortened:
            key = "contents" if isinstance(record.get("contents"), str) else "text"
            record[key] = record[key][: -len(self.passage.text)] + self.shown
        return json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n"


def _around_match(text: str, terms: Sequence[Term]) -> str:
    """The stretch whose middle holds the subject, with the most of the other terms near it."""

    def holds(term: Term, start: int, end: int) -> bool:
        stretch = fold(text[max(0, start) : end + max(map(len, term.texts))])
        return any(form in stretch for form in term.forms)

    def merit(start: int) -> int:
        return sum(holds(term, start - _STEP, start + _STEP) for term in terms)

    starts = range(0, len(text), _STEP)
    for term in terms:
        if matches := [start for start in starts if holds(term, start, start + _STEP)]:
            break
    start = max(0, max(matches[:200], key=merit, default=0) - _STEP)
    end = start + _STEPS_SHOWN * _STEP
    # Whole words, where the text has spaces.
    if start and (space := text.find(" ", start, start + 40)) >= 0:
        start = space + 1
    if (space := text.find(" ", end, end + 40)) >= 0:
        end = space
    return "… " * (start > 0) + text[start:end] + " …" * (end < len(text))
