"""A corpus of documents, which knows what it could not read and can follow their changes."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from grepseek.base import GrepSeekError, Stamp, hold, renewed_in_children, stamp_of
from grepseek.corpus.documents.build import OnProgress, build_roots
from grepseek.corpus.documents.document import ReadOptions
from grepseek.corpus.documents.report import report_build
from grepseek.corpus.documents.watch import Watch
from grepseek.search import (
    Corpus,
    Description,
    Identity,
    Locations,
    Query,
    Result,
    Root,
    Why,
    explain_missing,
    unasked,
    warn_of_left_out,
    without_questions,
)

_log = logging.getLogger(__name__)


class DocumentCorpus(Corpus):
    """With `watch`, each command sees every edit that was finished before it began.

    Without it, the documents are read again only if their corpus in the cache is deleted or replaced,
    which no other GrepSeek does once a run has asked for its `identity`.
    `typed` is what messages call the roots.
    """

    def __init__(
        self,
        roots: Sequence[Root],
        *,
        watch: bool = False,
        sketch: bool = True,
        encoding: str | None = None,
        on_progress: OnProgress | None = None,
        typed: Locations | None = None,
    ) -> None:
        self._roots = list(roots)
        self._options = ReadOptions(encoding=encoding)
        self._on_progress = on_progress
        self._typed = typed or [root.path for root in roots]
        self._watch = Watch(roots) if watch else None
        self._built: Stamp | None = None
        """None while the last build has not succeeded."""
        self._hold: BinaryIO | None = None
        self.renew_after_fork()
        try:
            self._build()
            report_build(self.build, self._typed)
        except BaseException:
            self._stop_watching()
            raise
        super().__init__(self.build.corpus, sketch=sketch)
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        self._refreshing = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        options: dict[str, Any] = {"sketch": self._use_sketch, "encoding": self._options.encoding}
        return partial(DocumentCorpus, watch=self._watch is not None, **options), (self._roots,)

    def is_stale(self) -> bool:
        """Whether the next command may have to read documents first. This never waits."""
        if not self._refreshing.acquire(blocking=False):
            return True
        try:
            return self._is_stale()
        finally:
            self._refreshing.release()

    def search(self, query: Query) -> Result:
        self._refresh()
        return explain_missing(super().search(query), query, self.build.why_missing)

    def holds_files(self) -> bool:
        return True

    def describe(self) -> Description:
        self._refresh()
        return replace(self.build.description, size=super().describe().size)

    def identity(self) -> Identity:
        self._refresh()
        if self._watch is None and self._hold is None:
            self._hold = hold(self.path.parent)
        return replace(self.build.identity, text=super().identity().text)

    def leave_out_questions(self, files: Sequence[Path]) -> bool:
        roots = without_questions(self._roots, files)
        with self._refreshing:
            if roots == self._roots:
                return True
            self._stop_watching()
            self._roots, self._watch = roots, self._watch and Watch(roots)
            self._build_again()
        warn_of_left_out([each for each in self.build.left_out if each[1] == Why.Questions])
        if not self.build.passages:
            raise GrepSeekError("the corpus has no text to search but the questions themselves")
        return True

    def close(self) -> None:
        super().close()
        self._let_go()
        self._stop_watching()

    def _all_files(self, *_: object) -> Sequence[str]:
        self._refresh()
        return self.build.names

    def _stop_watching(self) -> None:
        if self._watch is not None:
            self._watch.close()

    def _is_stale(self) -> bool:
        # The cache may be deleted at any time.
        return (self._watch is not None and self._watch.is_stale()) or stamp_of(self.path) != self._built

    def _refresh(self) -> None:
        with self._refreshing:
            if self._open_file is None or not self._is_stale():
                return
            before = self.build
            self._build_again()
            if self._watch is None and self.build.documents != before.documents:
                _log.warning("the documents have changed, and searches now see them as they are")
            if self.build.read or unasked(self.build.left_out) != unasked(before.left_out):
                with suppress(GrepSeekError):  # It may be empty for a while.
                    report_build(self.build, self._typed)

    def _let_go(self) -> None:
        if self._hold is not None:
            self._hold.close()
        self._hold = None

    def _build_again(self) -> None:
        was_held = self._hold is not None
        self._let_go()
        self._build()
        if self.build.corpus != self.path:
            self._switch_to(self.build.corpus)
        if was_held:
            self._hold = hold(self.path.parent)

    def _build(self) -> None:
        self._built = None
        if self._watch is not None:
            self._watch.start_again()
        self.build = build_roots(self._roots, self._options, self._on_progress)
        """The latest that succeeded."""
        self._built = self.build.stamp
