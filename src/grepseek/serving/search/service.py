"""Runs the server's searches: from the cache, or on a bounded set of threads."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, TypeAlias

from grepseek.base import in_background
from grepseek.corpus import DocumentCorpus, write_result, write_result_in_pieces
from grepseek.search import Description, Identity, MappedFile, Query, Result
from grepseek.serving.search.metrics import Metrics
from grepseek.serving.search.result_cache import ResultCache, is_repeatable
from grepseek.serving.search.workers import OutputBudget, Workers

if TYPE_CHECKING:
    from grepseek.search import Corpus, Folder, ShardedCorpus

Servable: TypeAlias = "Corpus | DocumentCorpus | Folder | ShardedCorpus"
"""A corpus that lies on this machine, at its `path`."""
SMALL_OUTPUT = 2 << 20
_ROOM_FOR_LARGE_OUTPUTS = 300 << 20


class Overloaded(Exception):
    pass


class SearchService:
    """Everything but `_run` happens on the event loop, so there are no locks."""

    def __init__(self, corpus: "Servable", *, workers: int, max_pending: int, cache_bytes: int) -> None:
        self.metrics = Metrics()
        self.batch_width = min(workers, max_pending, 16)
        self._corpus = corpus
        # A folder's own files have no one identity, so nothing found in them is kept.
        is_raw = not isinstance(corpus, DocumentCorpus) and corpus.describe().raw
        is_one_file = not (is_raw or isinstance(corpus, DocumentCorpus))
        self._file = MappedFile(corpus.path, use_sketch=False) if is_one_file else None
        self._workers = Workers(workers, self._run)
        self._lister = ThreadPoolExecutor(1, "grepseek-files")
        self._room = OutputBudget(_ROOM_FOR_LARGE_OUTPUTS)
        self._pending, self._max_pending = 0, max_pending
        self._cache = ResultCache(cache_bytes) if cache_bytes and not is_raw else None
        self.metrics.pending.set_function(lambda: self._pending)
        self.metrics.cache_bytes.set_function(lambda: self._cache.size if self._cache else 0)

    async def describe(self) -> Description:
        """On a thread, since documents that have changed are read first."""
        return await asyncio.wrap_future(in_background(self._corpus.describe))

    async def identity(self) -> Identity:
        return await asyncio.wrap_future(in_background(self._corpus.identity))

    async def files(self, path: str) -> bytes:
        """The answer as it is sent. Listings take turns, so that many take no more than one core."""
        listing = self._lister.submit(lambda: json.dumps({"files": self._corpus.files(path)}).encode())
        return await asyncio.wrap_future(listing)

    def stamp(self) -> Hashable:
        """The corpus's identity now, or None if it has none. Raises `GrepSeekError` if it cannot be read."""
        if isinstance(self._corpus, DocumentCorpus):
            return self._corpus.version()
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

    async def search(self, query: Query) -> bytes | None:
        """The result as it is sent, or None if it needs `search_large`. Cancelling this stops the search."""
        with self._counting() as outcome:
            answer, outcome[0] = await self._answer(query)
        return answer

    @asynccontextmanager
    async def search_large(self, query: Query) -> AsyncIterator[Iterator[bytes]]:
        """The result in pieces, once there is room for it. The room is free again after the block."""
        async with self._room.take(query.max_bytes) as keep:
            with self._counting() as outcome:
                result = await self._workers.run(query)
                outcome[0] = _outcome(result)
            keep(len(result.stdout))
            yield write_result_in_pieces(result)

    def close(self) -> None:
        self._workers.close()
        self._lister.shutdown(cancel_futures=True)

    @contextmanager
    def _counting(self) -> Iterator[list[str]]:
        """The block says how the search ended, or gives "" if it is to be run again."""
        started, outcome = time.perf_counter(), ["failed"]
        try:
            yield outcome
        except asyncio.CancelledError:
            outcome[0] = "cancelled"
            raise
        finally:
            if outcome[0]:
                self.metrics.searches.labels(outcome[0]).inc()
        if outcome[0]:
            self.metrics.seconds.observe(time.perf_counter() - started)

    async def _answer(self, query: Query) -> tuple[bytes | None, str]:
        # Documents that have changed are read by the search, on its own thread.
        stamp = None if self._cache is None else self.stamp()
        cache = None if stamp is None else self._cache
        if cache is not None and (answer := cache.get(stamp, query)):
            return answer, "cache"
        result = await self._workers.run(query._replace(max_bytes=min(query.max_bytes, SMALL_OUTPUT)))
        if result.truncated and query.max_bytes > SMALL_OUTPUT:
            return None, ""
        answer = write_result(result)
        # A search that overlapped a change to the file may have seen either state.
        if cache is not None and is_repeatable(query, result) and self.stamp() == stamp:
            cache.put(stamp, query, answer)
        return answer, _outcome(result)

    def _run(self, query: Query) -> Result:
        """The timeout starts here, so that a long queue is never blamed on the command."""
        with self.metrics.running.track_inprogress():
            return self._corpus.search(query)


def _outcome(result: Result) -> str:
    return "timed_out" if result.timed_out else result.route or "refused"
