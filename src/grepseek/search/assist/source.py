"""The one question that assisted search asks of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from grepseek import _native
from grepseek.search.assist.request import Term
from grepseek.search.execute import Execution
from grepseek.search.filters import LineFilter

_MOST_BYTES = 16 << 20


@dataclass(frozen=True, slots=True)
class Lines:
    lines: list[bytes]
    """In file order, without their newlines."""
    complete: bool
    """No later line matches, as far as the search was to go."""
    span: int
    """The bytes that they come from: all those searched if complete, or else up to the last line."""


class LineSource(Protocol):
    def first_lines(self, terms: Sequence[Term], limit: int, within: int | None = None) -> Lines:
        """The first lines that pass every term and start before byte `within`."""


@dataclass(frozen=True, slots=True)
class LocalSource:
    execution: Execution

    def first_lines(self, terms: Sequence[Term], limit: int, within: int | None = None) -> Lines:
        try:
            return self._first_lines(terms, limit, within)
        except _native.HandOver:
            # Whole words take a regex, which some lines do not get. Candidates are checked again anyway.
            return self._first_lines([replace(term, word=False) for term in terms], limit, within)

    def _first_lines(self, terms: Sequence[Term], limit: int, within: int | None) -> Lines:
        stages = [*map(_stage, terms), _native.Stage.head(limit)]
        output, exit_code = bytearray(), None
        with self.execution.search(stages, "lenient", within) as search:
            while exit_code is None and len(output) < _MOST_BYTES:
                more, exit_code = search.read(self.execution.deadline.next_wait())
                output += more
        lines = bytes(output).split(b"\n")[:-1]
        complete = exit_code is not None and len(lines) < limit
        size = self.execution.snapshot.size
        return Lines(lines, complete, min(size, within or size) if complete else search.consumed())


def _stage(term: Term) -> _native.Stage:
    if term.exact:
        return _native.Stage.filter(
            LineFilter(list(term.texts), fixed=not term.regex, ignore_case=term.ignore_case, word=term.word)
        )
    return _native.Stage.spelling(term.forms, term.word)
