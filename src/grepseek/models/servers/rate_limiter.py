"""Spacing out requests, once a server has said that they come too fast."""

import threading
import time
from collections import deque

_SLOWER = 1.04
_FADE_SECONDS = 3.0
_LEAST_INTERVAL = 0.001
_MOST_INTERVAL = 2.0


class RateLimiter:
    """All threads share one. It guesses the limit from what the last second let through, slows a little
    with each further refusal, and speeds up again while there is none.
    """

    def __init__(self) -> None:
        self.last_accepted = time.monotonic()
        self._started: deque[float] = deque()
        self._let_through = 0
        self._interval = 0.0
        self._last_refused = 0.0
        self._lock = threading.Lock()
        self._queue = threading.Lock()

    def wait(self) -> bool:
        """Wait for a turn, and say whether requests are being paced."""
        with self._queue:
            while True:
                with self._lock:
                    now, interval = time.monotonic(), self._current_interval()
                    early = self._started[-1] + interval - now if self._started else 0.0
                    if early <= 0:
                        self._started.append(now)
                        while self._started[0] < now - 1:
                            self._started.popleft()
                        return interval > 0
                time.sleep(early)

    def accepted(self) -> None:
        self.last_accepted = time.monotonic()

    def refused(self, was_paced: bool) -> None:
        with self._lock:
            interval = self._current_interval()
            if was_paced and interval:
                self._interval = min(interval * _SLOWER, _MOST_INTERVAL)
            else:
                # The refusals of one burst come back one by one, and each lowers the guess.
                self._let_through = (self._let_through if interval else len(self._started)) - 1
                self._interval = 1 / max(self._let_through, 1)
            self._last_refused = time.monotonic()

    def _current_interval(self) -> float:
        quiet = time.monotonic() - self._last_refused
        interval: float = self._interval * 2 ** -((quiet / _FADE_SECONDS) ** 2)
        return interval if interval >= _LEAST_INTERVAL else 0.0
