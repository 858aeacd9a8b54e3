"""Answers that are worth keeping, for as long as the corpus stays as it is."""

import sys
from collections.abc import Hashable

from cachetools import LRUCache

from grepseek.search import Query, Refusal, Result, read_unexpanded

_ENTRY_OVERHEAD = 600
_CAN_VARY = ("awk", "find", "ls", "xargs")
"""These can print the time, a random number or the state of a folder."""


class ResultCache:
    """The least recently used go first. For one thread."""

    def __init__(self, capacity: int) -> None:
        self._entries: LRUCache[Hashable, tuple[bytes, int]] = LRUCache(capacity, lambda entry: entry[1])
        self._stamp: Hashable = None

    @property
    def size(self) -> float:
        return self._entries.currsize

    def get(self, stamp: Hashable, query: Query) -> bytes | None:
        if stamp != self._stamp:
            self._entries.clear()
            self._stamp = stamp
        entry = self._entries.get(query.key)
        return None if entry is None else entry[0]

    def put(self, stamp: Hashable, query: Query, answer: bytes) -> None:
        texts = str(query.asked), query.focus.question, *query.focus.shown
        size = len(answer) + sum(map(sys.getsizeof, texts)) + _ENTRY_OVERHEAD
        # One huge output must not push out thousands of ordinary ones.
        if stamp == self._stamp and size <= self._entries.maxsize / 16:
            self._entries[query.key] = answer, size


def is_repeatable(query: Query, result: Result) -> bool:
    """Whether the same corpus would always give this again. No timeout or error is."""
    if result.exit_code not in (0, 1) or result.stderr or result.rerank_failure:
        return False
    command = query.asked if isinstance(query.asked, str) else query.asked.then
    if result.route == "kernel" or not command:
        return True
    try:
        calls = [call for pipeline in read_unexpanded(command) for call in pipeline]
    except Refusal:  # It makes sense only once its globs are expanded.
        return False
    return not any(
        call.program in _CAN_VARY or (call.program == "sort" and call.has("random-sort", "sort"))
        for call in calls
    )
