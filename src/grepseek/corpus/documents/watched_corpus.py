"""A corpus of documents that follows their changes."""

import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from grepseek.corpus.documents.build import OnProgress, build_corpus
from grepseek.corpus.documents.manifest import Stamp, stamp_of
from grepseek.corpus.documents.readers import NOT_A_DOCUMENT
from grepseek.corpus.documents.report import report
from grepseek.corpus.documents.watch import Watch
from grepseek.errors import GrepSeekError
from grepseek.search.corpus import Corpus
from grepseek.search.folder_walk import Locations, roots_of
from grepseek.search.result import DEFAULT_MAX_BYTES, DEFAULT_TIMEOUT, Description, Result


class WatchedCorpus(Corpus):
    """Each command sees every edit that was finished before it began."""

    def __init__(
        self,
        sources: Locations,
        *,
        sketch: bool = True,
        encoding: str | None = None,
        on_progress: OnProgress | None = None,
    ) -> None:
        self._roots, self._encoding, self._on_progress = roots_of(sources), encoding, on_progress
        self._watch, self._refreshing = Watch(self._roots), threading.Lock()
        self._watch.start_again()
        try:
            build = build_corpus(self._sources, encoding=encoding, on_progress=on_progress)
            report(build, sources)
        except BaseException:
            self._watch.close()
            raise
        self._built: Stamp | None = stamp_of(build.corpus)
        """None while the last build has not succeeded."""
        self.build = build
        """The latest that succeeded."""
        super().__init__(build.corpus, sketch=sketch)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(WatchedCorpus, sketch=self._use_sketch, encoding=self._encoding), (self._sources,)

    def is_stale(self) -> bool:
        """Whether the next command may have to read documents first. This never waits."""
        if not self._refreshing.acquire(blocking=False):
            return True
        try:
            return self._is_stale()
        finally:
            self._refreshing.release()

    def run(
        self,
        command: str,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_bytes: int = DEFAULT_MAX_BYTES,
        assist: bool = False,
        question: str | None = None,
        shown: Collection[str] = (),
        rerank: bool = False,
        cancel: threading.Event | None = None,
    ) -> Result:
        with self._refreshing:
            if self._open_file is not None and self._is_stale():
                self._refresh()
        return super().run(
            command,
            timeout=timeout,
            max_bytes=max_bytes,
            assist=assist,
            question=question,
            shown=shown,
            rerank=rerank,
            cancel=cancel,
        )

    def describe(self) -> Description:
        unread = tuple(each for each in self.build.problems if each[1] != NOT_A_DOCUMENT)
        sources = tuple((str(root.path), root.name) for root in self._roots)
        return replace(super().describe(), unread=unread, sources=sources)

    def close(self) -> None:
        super().close()
        self._watch.close()

    @property
    def _sources(self) -> list[Path]:
        return [root.path for root in self._roots]

    def _is_stale(self) -> bool:
        # The cache may be deleted at any time.
        return self._watch.is_stale() or stamp_of(self.path) != self._built

    def _refresh(self) -> None:
        self._built = None
        self._watch.start_again()
        build = build_corpus(self._sources, encoding=self._encoding, on_progress=self._on_progress)
        self._built, self.build = stamp_of(build.corpus), build
        if build.read:
            with suppress(GrepSeekError):  # It may be empty for a while.
                report(build, self._sources)
