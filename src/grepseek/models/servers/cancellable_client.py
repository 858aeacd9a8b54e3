"""One connection to a server, which another thread can hang up."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx2

from grepseek.base import check_cancelled

_SECONDS_BETWEEN_LOOKS = 0.05


class CancellableClient:
    """A server stops working on a request when its client hangs up, and has no other way to be told."""

    def __init__(self, client: httpx2.Client) -> None:
        self.client = client
        self._socket: socket.socket | None = None

    def trace(self, event: str, details: dict[str, Any]) -> None:
        """For a request's `trace` extension, the only way to its socket before any reply has come."""
        if event.endswith(("connect_tcp.complete", "connect_unix_socket.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")

    @contextmanager
    def hung_up_on(self, cancel: threading.Event | None) -> Iterator[None]:
        """Raises `Cancelled` in place of whatever hanging up has caused."""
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
