"""Joins what the shards find, in file order."""

import re
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from uuid import uuid4

from grepseek._native import HandOver
from grepseek.base import Deadline
from grepseek.search.assist.source import Cover, Covered, FirstLines, Line, Lines, Lookup, best_of
from grepseek.search.shards.cluster import RemoteShard, ShardCall
from grepseek.search.shards.shard import OutputPage
from grepseek.search.shards.split import Join


class MergedSearch:
    """Reads like one search of the kernel's. Every shard starts at once, and waits its turn to be read."""

    def __init__(
        self,
        shards: Sequence[RemoteShard],
        lines_before: Sequence[int],
        command: str,
        stages: int,
        join: Join,
    ) -> None:
        self._shards, self._lines_before, self._join = shards, lines_before, join
        self._key = uuid4().hex
        self._request = (self._key, command, stages)
        self._calls = [ShardCall(shard, "read", *self._request, 0) for shard in shards]
        self._index = self._position = 0
        self._lines = 0
        self._counts: list[int] = []
        self._exit_code, self._used_sketch, self._cancelled = 1, False, False
        self._failure: Exception | None = None

    def take_remarks(self) -> bytes:
        return b""

    def uses_sketch(self) -> bool:
        return self._used_sketch

    def read(self, seconds: float) -> tuple[bytes, int | None]:
        """A failure ends the output, and `close` raises it: the reader may be a thread that feeds a pipe."""
        end = time.monotonic() + seconds
        try:
            while not self._cancelled:
                output, exit_code = self._take(self._calls[self._index].poll(max(0, end - time.monotonic())))
                if output or exit_code is not None:
                    return output, exit_code
        except TimeoutError:
            return b"", None
        except Exception as error:
            self._failure = error
        return b"", 2

    def cancel(self) -> None:
        self._cancelled = True

    def close(self) -> None:
        for call in self._calls[self._index :]:
            call.cancel(self._key, once_answered=True)
        if self._failure is not None:
            raise self._failure

    def _take(self, page: OutputPage) -> tuple[bytes, int | None]:
        if page.hand_over:
            raise HandOver(page.hand_over)
        output = self._adjust(page.output)
        self._used_sketch |= page.used_sketch
        self._position += len(page.output)
        satisfied = self._join.limit is not None and self._lines >= self._join.limit
        if page.exit_code is not None:
            self._exit_code = min(self._exit_code, page.exit_code)
            self._index, self._position = self._index + 1, 0
        elif not satisfied:
            self._calls[self._index] = ShardCall(
                self._shards[self._index], "read", *self._request, self._position
            )
        if not satisfied and self._index < len(self._shards):
            return output, None
        if self._counts:
            limit: int = self._join.limit or self._lines
            output = b"%b%d%b\n" % (self._join.prefix, min(self._lines, limit), self._join.suffix)
        return output, 0 if satisfied else self._exit_code

    def _adjust(self, output: bytes) -> bytes:
        """One shard's output as the whole corpus's would have it."""
        if self._join.count:
            self._counts += [int(output.removeprefix(self._join.prefix).split()[0])] if output else []
            self._lines = sum(self._counts)
            return b""
        if self._join.limit is not None:
            rest = output.split(b"\n", self._join.limit - self._lines)
            self._lines += len(rest) - 1
            if self._lines == self._join.limit:
                output = output[: len(output) - len(rest[-1])]
        if self._join.renumber and (before := self._lines_before[self._index]):
            numbers = re.compile(b"^(%b)([0-9]+)" % re.escape(self._join.prefix), re.MULTILINE)
            output = numbers.sub(lambda found: b"%b%d" % (found[1], int(found[2]) + before), output)
        return output


@dataclass(frozen=True, slots=True)
class MergedSource:
    """Gives assisted search the very lines that the whole file would, so the ranking is the same."""

    shards: Sequence[RemoteShard]
    lines_before: Sequence[int]
    deadline: Deadline

    def first_lines(self, *queries: FirstLines) -> list[Lines]:
        with ExitStack() as cleanup:
            asked = [self._ask(query, cleanup) for query in queries]
            return list(map(self._merge, queries, asked))

    def best_lines(self, cover: Cover) -> list[Covered]:
        found: list[Covered] = []
        with ExitStack() as cleanup:
            calls = self._ask(cover, cleanup)
            for shard, before in zip(self.shards, self.lines_before, strict=False):
                for score, (line, at, number) in calls[0].result(self.deadline):
                    found.append((score, (line, shard.part.start + at, before * cover.numbered + number)))
                calls.popleft()
        return best_of(found, cover.quota)

    def absent_words(self, lookup: Lookup) -> set[int]:
        absent = set(range(len(lookup.wording.compiled.words())))
        with ExitStack() as cleanup:
            calls = self._ask(lookup, cleanup)
            while calls and absent:
                absent &= calls[0].result(self.deadline)
                calls.popleft()
        return absent

    def _ask(self, query: FirstLines | Cover | Lookup, cleanup: ExitStack) -> deque[ShardCall]:
        """Returns the calls that are unanswered. Those that stay so are cancelled."""
        key, calls = uuid4().hex, deque[ShardCall]()

        @cleanup.callback
        def cancel_the_rest() -> None:
            for call in calls:
                call.cancel(key, once_answered=False)

        for shard in self.shards:
            if not isinstance(query, FirstLines):
                calls.append(ShardCall(shard, "lines", key, query, self.deadline.timeout))
            elif not query.within or shard.part.start < query.within:
                own = query._replace(within=query.within and query.within - shard.part.start)
                calls.append(ShardCall(shard, "lines", key, own, self.deadline.timeout))
        return calls

    def _merge(self, query: FirstLines, calls: deque[ShardCall]) -> Lines:
        lines: list[Line] = []
        for shard, before in zip(self.shards[: len(calls)], self.lines_before, strict=False):
            found: Lines = calls[0].result(self.deadline)
            calls.popleft()
            before *= query.numbered
            lines += [(line, shard.part.start + at, before + number) for line, at, number in found.lines]
            if not found.complete or len(lines) >= query.limit:
                return Lines.cut_short(lines[: query.limit])
        return Lines(lines, True, shard.part.start + found.span)
