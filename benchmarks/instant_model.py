"""An OpenAI-compatible server whose model costs nothing."""

import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer


@asynccontextmanager
async def instant_model(
    reply: Callable[[list[dict[str, str]]], str], rate_limit: int | None = None
) -> AsyncIterator[str]:
    """Serves on loopback, and gives its base URL. `reply` makes a turn's text of the messages so far.

    It answers 429 to a request that would make more than `rate_limit` within one second.
    """
    accepted: deque[float] = deque(maxlen=rate_limit or 1)

    async def models(_request: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [{"id": "instant"}]})

    async def complete(request: web.Request) -> web.Response:
        if len(accepted) == rate_limit and time.monotonic() - accepted[0] < 1:
            return web.json_response({"error": {"message": "Rate limit reached"}}, status=429)
        accepted.append(time.monotonic())
        message = {"role": "assistant", "content": reply((await request.json())["messages"])}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return web.json_response({"id": "0", "object": "chat.completion", "created": 0, "choices": choices})

    app = web.Application(client_max_size=0)  # no limit
    app.add_routes([web.get("/v1/models", models), web.post("/v1/chat/completions", complete)])
    async with TestServer(app) as server:
        yield str(server.make_url("/v1"))
