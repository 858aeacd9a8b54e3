"""Runs the server's searches: from the cache, or on a bounded set of threads."""

import asyncio
import threading
import time
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, runtime_checkable

from grepseek.corpus.documents.watched_corpus import WatchedCorpus
from grepseek.search.mapped_file import MappedFile
from grepseek.search.result import Description, Result
from grepseek.serving.messages import write_result
from grepseek.serving.metrics import Metrics
from grepseek.serving.queries import Query
from grepseek.serving.result_cache import ResultCache, is_repeatable


@runtime_checkable
class Servable(Protocol):
    """A Searcher of one file or folder, whose commands can be cancelled."""

    path: Path

    def run(
        self, command: str, *, timeout: float, max_bytes: int, assist: bool, cancel: threading.Event
    ) -> Result: ...

    def describe(self) -> Description: ...


class Overloaded(Exception):
    pass


class SearchService:
    """Everything but `_run` happens on the event loop, so there are no locks."""

    def __init__(self, corpus: Servable, *, workers: int, max_pending: int, cache_bytes: int) -> None:
        self.metrics = Metrics()
        self.batch_width = min(workers, max_pending, 16)
        self._corpus = corpus
        # A folder's own files have no one identity, so nothing found in them is kept.
        self._file = None if corpus.describe().raw else MappedFile(corpus.path, use_sketch=False)
        self._threads = ThreadPoolExecutor(workers, "grepseek-search")
        self._pending, self._max_pending = 0, max_pending
        self._cache = ResultCache(cache_bytes) if cache_bytes and self._file else None
        self.metrics.pending.set_function(lambda: self._pending)
        self.metrics.cache_bytes.set_function(lambda: self._cache.size if self._cache else 0)

    def describe(self) -> Description:
        return self._corpus.describe()

    def stamp(self) -> Hashable:
        """The corpus's identity now. Raises `GrepSeekError` if it cannot be read."""
        return self._file.current().stamp if self._file else None

    @contextmanager
    def admit(self, searches: int) -> Iterator[None]:
        if self._pending + searches > self._max_pending:
            raise Overloaded(f"the server is overloaded, with {self._pending} searches pending; try again")
        self._pending += searches
        try:
            yield
        finally:
            self._pending -= searches

    async def search(self, query: Query) -> bytes:
        """The result as it is sent. Cancelling this stops the search."""
        started, outcome = time.perf_counter(), "failed"
        try:
            answer, outcome = await self._answer(query)
        except asyncio.CancelledError:
            outcome = "cancelled"
            raise
        finally:
            self.metrics.searches.labels(outcome).inc()
        self.metrics.seconds.observe(time.perf_counter() - started)
        return answer

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def _answer(self, query: Query) -> tuple[bytes, str]:
        # Documents that have changed are read by the search, on its own thread.
        is_stale = isinstance(self._corpus, WatchedCorpus) and self._corpus.is_stale()
        cache = None if is_stale else self._cache
        if cache is not None:
            stamp = self.stamp()
            if answer := cache.get(stamp, query):
                return answer, "cache"
        cancel = threading.Event()
        try:
            result = await asyncio.get_running_loop().run_in_executor(self._threads, self._run, query, cancel)
        except asyncio.CancelledError:
            cancel.set()
            raise
        answer = write_result(result)
        # A search that overlapped a change to the file may have seen either state.
        if cache is not None and is_repeatable(query, result) and self.stamp() == stamp:
            cache.put(stamp, query, answer)
        return answer, "timed_out" if result.timed_out else result.route

    def _run(self, query: Query, cancel: threading.Event) -> Result:
        """The timeout starts here, so that a long queue is never blamed on the command."""
        with self.metrics.running.track_inprogress():
            return self._corpus.run(
                query.command,
                timeout=query.timeout,
                max_bytes=query.max_bytes,
                assist=query.assist,
                cancel=cancel,
            )
