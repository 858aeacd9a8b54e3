"""Lets identical commands that overlap in time run once. Nothing is kept afterwards."""

import threading
from collections.abc import Callable, Hashable

from grepseek.search.deadline import Deadline
from grepseek.search.result import Result


class _Flight:
    def __init__(self) -> None:
        self.result: Result | None = None
        self.landed = threading.Event()


class InFlight:
    def __init__(self) -> None:
        self._flights: dict[Hashable, _Flight] = {}

    def run_once(self, key: Hashable, run: Callable[[], Result], deadline: Deadline) -> Result:
        """If the caller that runs it fails, is cancelled or runs out of time, a waiting one takes over."""
        mine = _Flight()
        while (flight := self._flights.setdefault(key, mine)) is not mine:
            while not flight.landed.wait(deadline.next_wait()):
                pass
            if flight.result is not None:
                return flight.result
        try:
            mine.result = run()
            return mine.result
        finally:
            del self._flights[key]
            mine.landed.set()
