"""What reading one file may cost, in proportion to its size.

Most formats can say in a few bytes that something repeats, so a file's size alone bounds neither the work
nor the passages. Both are counted, so that a file is refused on every machine or on none. The clock is for
whatever the counts miss.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from grepseek.corpus.documents.unreadable import Unreadable

# A survey with a long question above each one-digit answer makes a hundred times its size.
SPARE_BYTES, BYTES_PER_BYTE, MOST_BYTES = 2 * 10**6, 300, 5000 * 10**6
# A step is about the work of one XML element. A sheet whose columns hardly vary takes ten for each byte.
SPARE_STEPS, STEPS_PER_BYTE = 500_000, 20
SPARE_SECONDS, SECONDS_PER_MB = 10, 60
CELLS_A_STEP = 10
"""Of the empty cells that fill out a row."""
# These are for all that is inside one file, at any depth. Logs and tables pack to a few hundredths.
SPARE_UNPACKED, UNPACKED_PER_BYTE, MOST_UNPACKED = 200 * 10**6, 200, 4000 * 10**6
SPARE_MEMBERS, BYTES_PER_MEMBER = 50_000, 10_000
_BYTES_FOR_OPENING = 1000


class PastLimit(Exception):
    """The message is why the whole file is refused. It is no `Unreadable`, after which a reader may go on."""


class Allowance:
    def __init__(self, size: int, container: "Allowance | None" = None) -> None:
        self.size, self.container = size, container
        self.members = self.unpacked = 0
        self.bytes = min(SPARE_BYTES + BYTES_PER_BYTE * size, MOST_BYTES)
        self.steps = SPARE_STEPS + STEPS_PER_BYTE * size
        self.seconds = SPARE_SECONDS + SECONDS_PER_MB * size / 10**6
        self._spent = self._copied = 0
        self._deadline = time.thread_time() + self.seconds
        self._next_look = time.monotonic() + self.seconds

    def spend(self, steps: int) -> None:
        self._spent += steps
        if self._spent > self.steps:
            raise PastLimit(
                "it has so many paragraphs, cells or other parts that reading it takes more than "
                f"the limit of {self.steps:,} steps for a file of its size"
            )
        # Only processor time counts, so that a busy machine refuses nothing. That clock is the dearer to
        # read, and cannot run ahead of the other.
        if time.monotonic() > self._next_look:
            if (left := self._deadline - time.thread_time()) < 0:
                raise self.out_of_time()
            self._next_look = time.monotonic() + left

    def make_room(self, size: int) -> None:
        """For a member, so that packing a file tightly does not make it too costly."""
        self.members += 1
        self.unpacked += size
        size += _BYTES_FOR_OPENING
        self.bytes = min(self.bytes + BYTES_PER_BYTE * size, MOST_BYTES)
        self.steps += STEPS_PER_BYTE * size
        self.seconds += (seconds := SECONDS_PER_MB * size / 10**6)
        self._deadline += seconds
        if self.container:
            self.container.make_room(size - _BYTES_FOR_OPENING)

    def settle(self) -> None:
        """Its container pays for a member's work, or each of many members would have the spare steps anew.

        One member that is past its limit does not use up the container's.
        """
        if self.container:
            self.container.spend(self._spent if self._spent <= self.steps else SPARE_STEPS // 2)

    def count_copy(self, length: int) -> None:
        self._copied += length
        self.check_text(self._copied)

    def check_text(self, length: int) -> None:
        if length > self.bytes:
            raise PastLimit(
                "it repeats so much text that its passages would be past "
                f"the limit of {self.bytes / 10**6:,.1f} MB for a file of its size"
            )

    def out_of_time(self) -> PastLimit:
        return PastLimit(
            f"reading it took more than the limit of {self.seconds:,.0f} seconds for a file of its size"
        )


_current: ContextVar[Allowance] = ContextVar("allowance")


@contextmanager
def allowance_for(size: int) -> Iterator[Allowance]:
    """Inside this, `spend` and `count_copy` draw on the allowance of a file of so many bytes."""
    token = _current.set(allowance := Allowance(size))
    try:
        yield allowance
    finally:
        _current.reset(token)


def start_member(size: int) -> Allowance:
    """From here on, this context draws on the allowance of a member of so many bytes."""
    (container := _current.get()).make_room(size)
    _current.set(allowance := Allowance(size, container))
    return allowance


def check_room(members: int, size: int) -> None:
    """Raises `Unreadable` unless so many more members, of this size in all, may be unpacked."""
    outermost = _current.get()
    while outermost.container:
        outermost = outermost.container
    most_members = max(SPARE_MEMBERS, outermost.size // BYTES_PER_MEMBER)
    most_bytes = min(max(SPARE_UNPACKED, UNPACKED_PER_BYTE * outermost.size), MOST_UNPACKED)
    if outermost.members + members > most_members:
        raise Unreadable(f"unpacking it would pass the limit of {most_members:,} files")
    if outermost.unpacked + size > most_bytes:
        raise Unreadable(f"unpacking it would pass the limit of {most_bytes / 10**6:,.0f} MB")


def spend(steps: int) -> None:
    """For work that may be out of proportion to the bytes that ask for it. It also looks at the clock."""
    _current.get().spend(steps)


def count_copy(length: int) -> None:
    """For text that is written once and used again, which could fill the memory before it is a passage."""
    _current.get().count_copy(length)
