"""Searches a store's passages, which after an edit lie in two files."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from grepseek._native import HandOver
from grepseek.base import Deadline
from grepseek.search.assist.request import StaysExact, read_request
from grepseek.search.assist.source import (
    Cover,
    Covered,
    FirstLines,
    Line,
    Lines,
    LineSource,
    LocalSource,
    Lookup,
    best_of,
)
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.sequence import CheckedPipeline, read_steps
from grepseek.search.documents.records import StoreState
from grepseek.search.documents.store import DocumentStore, NeedsWholeCorpus
from grepseek.search.engine.execute import Execution
from grepseek.search.engine.plan import make_plan
from grepseek.search.file.answer import answer
from grepseek.search.file.mapped_file import MappedFile
from grepseek.search.identity import Identity
from grepseek.search.interface import OpenCorpus
from grepseek.search.query import BestPassages, Query
from grepseek.search.result import Result


class PassageSearch:
    def __init__(self, store: DocumentStore, *, use_sketch: bool) -> None:
        self._older = MappedFile(store.older, use_sketch=use_sketch, is_only_blanked=True)
        self._recent = MappedFile(store.recent, use_sketch=False)

    def search(self, query: Query, state: StoreState, deadline: Deadline, corpus: OpenCorpus) -> Result:
        """Raises `NeedsWholeCorpus` and `OutOfTime`."""
        if isinstance(query.asked, BestPassages):
            query = query._replace(asked=query.asked._replace(numbered=False))  # Each names its own file.
        elif not (state.is_whole or (query.assist and _is_only_ranked(query.asked))):
            raise NeedsWholeCorpus
        source, execution = self.source(state, deadline, query.max_bytes)

        def run_exactly(step: CheckedPipeline, room: int) -> Result:
            if not state.is_whole:
                raise NeedsWholeCorpus
            return Execution(execution.path, execution.snapshot, deadline, room).run(make_plan(step.calls))

        try:
            return answer(query, run_exactly, execution, source, corpus)
        finally:
            self._older.drop_faulty_sketch(self._older.current(quiet=True))

    def source(self, state: StoreState, deadline: Deadline, max_bytes: int) -> tuple[LineSource, Execution]:
        """All the passages, and the file that has most of them, which says how rare each word is."""
        older = Execution(self._older.path, self._older.current(quiet=True), deadline, max_bytes)
        if not state.recent_size:
            return LocalSource(older), older
        recent = Execution(self._recent.path, self._recent.current(), deadline, max_bytes)
        source = _RecentAndOlder(LocalSource(recent), state.recent_size, LocalSource(older))
        larger, smaller = (older, recent) if state.older_size >= state.recent_size else (recent, older)
        return source, replace(larger, beside=(smaller.snapshot,))

    def build_sketch(self, report: Callable[[int], object]) -> int:
        return self._older.build_sketch(report)

    def identity(self) -> Identity:
        """Of a store that is whole."""
        return self._older.identity()


def _is_only_ranked(command: str) -> bool:
    """Whether its lines may come from anywhere, since it asks for no line's number or neighbours."""
    try:
        request = read_request(read_steps(command)[0].calls)
    except Refusal:
        return True
    except (StaysExact, HandOver):
        return False
    return not (request.numbered or request.needs_every_line or request.printing.context)


@dataclass(slots=True)
class _RecentAndOlder:
    """As one file, in which the recent lines come first."""

    recent: LocalSource
    size: int
    """Of the recent lines that have been committed. A writer may be adding more."""
    older: LocalSource

    def first_lines(self, *queries: FirstLines) -> list[Lines]:
        recent = self.recent.first_lines(*(one._replace(within=self.size) for one in queries))
        return list(map(self._joined, queries, recent, self.older.first_lines(*queries)))

    def best_lines(self, cover: Cover) -> list[Covered]:
        recent = [one for one in self.recent.best_lines(cover) if one[1][1] < self.size]
        older = [(score, self._moved(line)) for score, line in self.older.best_lines(cover)]
        return best_of([*recent, *older], cover.quota)

    def absent_words(self, lookup: Lookup) -> set[int]:
        return self.recent.absent_words(lookup) & self.older.absent_words(lookup)

    def _joined(self, query: FirstLines, recent: Lines, older: Lines) -> Lines:
        lines = [*recent.lines, *map(self._moved, older.lines)]
        if len(lines) > query.limit or not recent.complete:
            return Lines.cut_short(lines[: query.limit])
        return Lines(lines, older.complete, self.size + older.span)

    def _moved(self, line: Line) -> Line:
        return line[0], line[1] + self.size, line[2]
