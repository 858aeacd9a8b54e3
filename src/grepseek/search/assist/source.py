"""What assisted search asks of a corpus: its first lines of a kind, its best, and the words it lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Protocol

from grepseek import _native
from grepseek.search.assist.term import Term
from grepseek.search.assist.wording import Wording
from grepseek.search.engine.execute import Execution
from grepseek.search.engine.kernel import Hits, start_search

_MOST_BYTES = 16 << 20

Line = tuple[bytes, int, int]
"""Its bytes with their newline, its offset, and its number if that was asked for."""


class FirstLines(NamedTuple):
    """The first lines that pass every term and start before byte `within`."""

    terms: Sequence[Term]
    limit: int
    within: int | None = None
    numbered: bool = False


class Lines(NamedTuple):
    lines: list[Line]
    """In file order."""
    complete: bool
    """No later line matches, as far as the search was to go."""
    span: int
    """The bytes that they come from: all those searched if complete, or else up to the last line."""

    @classmethod
    def cut_short(cls, lines: list[Line]) -> "Lines":
        last, offset, _ = lines[-1]
        return cls(lines, False, offset + len(last))


class Quota(NamedTuple):
    wanted: int
    """Lines after so many are kept only if they score half as much as the best."""
    most: int
    closely: bool
    """A line also scores for where and how often it has a word."""
    least_share: int
    """No line is kept that scores under so many hundredths of the best."""


class Cover(NamedTuple):
    """The lines that pass every term and have most of the words, the rarer counting for more."""

    wording: Wording
    terms: Sequence[Term]
    quota: Quota
    numbered: bool = False


class Lookup(NamedTuple):
    """The words that are in none of the lines that pass every term."""

    wording: Wording
    terms: Sequence[Term]


Covered = tuple[int, Line]
"""A line after its score."""


def best_of(found: Iterable[Covered], quota: Quota) -> list[Covered]:
    """What one cover would find, from what it found in each part of the corpus."""
    best = sorted(found, key=lambda one: (-one[0], one[1][1]))[: quota.most]
    floor = _native.Cover.floor([score for score, _ in best], quota)
    before = accumulate((len(line[0]) for _, line in best), initial=0)
    return [one for one, size in zip(best, before, strict=False) if one[0] >= floor and size < _MOST_BYTES]


class LineSource(Protocol):
    def first_lines(self, *queries: FirstLines) -> list[Lines]:
        """The queries run at the same time."""

    def best_lines(self, cover: Cover) -> list[Covered]:
        """Best first."""

    def absent_words(self, lookup: Lookup) -> set[int]:
        """Their indexes in the wording."""


@dataclass(slots=True)
class LocalSource:
    execution: Execution

    def first_lines(self, *queries: FirstLines) -> list[Lines]:
        searches: list[_native.Search] = []
        try:
            for terms, limit, within, numbered in queries:
                stages = [
                    *(_native.Stage.term(term.compiled) for term in terms),
                    _native.Stage.lines(1, limit),
                ]
                wanted: Hits = "numbered hits" if numbered else "hits"
                searches.append(start_search(self.execution.snapshot, stages, wanted, within))
            return list(map(self._finish, queries, searches))
        finally:
            for search in searches:
                search.cancel()

    def best_lines(self, cover: Cover) -> list[Covered]:
        snapshot, terms = self.execution.snapshot, [term.compiled for term in cover.terms]
        search = _native.Cover(snapshot.mapping, snapshot.sketch, cover.wording.compiled, terms, cover.quota)
        self._complete(search)
        return best_of(search.take_lines(cover.numbered), cover.quota)

    def absent_words(self, lookup: Lookup) -> set[int]:
        snapshot, terms = self.execution.snapshot, [term.compiled for term in lookup.terms]
        search = _native.Lookup(snapshot.mapping, snapshot.sketch, lookup.wording.compiled, terms)
        self._complete(search)
        return set(search.unfound())

    def _complete(self, search: _native.Cover | _native.Lookup) -> None:
        while not search.advance(self.execution.deadline.next_wait()):
            pass

    def _finish(self, query: FirstLines, search: _native.Search) -> Lines:
        while search.read(self.execution.deadline.next_wait())[1] is None:
            pass
        lines, all_taken = search.take_hits(_MOST_BYTES)
        if all_taken and len(lines) < query.limit:
            size = self.execution.snapshot.size
            return Lines(lines, True, min(size, query.within or size))
        return Lines.cut_short(lines)
