"""A corpus file, searched by Ray actors that each hold one part of it."""

import logging
import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from pathlib import Path

from grepseek.base import Deadline, GrepSeekError, OutOfTime, progress_bar
from grepseek.search.assist.order import prepare
from grepseek.search.command.sequence import CheckedPipeline
from grepseek.search.engine.execute import Execution
from grepseek.search.engine.plan import make_plan
from grepseek.search.file.answer import answer
from grepseek.search.file.in_flight import InFlight
from grepseek.search.file.mapped_file import MappedFile
from grepseek.search.identity import Identity
from grepseek.search.interface import Description, OpenCorpus
from grepseek.search.query import Query
from grepseek.search.result import Result
from grepseek.search.shards.cluster import Placement, RemoteShard, ShardCall, join_cluster, out_of_reach
from grepseek.search.shards.merge import MergedSearch, MergedSource
from grepseek.search.shards.part import cut_at_line_ends
from grepseek.search.shards.split import split_plan

log = logging.getLogger(__name__)

MOST_SHARDS = 256


class ShardedCorpus(OpenCorpus):
    """Every node must be able to read `path`. What shards cannot do exactly runs here, on that file."""

    def __init__(self, path: str | os.PathLike[str], count: int, *, sketch: bool = True) -> None:
        if count > MOST_SHARDS:
            raise GrepSeekError(
                f"a corpus can have at most {MOST_SHARDS} shards; one for each node is enough"
            )
        self.path = Path(path).expanduser().absolute()
        self._file = MappedFile(self.path, use_sketch=False)
        self._stamp = self._file.current().stamp
        self._in_flight = InFlight()
        parts = cut_at_line_ends(self.path, count)
        join_cluster()
        placement = Placement()
        self._shards = [
            RemoteShard(f"shard {number} of {count}", part, sketch, placement)
            for number, part in enumerate(parts, 1)
        ]
        self._lines_before, self._is_plain = self._load()

    def search(self, query: Query) -> Result:
        """If a shard cannot answer, it raises `GrepSeekError`."""
        prepare(query.focus)
        shards, snapshot, deadline = self._shards, self._file.current(), Deadline(query.timeout, query.cancel)
        started = time.monotonic()
        if not shards:
            raise GrepSeekError(f"the corpus {self.path} has been closed")
        if snapshot.stamp != self._stamp:
            raise GrepSeekError(f"{self.path} has changed since it was split into shards; open it again")

        def run_exactly(step: CheckedPipeline, room: int) -> Result:
            whole = make_plan(step.calls)
            plan, join = split_plan(whole)
            if not (self._is_plain and plan.taken):
                return Execution(self.path, snapshot, deadline, room).run(whole)
            start = partial(MergedSearch, shards, self._lines_before, step.text, len(plan.kernel), join)
            return _OnShards(self.path, snapshot, deadline, room, start=start).run(plan)

        def execute() -> Result:
            execution = Execution(self.path, snapshot, deadline, query.max_bytes)
            return answer(
                query, run_exactly, execution, MergedSource(shards, self._lines_before, deadline), self
            )

        try:
            return self._in_flight.run_once(query.key, execute, deadline)
        except OutOfTime:
            # That is no fault of the command's, and must not be shown to a model as if it were.
            if lost := out_of_reach(shards, started):
                message = (
                    f"{lost[0].label} was lost or out of reach, and is not back after {query.timeout:g} s"
                )
                raise GrepSeekError(message) from None
            return Result.out_of_time(query.timeout)

    def describe(self) -> Description:
        return Description(size=self._file.current().size)

    def identity(self) -> Identity:
        return self._file.identity()

    def close(self) -> None:
        """Ray ends each actor once no process holds it."""
        self._shards = []

    def __repr__(self) -> str:
        return f"ShardedCorpus({str(self.path)!r}, {len(self._shards)})"

    def _load(self) -> tuple[list[int], bool]:
        """Wait for every shard. Returns the lines before each, and whether exact search can use them."""
        calls = [ShardCall(shard, "count_lines") for shard in self._shards]
        counts = []
        with progress_bar("loading shards", len(calls), "shard") as bar:
            for call in calls:
                counts.append(call.result(Deadline(math.inf)))
                bar.update()
        calls = [ShardCall(shard, "is_plain") for shard in self._shards]
        if not (is_plain := all([call.result(Deadline(math.inf)) for call in calls])):  # noqa: C419
            # What rg and grep do on meeting these depends on how far they have read, seams or not.
            log.warning(
                "%s holds NUL bytes or a stray byte-order mark. To stay exact, commands will read the whole "
                "file from this node. Remove those to search it on the shards.",
                self.path,
            )
        return [0, *accumulate(counts)], is_plain


@dataclass(slots=True)
class _OnShards(Execution):
    """The shards stand in for the kernel. Later stages and hand-overs go as they do on one machine."""

    start: Callable[[], MergedSearch] = field(kw_only=True)

    def search(self, stages: Sequence[object], reader: object) -> MergedSearch:
        return self.start()
