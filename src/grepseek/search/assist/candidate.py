"""A line under consideration, and the form in which it is shown."""

import json
import re
from functools import lru_cache

from grepseek.search.assist.source import Line
from grepseek.search.assist.term import Term
from grepseek.search.assist.wording import Wording
from grepseek.text import Passage, corpus_line, fold, line_with_text, with_labels

LONGEST_TEXT = 2400
"""Characters. A longer passage is shown only around its best match."""
_STEP = 400
_STEPS_SHOWN = 3
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Candidate:
    __slots__ = ("line", "number", "offset", "passage", "shortened", "shown", "written")

    def __init__(self, line: Line, wording: Wording | None) -> None:
        """A long text is shown where it has most of `wording`. With None, it is shown whole."""
        self.line, self.offset, self.number = line
        text = self.line.decode("utf-8", "replace").removeprefix("\ufeff")
        self.written = text.removesuffix("\n").removesuffix("\r")
        passage = self.passage = Passage.parse(self.written)
        self.shortened = wording is not None and len(passage.text) > LONGEST_TEXT
        self.shown = _around_match(passage.text, wording) if wording and self.shortened else passage.text

    @property
    def identity(self) -> str:
        """The same for lines that differ only in their ids."""
        return f"{self.passage.title}\n{self.passage.text}{self.passage.fields}"

    def passes(self, term: Term) -> bool:
        return term.compiled.is_in(self.line)

    def has_as_written(self, term: Term) -> bool:
        return term.compiled.is_written_in(self.line)

    def shortened_to(self, most: int, wording: Wording) -> "Candidate":
        """A document's passage with about `most` characters of its text. Its headings and its table stay."""
        passage = self.passage
        headings, table, text = passage.parts()
        if len(text) <= most:
            return self
        part, fields = _around_match(text, wording, most // _STEPS_SHOWN), passage.fields
        if passage.line is not None:
            # The lines of source code are numbered from this field.
            start = max(text.find(part.removeprefix("… ").removesuffix(" …")), 0)
            fields = fields | {"line": passage.line + text.count("\n", 0, start)}
        labelled = with_labels([headings] if headings else [], table, part, ())
        line = corpus_line(passage.id, passage.title, labelled, fields)
        shorter = Candidate((line, self.offset, self.number), None)
        shorter.shortened = True
        return shorter

    def render(self) -> bytes:
        """The corpus's own line, but with its escapes decoded and a long text shortened."""
        if self.passage.text == self.written:
            return self.shown.encode() + b"\n"
        if self.shortened:
            line = line_with_text(self.written, self.passage.text, self.shown)
        else:
            line = (
                _ESCAPES.sub(lambda found: _decoded(found[0]), self.written)
                if "\\u" in self.written
                else self.written
            )
        return line.encode(errors="replace") + b"\n"


@lru_cache(1024)
def _decoded(escapes: str) -> str:
    return _as_json(json.loads(f'"{escapes}"'))[1:-1]


def _around_match(text: str, wording: Wording, width: int = _STEP) -> str:
    """The stretch with the most of the words, and of the command's above all. Its middle holds one."""
    from grepseek.text import excerpt  # A plain search loads this module, and never cuts a passage.

    rarities = [rarity for _, rarity in wording.compiled.words()] or [1.0]
    commanded = len(wording._replace(question="").compiled.words())
    held: dict[int, set[int]] = {}
    for start, word in _places(text, wording):
        held.setdefault(start // width, set()).add(word)

    def merit(step: int) -> tuple[bool, float, int]:
        near = held[step].union(held.get(step - 1, ()), held.get(step + 1, ()))
        return bool(commanded) and 0 in near, sum(rarities[word] for word in sorted(near)), len(held[step])

    start = max(0, max(held, key=merit, default=0) - 1) * width
    return excerpt(text, start, start + _STEPS_SHOWN * width)


def _places(text: str, wording: Wording) -> list[tuple[int, int]]:
    """Where each word starts. A command may also match inside a word, which then counts as its first."""
    places = [(start, word) for start, _, word in wording.compiled.places_in(text)]
    if wording.command and all(word for _, word in places):
        form = fold(wording.command[0])
        steps = range(0, len(text), _STEP)
        places += [(at, 0) for at in steps if form in fold(text[at : at + _STEP + len(form)])]
    return places
