"""What runs in each actor: the kernel, on one part of the corpus.

Every call carries all that is needed to answer it, so a new actor can take over at any point.
"""

import threading
import time
from dataclasses import dataclass
from functools import cached_property

from grepseek._native import HandOver, Search
from grepseek.base import Cancelled, Deadline, OutOfTime
from grepseek.search.assist.source import Cover, Covered, FirstLines, Lines, LocalSource, Lookup
from grepseek.search.command.sequence import read_command
from grepseek.search.engine.execute import Execution
from grepseek.search.engine.kernel import count_lines, start_search
from grepseek.search.engine.plan import make_plan
from grepseek.search.file.mapped_file import MappedFile, Snapshot
from grepseek.search.shards.part import Part, local_copy

_SECONDS_A_PAGE = 0.1
_SECONDS_UNREAD = 300
"""A search left this long has lost its caller. If it has not, it is simply run again."""


@dataclass(frozen=True, slots=True)
class OutputPage:
    """The next whole lines of a search's output."""

    output: bytes = b""
    exit_code: int | None = None
    """Comes with the last page."""
    used_sketch: bool = False
    hand_over: str = ""
    """Why the kernel gave up, if it did."""


@dataclass(slots=True)
class _Cursor:
    search: Search
    position: int = 0
    read_at: float = 0.0


class Shard:
    def __init__(self, part: Part, sketch: bool) -> None:
        self._part, self._use_sketch = part, sketch
        self._loading = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._cursors: dict[str, _Cursor] = {}
        self._cancels: dict[str, threading.Event] = {}

    def load(self) -> None:
        self._loaded()

    def count_lines(self) -> int:
        return self._line_count

    def is_plain(self) -> bool:
        """Whether the real programs would take the part for plain text, where it stands in the corpus."""
        return self._loaded().mapping.is_plain(continues=self._part.start > 0)

    @cached_property
    def _line_count(self) -> int:
        return count_lines(self._loaded())

    def read(self, key: str, command: str, stages: int, position: int) -> OutputPage:
        """The output of the command's first kernel stages, from byte `position` on."""
        cursor = self._cursors.pop(key, None)
        if cursor is None or cursor.position > position:
            self._forget_unread()
            plan = make_plan(read_command(command))
            cursor = _Cursor(start_search(self._loaded(), plan.kernel[:stages], plan.reader))
        try:
            output, exit_code = cursor.search.read(_SECONDS_A_PAGE)
        except HandOver as reason:
            cursor.search.cancel()
            return OutputPage(hand_over=str(reason))
        # After a restart, the caller already has the first part.
        page = OutputPage(output[position - cursor.position :], exit_code, cursor.search.uses_sketch())
        if exit_code is None:
            cursor.position, cursor.read_at = cursor.position + len(output), time.monotonic()
            self._cursors[key] = cursor
        else:
            cursor.search.cancel()
        return page

    def lines(
        self, key: str, query: FirstLines | Cover | Lookup, timeout: float
    ) -> Lines | list[Covered] | set[int] | None:
        """None once the caller has stopped waiting: Ray would print an exception that nobody fetches."""
        cancel = self._cancels[key] = threading.Event()
        try:
            execution = Execution(self._part.corpus, self._loaded(), Deadline(timeout, cancel), 0)
            source = LocalSource(execution)
            if isinstance(query, Lookup):
                return source.absent_words(query)
            return source.best_lines(query) if isinstance(query, Cover) else source.first_lines(query)[0]
        except (Cancelled, OutOfTime):
            return None
        finally:
            self._cancels.pop(key, None)

    def cancel(self, key: str, _after: object = None) -> None:
        """Ray holds the call back until `_after`, a call that may yet leave a cursor, has ended."""
        if cursor := self._cursors.pop(key, None):
            cursor.search.cancel()
        if event := self._cancels.get(key):
            event.set()

    def _forget_unread(self) -> None:
        for key, cursor in self._cursors.copy().items():
            if time.monotonic() - cursor.read_at > _SECONDS_UNREAD:
                self.cancel(key)

    def _loaded(self) -> Snapshot:
        """Not in `__init__`, where Ray would report a full disk as the actor's death."""
        with self._loading:
            if self._snapshot is None:
                file = MappedFile(local_copy(self._part), use_sketch=self._use_sketch)
                if self._use_sketch:
                    file.build_sketch(lambda done: None)
                self._snapshot = file.current()
            return self._snapshot
