"""A bound on the bytes of output that the server holds at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager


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
