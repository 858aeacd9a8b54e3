"""The search server's HTTP routes."""

import asyncio
import json
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import asdict
from functools import partial
from http import HTTPStatus
from itertools import islice
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from grepseek.base import GrepSeekError
from grepseek.corpus import Route, write_description, write_error
from grepseek.search import Query
from grepseek.serving.access import Rejected, check_not_a_web_page, check_token
from grepseek.serving.search.queries import (
    BadRequest,
    read_batch,
    read_find_query,
    read_path,
    read_query,
)
from grepseek.serving.search.service import Overloaded, SearchService

_JSON = "application/json"
_HEALTH_ROUTE = "/health"
_SECONDS_TO_TRANSFER = 60
_LARGEST_REQUEST = 4 << 20
_TOO_LARGE = f"a request may have at most {_LARGEST_REQUEST >> 20} MiB"
_STATUS_HEADERS: dict[int, dict[str, str]] = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}


def make_app(service: SearchService, token: str | None) -> web.Application:
    routes = _Routes(service, token)
    app = web.Application(middlewares=[routes.guard], client_max_size=_LARGEST_REQUEST)
    app.router.add_post(Route.SEARCH, partial(routes.search, read_query))
    app.router.add_post(Route.FIND, partial(routes.search, read_find_query))
    app.router.add_post(Route.FILES, routes.files)
    app.router.add_post(Route.BATCH, routes.batch)
    app.router.add_post(Route.DESCRIBE, routes.describe)
    app.router.add_post(Route.IDENTITY, routes.identity)
    app.router.add_get(_HEALTH_ROUTE, routes.health)
    app.router.add_get("/metrics", routes.metrics)
    return app


class _Routes:
    def __init__(self, service: SearchService, token: str | None) -> None:
        self._service, self._token = service, token

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Checks the caller, and gives every failure a status and a reason."""
        try:
            check_not_a_web_page(request.headers, has_token=self._token is not None)
            if self._token is not None and request.path != _HEALTH_ROUTE:
                check_token(request.headers, self._token)
            return await handler(request)
        except Rejected as error:
            return self._reject(error.status, str(error))
        except BadRequest as error:
            return self._reject(HTTPStatus.BAD_REQUEST, str(error))
        except Overloaded as error:
            return self._reject(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        except web.HTTPRequestEntityTooLarge as error:
            return self._reject(error.status, _TOO_LARGE)
        except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
            known = [
                route for route in request.app.router.routes() if route.resource and route.method != "HEAD"
            ]
            listed = ", ".join(f"{route.method} {route.get_info()['path']}" for route in known)
            return self._reject(error.status, f"the routes are {listed}")
        except (GrepSeekError, OSError) as error:
            return _error_response(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))

    async def search(self, read: Callable[[Any], Query], request: web.Request) -> web.StreamResponse:
        # Admission lasts until the answer has left, so it bounds what slow clients make us hold.
        with self._service.admit(1):
            query = read(await _read_json(request))
            if (answer := await self._service.search(query)) is not None:
                response: web.StreamResponse = web.Response(body=answer, content_type=_JSON)
                await response.prepare(request)
                await _send(request, response.write_eof())
                return response
            async with self._service.search_large(query) as pieces:
                response = web.StreamResponse(headers={"Content-Type": _JSON})
                await response.prepare(request)
                await _send(request, _write_each(response, pieces))
        return response

    async def batch(self, request: web.Request) -> web.StreamResponse:
        """One result a line, in order. Only a few are held at a time, however long the batch."""
        with self._service.admit(1):
            queries = read_batch(await _read_json(request))
        width = min(len(queries), self._service.batch_width)
        with self._service.admit(width):
            response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
            await response.prepare(request)
            searches = (asyncio.create_task(self._line(query)) for query in queries)
            started = deque(islice(searches, width))
            try:
                for query in queries:
                    if (line := await started.popleft()) is not None:
                        await _send(request, response.write(line))
                    else:
                        await self._send_large_line(request, response, query)
                    started.extend(islice(searches, 1))
            finally:
                for search in started:
                    search.cancel()
        return response

    async def files(self, request: web.Request) -> web.Response:
        with self._service.admit(1):
            listed = await self._service.files(read_path(await _read_json(request)))
        return web.Response(body=listed, content_type=_JSON)

    async def describe(self, _request: web.Request) -> web.Response:
        return web.Response(body=write_description(await self._service.describe()), content_type=_JSON)

    async def identity(self, _request: web.Request) -> web.Response:
        return web.json_response(asdict(await self._service.identity()))

    async def health(self, _request: web.Request) -> web.Response:
        try:
            self._service.stamp()
        except GrepSeekError:
            # This route needs no token, so it names no path.
            return _error_response(HTTPStatus.SERVICE_UNAVAILABLE, "the corpus cannot be read")
        return web.json_response({"status": "ok"})

    async def metrics(self, _request: web.Request) -> web.Response:
        text = generate_latest(self._service.metrics.registry)
        return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _send_large_line(
        self, request: web.Request, response: web.StreamResponse, query: Query
    ) -> None:
        """Only in its turn: a later line that took the room first could never give it back."""
        async with AsyncExitStack() as room:
            try:
                pieces = await room.enter_async_context(self._service.search_large(query))
            except (GrepSeekError, OSError) as error:
                pieces = iter([write_error(str(error))])
            await _send(request, _write_each(response, pieces))

    async def _line(self, query: Query) -> bytes | None:
        try:
            return await self._service.search(query)
        except (GrepSeekError, OSError) as error:
            return write_error(str(error))

    def _reject(self, status: int, reason: str) -> web.Response:
        self._service.metrics.rejections.labels(int(status)).inc()
        return _error_response(status, reason)


def _error_response(status: int, reason: str) -> web.Response:
    headers = _STATUS_HEADERS.get(status)
    return web.Response(status=status, body=write_error(reason), content_type=_JSON, headers=headers)


async def _read_json(request: web.Request) -> Any:
    if request.content_type != _JSON:
        raise Rejected(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"send the header Content-Type: {_JSON}")
    if (request.content_length or 0) > _LARGEST_REQUEST:
        raise Rejected(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _TOO_LARGE)
    try:
        async with asyncio.timeout(_SECONDS_TO_TRANSFER):
            return json.loads(await request.read())
    except TimeoutError:
        raise Rejected(HTTPStatus.REQUEST_TIMEOUT, "the request's body never arrived") from None
    except (ValueError, RecursionError, web.RequestPayloadError) as error:
        raise BadRequest(f"the request is not JSON: {error}") from None


async def _write_each(response: web.StreamResponse, pieces: Iterator[bytes]) -> None:
    for piece in pieces:
        await response.write(piece)


async def _send(request: web.Request, sending: Awaitable[object]) -> None:
    """Hang up on a client that has stopped reading."""
    try:
        async with asyncio.timeout(_SECONDS_TO_TRANSFER):
            await sending
    except (TimeoutError, ConnectionError):
        if request.transport is not None:
            request.transport.abort()
        raise asyncio.CancelledError from None
