"""A corpus behind `grepseek serve`."""

import json
import logging
import random
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from itertools import islice
from typing import Any

from grepseek.base import GrepSeekError
from grepseek.corpus.remote.connections import Connections
from grepseek.corpus.remote.messages import (
    BATCH_ROUTE,
    DESCRIBE_ROUTE,
    IDENTITY_ROUTE,
    SEARCH_ROUTE,
    read_description,
    read_identity,
    read_result,
    read_token,
)
from grepseek.search import (
    CORPUS_NAME,
    DEFAULT_MAX_BYTES,
    DEFAULT_TIMEOUT,
    LONGEST_COMMAND,
    Description,
    Focus,
    Identity,
    OpenSearcher,
    Result,
    check_limits,
)

log = logging.getLogger(__name__)

_FIRST_CONTACT_SECONDS = 3.0
_SECONDS_IN_QUEUE = 120.0
"""How long past its own timeout a command may go unanswered before the server counts as hung."""
_SECONDS_TO_READ_A_CORPUS = 3600.0
_COMMANDS_A_BATCH = 128
"""So many of the longest commands, every character escaped, still fit in one request."""
_FIELDS_OF_THE_FIRST_RELEASE = "only the fields command, timeout, max_bytes and assist"
_TRY_AGAIN = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE)


def connect(url: str, *, token: str | None = None, retry_for: float = 60.0) -> "Client":
    """A Searcher for the server at `http://HOST:PORT` or `unix:SOCKET`.

    `token` defaults to `GREPSEEK_TOKEN`. While the server is away or overloaded, a search is tried
    again for `retry_for` seconds, and then raises `GrepSeekError`.
    """
    return Client(url, token, retry_for)


class Client(OpenSearcher):
    """Safe to share among threads, and to keep across a fork."""

    def __init__(self, url: str, token: str | None, retry_for: float) -> None:
        self.url = url
        self._retry_for = retry_for
        headers = {"Content-Type": "application/json"}
        if token := read_token(token):
            headers["Authorization"] = f"Bearer {token}"
        self._connections = Connections(url, headers)
        self._warned_at = float("-inf")
        self._takes_questions = True
        # An empty batch shows now, and not hours into a run, that the address and token are right.
        self._ask(BATCH_ROUTE, {"searches": []}, 0, 10, min(retry_for, _FIRST_CONTACT_SECONDS))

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
    ) -> Result:
        """Run one pipeline. The result is the one that a local `Corpus` gives."""
        fields, seconds = _search(command, timeout, max_bytes, assist), timeout + _SECONDS_IN_QUEUE
        if assist and (focus := Focus.of(question, shown, rerank).arguments()) and self._takes_questions:
            try:
                return self._ask(SEARCH_ROUTE, fields | focus, 1, seconds, self._retry_for)[0]
            except GrepSeekError as error:
                if _FIELDS_OF_THE_FIRST_RELEASE not in str(error):
                    raise
                self._takes_questions = False
                log.warning("the search server at %s is too old to rank by the question", self.url)
        return self._ask(SEARCH_ROUTE, fields, 1, seconds, self._retry_for)[0]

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
        searches = (_search(command, timeout, max_bytes, assist) for command in commands)
        while batch := list(islice(searches, _COMMANDS_A_BATCH)):
            seconds = timeout + _SECONDS_IN_QUEUE
            results += self._ask(BATCH_ROUTE, {"searches": batch}, len(batch), seconds, self._retry_for)
        return results

    def describe(self) -> Description:
        with self._naming_the_server():
            status, body = self._post(DESCRIBE_ROUTE, b"{}", _SECONDS_IN_QUEUE, self._retry_for)
            if status != HTTPStatus.NOT_FOUND:
                return read_description(body)
        # A server of the first release has no such route, and only a command can tell.
        size = self.run(f"wc -c {CORPUS_NAME}").stdout.partition(b" ")[0]
        return Description(size=int(size)) if size.isdigit() else Description(raw=True)

    def identity(self) -> Identity | None:
        with self._naming_the_server():
            status, body = self._post(IDENTITY_ROUTE, b"{}", _SECONDS_TO_READ_A_CORPUS, self._retry_for)
            return None if status == HTTPStatus.NOT_FOUND else read_identity(body)

    def close(self) -> None:
        self._connections.close_idle()

    def __repr__(self) -> str:
        return f"connect({self.url!r})"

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


def _search(command: str, timeout: float, max_bytes: int, assist: bool) -> dict[str, Any]:
    check_limits(timeout, max_bytes)
    # One character too many gets the same refusal as a million, and keeps the request small.
    command = command[: LONGEST_COMMAND + 1]
    return {"command": command, "timeout": min(timeout, 1e9), "max_bytes": max_bytes, "assist": bool(assist)}
