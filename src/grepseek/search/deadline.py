"""When a command must stop."""

import threading
import time

from grepseek.errors import GrepSeekError

_LONGEST_WAIT = 0.05


class OutOfTime(Exception):
    pass


class Cancelled(GrepSeekError):
    """The caller set the `cancel` event."""


def check_cancelled(cancel: threading.Event | None, *, after: float = 0) -> None:
    """With `after`, it is a sleep of so many seconds that cancelling cuts short."""
    if cancel is None:
        if after:
            time.sleep(after)
    elif cancel.wait(after) if after else cancel.is_set():
        raise Cancelled("the search was cancelled")


class Deadline:
    def __init__(self, timeout: float, cancel: threading.Event | None = None) -> None:
        self.timeout = timeout
        self._end = time.monotonic() + timeout
        self._cancel = cancel

    def half(self) -> "Deadline":
        """For work that can be done without, and must leave time for the rest."""
        return Deadline((self._end - time.monotonic()) / 2, self._cancel)

    def next_wait(self) -> float:
        """How long to block before asking again. Short, so that Ctrl-C and cancelling are prompt."""
        check_cancelled(self._cancel)
        left = self._end - time.monotonic()
        if left <= 0:
            raise OutOfTime
        return min(left, _LONGEST_WAIT)
