"""One connection to a server. Every request goes through it, an SDK's too, and so keeps to its rules."""

import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urljoin

import httpx2

from grepseek.base import check_cancelled
from grepseek.models.servers.error_response import ErrorResponse

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_LOOKS = 0.05
_KEPT_HEADERS = ("anthropic-version",)


class ServerClient(httpx2.Client):
    """It serves one exchange at a time, which another thread can hang up."""

    def __init__(self, address: httpx2.URL, **options: Any) -> None:
        super().__init__(**options)
        self.address = address
        self._socket: socket.socket | None = None

    @contextmanager
    def exchange(
        self,
        headers: Mapping[str, str],
        seconds: float,
        on_heard: Callable[[], None],
        cancel: threading.Event | None,
    ) -> Iterator[None]:
        """`seconds` bounds the wait for a reply, and starts again each time that `heard` is called."""
        self._own_headers, self._seconds, self._on_heard = headers, seconds, on_heard
        self._deadline = time.monotonic() + seconds
        with self._hung_up_on(cancel):
            yield

    def heard(self) -> None:
        """Take note that a piece of a streamed reply has come, and not merely a sign of life."""
        self._deadline = time.monotonic() + self._seconds
        self._on_heard()

    @contextmanager
    def opened(self, path: str, content: bytes | None = None) -> Iterator[httpx2.Response]:
        """The response at a path, which is under the base URL unless it starts with "../"."""
        url = self.address.copy_with(path=urljoin(self.address.path.rstrip("/") + "/", path))
        response = self.send(httpx2.Request("GET" if content is None else "POST", url, content=content))
        try:
            yield response
        finally:
            response.close()

    def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        """A response that is still to be read. Any status but success is raised as an `ErrorResponse`."""
        # An SDK takes keys and other headers from the environment, which this server may not be meant to see.
        kept = {name: request.headers[name] for name in _KEPT_HEADERS if name in request.headers}
        request = self.build_request(
            request.method,
            request.url,
            content=request.read() or None,
            headers=kept | dict(self._own_headers),
            timeout=httpx2.Timeout(self._seconds, connect=min(self._seconds, _SECONDS_TO_CONNECT)),
            extensions={"trace": self._trace},
        )
        response = super().send(request, stream=True)
        moved = response.next_request
        is_safe = (
            moved
            and moved.url.netloc == request.url.netloc
            and moved.url.scheme in (request.url.scheme, "https")
        )
        if moved and is_safe and moved.method == request.method:
            response.close()
            response = super().send(moved, stream=True)
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _TimedStream(response.stream, lambda: self._deadline)
        if response.is_success:
            return response
        try:
            text = response.read().decode(errors="replace")
        finally:
            response.close()
        if response.is_redirect:
            text = f"it points to {response.headers.get('location')}, which you did not name"
        raise ErrorResponse(response.status_code, text or response.reason_phrase, response.headers)

    def _trace(self, event: str, details: dict[str, Any]) -> None:
        """This is the only way to a request's socket before any reply has come."""
        if event.endswith(("connect_tcp.complete", "connect_unix_socket.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")

    @contextmanager
    def _hung_up_on(self, cancel: threading.Event | None) -> Iterator[None]:
        """Raises `Cancelled` in place of whatever hanging up has caused.

        A server stops working on a request when its client hangs up, and has no other way to be told.
        """
        if cancel is None:
            yield
            return
        done = threading.Event()

        def watch() -> None:
            while not done.wait(_SECONDS_BETWEEN_LOOKS):
                if cancel.is_set() and self._socket is not None:
                    with suppress(OSError):
                        # A TLS socket's own method would take its state from under the thread that reads it.
                        socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

        check_cancelled(cancel)
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
            check_cancelled(cancel)


class _TimedStream(httpx2.SyncByteStream):
    """A server may keep a connection alive for ever with spaces or pings, which no read timeout ends."""

    def __init__(self, stream: httpx2.SyncByteStream, deadline: Callable[[], float]) -> None:
        self._stream, self._deadline = stream, deadline

    def __iter__(self) -> Iterator[bytes]:
        for piece in self._stream:
            yield piece
            if time.monotonic() > self._deadline():
                raise httpx2.ReadTimeout("")

    def close(self) -> None:
        self._stream.close()
