"""A corpus behind `grepseek serve`."""

import json
import logging
import random
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from itertools import islice
from typing import Any, TypeVar

from grepseek.base import GrepSeekError, check_cancelled
from grepseek.corpus.remote.connections import Connections
from grepseek.corpus.remote.messages import (
    Route,
    read_description,
    read_files,
    read_identity,
    read_result,
    read_token,
)
from grepseek.search import (
    DEFAULT_MAX_BYTES,
    DEFAULT_TIMEOUT,
    LONGEST_COMMAND,
    Description,
    Identity,
    OpenCorpus,
    Query,
    Result,
    check_limits,
)

Answer = TypeVar("Answer")
log = logging.getLogger(__name__)

_FIRST_CONTACT_SECONDS = 3.0
_SECONDS_IN_QUEUE = 120.0
"""How long past its own timeout a command may go unanswered before the server counts as hung."""
_SECONDS_TO_READ_A_CORPUS = 3600.0
_COMMANDS_A_BATCH = 128
"""So many of the longest commands, every character escaped, still fit in one request."""
_TRY_AGAIN = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE)


def connect(url: str, *, token: str | None = None, retry_for: float = 60.0) -> "Client":
    """The corpus of the server at `http://HOST:PORT` or `unix:SOCKET`.

    `token` defaults to `GREPSEEK_TOKEN`. While the server is away or overloaded, a search is tried
    again for `retry_for` seconds, and then raises `GrepSeekError`.
    """
    return Client(url, token, retry_for)


class Client(OpenCorpus):
    """Safe to share among threads, and to keep across a fork."""

    def __init__(self, url: str, token: str | None, retry_for: float) -> None:
        self.url = url
        self._retry_for = retry_for
        headers = {"Content-Type": "application/json"}
        if token := read_token(token):
            headers["Authorization"] = f"Bearer {token}"
        self._connections = Connections(url, headers)
        self._warned_at = float("-inf")
        # An empty batch shows now, and not hours into a run, that the address and token are right.
        self._ask(Route.BATCH, {"searches": []}, 0, 10, min(retry_for, _FIRST_CONTACT_SECONDS))

    def search(self, query: Query) -> Result:
        """The result is the one that the server's own corpus gives. It cannot be stopped once it is sent."""
        check_cancelled(query.cancel)
        route = Route.SEARCH if isinstance(query.asked, str) else Route.FIND
        return self._ask(route, _fields_of(query), 1, query.timeout + _SECONDS_IN_QUEUE, self._retry_for)[0]

    def run_many(
        self,
        commands: Iterable[str],
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_bytes: int = DEFAULT_MAX_BYTES,
        assist: bool = False,
    ) -> list[Result]:
        """Run many pipelines, several at a time. The results are in the order of the commands."""
        results: list[Result] = []
        check_limits(timeout, max_bytes)
        searches = (_fields_of(Query(command, timeout, max_bytes, assist)) for command in commands)
        while batch := list(islice(searches, _COMMANDS_A_BATCH)):
            seconds = timeout + _SECONDS_IN_QUEUE
            results += self._ask(Route.BATCH, {"searches": batch}, len(batch), seconds, self._retry_for)
        return results

    def describe(self) -> Description:
        return self._look_up(Route.DESCRIBE, {}, read_description)

    def files(self, path: str = "", *_: object, **__: object) -> list[str]:
        return self._look_up(Route.FILES, {"path": path}, read_files)

    def identity(self) -> Identity:
        return self._look_up(Route.IDENTITY, {}, read_identity, _SECONDS_TO_READ_A_CORPUS)

    def close(self) -> None:
        self._connections.close_idle()

    def __repr__(self) -> str:
        return f"connect({self.url!r})"

    def _look_up(
        self, route: str, fields: Any, read: Callable[[bytes], Answer], seconds: float = _SECONDS_IN_QUEUE
    ) -> Answer:
        with self._naming_the_server():
            return read(self._post(route, json.dumps(fields).encode(), seconds, self._retry_for)[1])

    def _ask(self, route: str, fields: Any, count: int, seconds: float, retry_for: float) -> list[Result]:
        with self._naming_the_server():
            status, body = self._post(route, json.dumps(fields).encode(), seconds, retry_for)
            results = [read_result(line) for line in body.splitlines()]
            if status != HTTPStatus.OK or len(results) != count:
                raise GrepSeekError(
                    f"it answered {count} searches with HTTP {status} and {len(results)} results"
                )
        return results

    @contextmanager
    def _naming_the_server(self) -> Iterator[None]:
        try:
            yield
        except GrepSeekError as error:
            raise GrepSeekError(f"the search server at {self.url} failed: {error}") from None

    def _post(self, route: str, request: bytes, seconds: float, retry_for: float) -> tuple[int, bytes]:
        """A search changes nothing, so sending it twice is safe."""
        pause, failed_at = 0.0, None
        while True:
            try:
                status, body = self._connections.post(route, request, seconds)
            except ConnectionError as error:
                # Whatever broke this connection has probably broken the idle ones.
                self._connections.close_idle()
                trouble = f"no answer ({error}). Is `grepseek serve` running there?"
            else:
                if status not in _TRY_AGAIN:
                    return status, body
                trouble = f"it is overloaded or restarting (HTTP {status})"
            now = time.monotonic()
            if failed_at is None:
                # The first retry is at once: the server may only have closed an idle connection.
                failed_at = now
            elif now - failed_at >= retry_for:
                raise GrepSeekError(trouble)
            elif now - failed_at > _FIRST_CONTACT_SECONDS and now - self._warned_at > 30:
                self._warned_at = now
                log.warning("still trying the search server at %s: %s", self.url, trouble)
            time.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause + 0.02, 1.0)


def _fields_of(query: Query) -> dict[str, Any]:
    limits = {"timeout": min(query.timeout, 1e9), "max_bytes": query.max_bytes}
    focus = query.focus.arguments()
    if isinstance(query.asked, str):
        # One character too many gets the same refusal as a million, and keeps the request small.
        return {
            "command": query.asked[: LONGEST_COMMAND + 1],
            "assist": bool(query.assist),
            **limits,
            **focus,
            **{name: value for name in ("within", "only_passages") if (value := getattr(query, name))},
        }
    # An older server refuses a field that it does not know, so one that is not set is left out.
    asked = {name: value for name, value in query.asked._asdict().items() if value is not None}
    return {"words": focus.pop("question", ""), **asked, **limits, **focus}
