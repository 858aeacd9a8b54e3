"""Running a long tool call, so that its client hears that it is alive and can cancel it."""

import asyncio
import threading
from collections.abc import Callable
from itertools import count

from mcp.server.mcpserver import Context

from grepseek.base import in_background

_SECONDS_BETWEEN_REPORTS = 5.0

Work = Callable[[Callable[[str], None], threading.Event], str]
"""Is given a function with which to say what it is doing, and an event that is set if nobody wants it."""


async def with_progress(context: Context, work: Work) -> str:
    """A client that counts progress as a sign of life then waits past its usual limit of about a minute."""
    loop, cancel, news = asyncio.get_running_loop(), threading.Event(), asyncio.Queue[str]()

    def tell(doing: str) -> None:
        if not cancel.is_set():
            loop.call_soon_threadsafe(news.put_nowait, doing)

    async def report() -> None:
        doing = "Starting"
        for number in count():
            await context.report_progress(number, message=doing)
            try:
                doing = await asyncio.wait_for(news.get(), _SECONDS_BETWEEN_REPORTS)
            except TimeoutError:
                continue

    reporting = asyncio.create_task(report())
    try:
        return await asyncio.wrap_future(in_background(lambda: work(tell, cancel)))
    finally:
        cancel.set()
        reporting.cancel()
