"""Answers a query from a store of documents: in their texts, or in their passages."""

import time
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from grepseek import _native
from grepseek.base import Deadline, stamp_of
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.rules import paths_read
from grepseek.search.command.sequence import CheckedPipeline, read_unexpanded
from grepseek.search.documents.line_places import places_of_lines
from grepseek.search.documents.records import StoreState
from grepseek.search.documents.store import DocumentStore
from grepseek.search.documents.tree import DocumentTree
from grepseek.search.file.file_field import scope_of
from grepseek.search.file.sketch_file import SMALLEST_SKETCHED
from grepseek.search.interface import OpenCorpus
from grepseek.search.query import Query
from grepseek.search.result import CORPUS_NAME, Deferred, Result
from grepseek.search.selection.folder_walk import Root
from grepseek.search.tree.cache import Report
from grepseek.search.tree.commands import RunExactly, run_in_folder
from grepseek.search.tree.execution import FolderExecution
from grepseek.search.tree.mirror import Mirror
from grepseek.text import Passage, stored_name

if TYPE_CHECKING:
    from grepseek.search.documents.passage_search import PassageSearch


class DocumentSearch:
    def __init__(self, store: DocumentStore, tree: DocumentTree, roots: Sequence[Root]) -> None:
        self.store, self.tree, self._roots = store, tree, roots
        self._texts: tuple[object, _native.Files] | None = None
        """With what they were worked out from."""

    @cached_property
    def passages(self) -> "PassageSearch":
        from grepseek.search.documents.passage_search import PassageSearch  # Most commands never need it.

        return PassageSearch(self.store, use_sketch=self.tree.uses_pack)

    def search(
        self, query: Query, state: StoreState, deadline: Deadline, corpus: OpenCorpus, *, is_current: bool
    ) -> Result:
        """The store `is_current` if it agrees with the tree. Raises `NeedsWholeCorpus` and `OutOfTime`."""
        if not isinstance(command := query.asked, str) or query.only_passages or names_the_passages(command):
            return self.passages.search(query, state, deadline, corpus)
        files = self.texts(state, is_current=is_current)
        within = set[str]()
        for path in query.within:
            deadline.next_wait()  # A request may name a thousand globs.
            if not (names := corpus.files(path)):
                return Result.failed(f"no file matches {path!r}")
            within.update(names)
        files = files.only(within) if query.within else files
        execution = FolderExecution(files, "", Mirror(0), deadline, query.max_bytes)
        assistance = partial(self._assisted, query, state, corpus) if query.assist else None
        result = run_in_folder(command, execution, self._roots, assistance)
        # In place, since a copy would add a tenth to the time of a small search.
        object.__setattr__(
            result,
            "placed_by",
            Deferred(places_of_lines, self.store, result.stdout, result.printed_as, time.time_ns()),
        )
        return result

    def texts(self, state: StoreState, *, is_current: bool) -> _native.Files:
        """The files that have one."""
        key = state.marks, state.removals, is_current, self.tree.generation
        if (texts := self._texts) is None or texts[0] != key:
            files = self.tree.latest()
            lacking = [record.name for record in self.store.records.notable() if record.text_size is None]
            if not is_current:
                lacking += [name for name, *_ in files.compare("", set(self.store.records.marks("")))[0]]
            texts = self._texts = key, files.without(lacking)
        return texts[1]

    def texts_to_pack(self, state: StoreState) -> _native.Files | None:
        """Of a store that is current. None unless a new pack would pay for itself."""
        # Sorting out the texts takes a look at every folder, which most edits can do without.
        if not (self.tree.uses_pack and self.tree.is_far_behind(self.tree.latest())):
            return None
        # OCR will change their texts, and not their stamps.
        unfinished = [record.name for record in self.store.records.unfinished()]
        texts = self.texts(state, is_current=True).without(unfinished)
        return texts if self.tree.is_far_behind(texts) else None

    def index(self, texts: _native.Files | None, report: Report, unsettled: Collection[str] = ()) -> None:
        """Pack what `texts_to_pack` gave, and build the passages' sketch if it would pay for itself.

        The text of an `unsettled` file could yet change with no change to its stamp, so it is not packed.
        """
        if not self.tree.uses_pack:
            return
        if texts is not None:
            self.tree.pack(report, lambda: texts.without(list(unsettled)))
        if sum(stamp_of(self.store.older)[:1]) >= SMALLEST_SKETCHED and not self.store.has_fresh_sketch():
            self.passages.build_sketch(report)

    def passages_of(self, file: str) -> list[Passage]:
        """`file` is as its passages name it."""
        records = self.store.records
        is_escaped = "\\x" in file and records.get(file) is None
        names = (
            [name for name in records.names_with_passages() if stored_name(name) == file]
            if is_escaped
            else [file]
        )
        lines = (line for name in names if (record := records.get(name)) for line in self.store.lines(record))
        return [Passage.parse(line.decode()) for line in lines if line.strip()]

    def _assisted(
        self,
        query: Query,
        state: StoreState,
        corpus: OpenCorpus,
        steps: list[CheckedPipeline],
        run_exactly: RunExactly,
        execution: FolderExecution,
    ) -> Result:
        from grepseek.search.documents.assisted import assisted_in_texts

        scope = [scope_of(query.within, corpus.files)] if query.within else []
        source = partial(self.passages.source, state, max_bytes=execution.max_bytes)
        return assisted_in_texts(steps, run_exactly, execution, query.focus, source, scope)


def names_the_passages(command: str) -> bool:
    """Whether it reads `corpus.jsonl`, which no glob stands for."""
    if CORPUS_NAME not in command:
        return False
    try:
        calls = [call for pipeline in read_unexpanded(command) for call in pipeline]
        if any(call.program == "cd" for call in calls):
            return False
        return any(path.removeprefix("./") == CORPUS_NAME for call in calls for path in paths_read(call))
    except Refusal:
        return True
