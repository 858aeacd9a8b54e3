"""Listens, while a call runs, for its caller's Ctrl-C and for other callers who would wait too long."""

import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from grepseek.serving.resident.call import BUSY

PATIENCE = 1.0
"""Once a call has taken so many seconds, other callers are quicker to run their commands themselves."""
_GRACE = 3.0
"""For a call to stop once its caller has gone."""
_TICK = 0.02


class Lookout:
    """`silence` cuts the call off from its caller's streams."""

    def __init__(self, listener: socket.socket, silence: Callable[[], None]) -> None:
        self._listener, self._silence = listener, silence
        self._lock, self._is_busy = threading.Lock(), threading.Event()
        self._caller: socket.socket | None = None
        self._began = 0.0
        self._deserted_at: float | None = None
        self.has_interrupted = False
        threading.Thread(target=self._watch, name="grepseek-lookout", daemon=True).start()

    @contextmanager
    def over(self, caller: socket.socket) -> Iterator[None]:
        self._caller, self._began = caller, time.monotonic()
        self._is_busy.set()
        try:
            yield
        finally:
            with self._lock:
                self._caller = None
                self._is_busy.clear()

    def _watch(self) -> None:
        while self._is_busy.wait():
            # Most calls end within a tick, and so never share the interpreter with this thread.
            time.sleep(_TICK)
            with self._lock:
                if self._caller is not None:
                    self._hear(self._caller)
                    if time.monotonic() > self._began + PATIENCE:
                        self._turn_away()

    def _hear(self, caller: socket.socket) -> None:
        if not select.select([caller], [], [], 0)[0]:
            return
        said = b""
        with suppress(OSError):
            said = caller.recv(1)
        if not said:
            self._silence()
            self._deserted_at = self._deserted_at or time.monotonic()
            if time.monotonic() > self._deserted_at + _GRACE:
                os._exit(1)
        if not self.has_interrupted:
            self.has_interrupted = True
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def _turn_away(self) -> None:
        while select.select([self._listener], [], [], 0)[0]:
            try:
                connection, _ = self._listener.accept()
            except OSError:
                return
            with connection, suppress(OSError):
                connection.send(BUSY)
