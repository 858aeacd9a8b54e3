"""Saying so when a server has been silent for long."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from grepseek.base import setting

NO_TIMEOUT = 86_400.0
_FIRST_LINE_SECONDS = 20.0
_log = logging.getLogger(__name__)


class SilenceWarning:
    """One line speaks for all the requests in flight to one server."""

    def __init__(self, server: str, timeout: float) -> None:
        self._server = server
        self._timeout = timeout
        self._patience = min(_FIRST_LINE_SECONDS, timeout / 3)
        self._silent_since: dict[object, float] = {}
        self._lock = threading.Lock()
        self._is_watched = False

    @contextmanager
    def request(self) -> Iterator[Callable[[], None]]:
        """Watch one request. What this gives is to be called whenever part of the reply arrives."""
        key = object()

        def heard() -> None:
            with self._lock:
                self._silent_since[key] = time.monotonic()
                if not self._is_watched:
                    self._is_watched = True
                    threading.Thread(target=self._watch, daemon=True).start()

        heard()
        try:
            yield heard
        finally:
            with self._lock:
                del self._silent_since[key]

    def _watch(self) -> None:
        next_line = 0.0
        while True:
            time.sleep(self._patience / 4)
            with self._lock:
                if not self._silent_since:
                    self._is_watched = False
                    return
                now = time.monotonic()
                longest = now - min(self._silent_since.values())
            if longest >= self._patience and now >= next_line:
                next_line = now + 3 * self._patience
                limit = (
                    f" ({setting('request_timeout')} is {self._timeout:g})"
                    if self._timeout < NO_TIMEOUT
                    else ""
                )
                _log.warning("still waiting for %s, after %.0f s%s", self._server, longest, limit)
