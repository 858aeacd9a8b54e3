"""Kept-alive connections to one server, for any number of threads.

They are `http.client`'s. With urllib3 a search takes nearly twice the client's CPU, and with httpx
three times, which a training run pays thousands of times a step.
"""

import os
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection, InvalidURL
from pathlib import Path
from urllib.parse import urlsplit

from grepseek.errors import GrepSeekError

_SECONDS_TO_CONNECT = 5


class Connections:
    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._new, host, self._prefix = _read_url(url)
        self._headers = "".join(f"{name}: {value}\r\n" for name, value in {"Host": host, **headers}.items())
        self._idle: deque[HTTPConnection] = deque()
        self._process = os.getpid()

    def post(self, route: str, body: bytes, seconds: float) -> tuple[int, bytes]:
        """The answer's status and whole body. `seconds` bounds each silence of the server's."""
        connection = self._take()
        try:
            if connection.sock is None:
                connection.connect()
            connection.sock.settimeout(seconds)
            # `connection.request` would send the body apart, and so wake the server twice.
            head = (
                f"POST {self._prefix}{route} HTTP/1.1\r\n{self._headers}Content-Length: {len(body)}\r\n\r\n"
            )
            connection.sock.sendall(head.encode() + body)
            with HTTPResponse(connection.sock) as response:
                response.begin()
                answer = response.status, response.read()
            if response.will_close:
                connection.close()
        except BaseException:
            # On Ctrl-C too, since hanging up is what stops the search.
            connection.close()
            raise
        self._idle.append(connection)
        return answer

    def close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _take(self) -> HTTPConnection:
        # A forked child that kept its parent's sockets would read the parent's answers.
        if self._process != os.getpid():
            self.close_idle()
            self._process = os.getpid()
        try:
            return self._idle.pop()
        except IndexError:
            return self._new()


class _UnixConnection(HTTPConnection):
    def __init__(self, path: Path) -> None:
        super().__init__("localhost")
        self._path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(_SECONDS_TO_CONNECT)
        self.sock.connect(str(self._path))


def _read_url(url: str) -> tuple[Callable[[], HTTPConnection], str, str]:
    """How to make a connection, the Host header, and the path that a proxy puts before the routes."""
    if url.startswith("unix:") and url != "unix:":
        path = Path(url.removeprefix("unix:")).expanduser().absolute()
        return lambda: _UnixConnection(path), "localhost", ""
    with suppress(ValueError, KeyError, InvalidURL):
        parts = urlsplit(url)
        kinds: dict[str, type[HTTPConnection]] = {"http": HTTPConnection, "https": HTTPSConnection}
        kind = kinds[parts.scheme]
        host, port = parts.hostname, parts.port or kind.default_port
        if host and url.isascii() and url.isprintable() and " " not in url and host.encode("idna"):
            return (
                partial(kind, host, port, timeout=_SECONDS_TO_CONNECT),
                parts.netloc,
                parts.path.rstrip("/"),
            )
    raise GrepSeekError(
        f"{url!r} is not a server's address, such as http://127.0.0.1:8700 or unix:search.sock"
    )
