"""When a command must stop."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from grepseek.base.errors import GrepSeekError

_LONGEST_WAIT = 0.05


class OutOfTime(Exception):
    pass


class Cancelled(GrepSeekError):
    """The caller set the `cancel` event."""


def check_cancelled(cancel: threading.Event | None) -> None:
    if cancel is not None and cancel.is_set():
        raise Cancelled("the search was cancelled")


def sleep_unless_cancelled(seconds: float, cancel: threading.Event | None) -> None:
    (time.sleep if cancel is None else cancel.wait)(seconds)
    check_cancelled(cancel)


class Deadline:
    def __init__(self, timeout: float, cancel: threading.Event | None = None) -> None:
        self.timeout = timeout
        self._end = time.monotonic() + timeout
        self._cancel = cancel

    def left(self) -> float:
        return self._end - time.monotonic()

    def half(self) -> "Deadline":
        """For work that can be done without, and must leave time for the rest."""
        return Deadline(self.left() / 2, self._cancel)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For work that is done once and is no part of the search, such as a download."""
        started = time.monotonic()
        try:
            yield
        finally:
            self._end += time.monotonic() - started

    def next_wait(self) -> float:
        """How long to block before asking again. Short, so that Ctrl-C and cancelling are prompt."""
        check_cancelled(self._cancel)
        left = self._end - time.monotonic()
        if left <= 0:
            raise OutOfTime
        return min(left, _LONGEST_WAIT)
