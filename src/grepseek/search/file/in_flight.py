"""Lets identical commands that overlap in time run once. Nothing is kept afterwards."""

import threading
from collections.abc import Callable, Hashable

from grepseek.base import Deadline, renewed_in_children
from grepseek.search.result import Result


class _Flight:
    __slots__ = ("in_the_air", "result")

    def __init__(self) -> None:
        self.result: Result | None = None
        # A tenth of the cost of an Event, which every command would pay.
        self.in_the_air = threading.Lock()
        self.in_the_air.acquire()


class InFlight:
    def __init__(self) -> None:
        self._flights: dict[Hashable, _Flight] = {}
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        self._flights = {}

    def run_once(self, key: Hashable, run: Callable[[], Result], deadline: Deadline) -> Result:
        """If the caller that runs it fails, is cancelled or runs out of time, a waiting one takes over."""
        mine = _Flight()
        while (flight := self._flights.setdefault(key, mine)) is not mine:
            while not flight.in_the_air.acquire(timeout=deadline.next_wait()):
                pass
            flight.in_the_air.release()
            if flight.result is not None:
                return flight.result
        try:
            mine.result = run()
            return mine.result
        finally:
            del self._flights[key]
            mine.in_the_air.release()
