"""Kept-alive connections to one server, for any number of threads.

They are urllib3's, since httpx adds three times as much time to each search.
"""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from urllib3 import HTTPConnectionPool, Timeout, connection_from_url
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url

from grepseek.base import GrepSeekError

_SECONDS_TO_CONNECT = 5
_MOST_IDLE = 1024
"""More threads than this still search at once, but some must connect each time."""


class Connections:
    def __init__(self, url: str, headers: dict[str, str]) -> None:
        new_pool, self._prefix = _read_url(url)
        self._new_pool = partial(new_pool, maxsize=_MOST_IDLE, headers=headers, retries=False)
        # By process, since a forked child that used its parent's sockets would read the parent's answers.
        self._pools: dict[int, HTTPConnectionPool] = {}

    def post(self, route: str, body: bytes, seconds: float) -> tuple[int, bytes]:
        """The answer's status and whole body, or `ConnectionError`. `seconds` bounds each silence."""
        pool = self._pools.get(os.getpid()) or self._pools.setdefault(os.getpid(), self._new_pool())
        timeout = Timeout(connect=_SECONDS_TO_CONNECT, read=seconds)
        try:
            answer = pool.urlopen("POST", self._prefix + route, body, redirect=False, timeout=timeout)
        except HTTPError as error:
            # urllib3's own messages bury the cause among its objects.
            raise ConnectionError(error.__cause__ or error.args[-1]) from None
        return answer.status, answer.data

    def close_idle(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()


class _UnixConnection(HTTPConnection):
    def __init__(self, *, path: Path, **options: Any) -> None:
        super().__init__(**options)
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(_SECONDS_TO_CONNECT)
        self.sock.connect(str(self._path))


class _UnixPool(HTTPConnectionPool):
    ConnectionCls = _UnixConnection


def _read_url(url: str) -> tuple[Callable[..., HTTPConnectionPool], str]:
    """How to make a pool, and the path that a proxy puts before the routes."""
    if url.startswith("unix:") and url != "unix:":
        return partial(
            _UnixPool, "localhost", path=Path(url.removeprefix("unix:")).expanduser().absolute()
        ), ""
    with suppress(ValueError):
        parts = parse_url(url)
        if parts.scheme in ("http", "https") and parts.host and " " not in url and parts.host.encode("idna"):
            return partial(connection_from_url, url), (parts.path or "").rstrip("/")
    raise GrepSeekError(
        f"{url!r} is not a server's address, such as http://127.0.0.1:8700 or unix:search.sock"
    )
