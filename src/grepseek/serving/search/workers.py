"""What bounds the server's work: its threads, and the bytes of output that it holds at a time."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from grepseek.base import GrepSeekError
from grepseek.search import Query, Result

QUICK_SECONDS = 0.05
"""How long a search may run out of turn. If it needs longer, it waits for its turn and starts again."""


class Workers:
    """Some threads for any search, and as many again so that quick ones get past slow ones."""

    def __init__(self, count: int, run: Callable[[Query], Result]) -> None:
        self._count, self._run = count, run
        self._in_turn = ThreadPoolExecutor(count, "grepseek-search")
        self._out_of_turn = ThreadPoolExecutor(count, "grepseek-quick")
        self._unfinished = 0
        self._last_quick_end = 0.0

    async def run(self, query: Query) -> Result:
        """Cancelling this stops the search."""
        cancel = threading.Event()
        query = query._replace(cancel=cancel)
        queued = self._in_turn.submit(self._run_in_turn, query)
        turn, patience = asyncio.wrap_future(queued), QUICK_SECONDS
        self._unfinished += 1
        try:
            while self._unfinished > self._count and not (queued.running() or queued.done()):
                # While quick searches keep ending, the queue is moving, and more threads would only slow it.
                if time.monotonic() - self._last_quick_end > QUICK_SECONDS:
                    return await self._run_out_of_turn(query) or await turn
                await asyncio.wait([turn], timeout=patience)
                patience *= 4
            return await turn
        finally:
            self._unfinished -= 1
            # The wrapper would pass a cancellation on only later, by when a worker may have taken the search.
            queued.cancel()
            turn.cancel()
            cancel.set()

    def close(self) -> None:
        for threads in (self._in_turn, self._out_of_turn):
            threads.shutdown(cancel_futures=True)

    def _run_in_turn(self, query: Query) -> Result:
        started = time.monotonic()
        result = self._run(query)
        if (ended := time.monotonic()) - started < QUICK_SECONDS:
            self._last_quick_end = ended
        return result

    async def _run_out_of_turn(self, query: Query) -> Result | None:
        brief = query._replace(timeout=min(query.timeout, QUICK_SECONDS))
        # A failure that is not for want of time comes again in its turn.
        with suppress(GrepSeekError):
            result = await asyncio.wrap_future(self._out_of_turn.submit(self._run, brief))
            return None if result.timed_out else result
        return None


class OutputBudget:
    def __init__(self, size: int) -> None:
        self._free = size
        self._line, self._freed = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def take(self, most: int) -> AsyncIterator[Callable[[int], None]]:
        """Waits its turn for `most` bytes. The block can then say how many it still needs."""
        async with self._line:
            while self._free < most:
                self._freed.clear()
                await self._freed.wait()
            self._free -= most
        held = most

        def keep(count: int) -> None:
            nonlocal held
            self._free, held = self._free + held - count, count
            self._freed.set()

        try:
            yield keep
        finally:
            keep(0)
