"""Finds how much of a corpus a pipeline can pass over, when `tail` keeps only its last matches."""

from contextlib import closing

from grepseek import _native
from grepseek.base import Deadline
from grepseek.search.engine.filters import LineFilter
from grepseek.search.engine.kernel import start_search
from grepseek.search.engine.plan import Plan
from grepseek.search.engine.stages import KernelStage, LastLines
from grepseek.search.file.mapped_file import Snapshot

_PARTS_TRIED = (256, 16)
"""The last so-manyth of the corpus. If neither has enough matches, they have added little to the search."""


def first_byte_needed(plan: Plan, snapshot: Snapshot, deadline: Deadline) -> int:
    filters = next((at for at, stage in enumerate(plan.stages) if not _only_drops_lines(stage)), 0)
    if not (filters and isinstance(tail := plan.stages[filters], LastLines)):
        return 0
    # A NUL anywhere can change what the programs print. A fresh sketch knows of any without a scan.
    if not (snapshot.sketch and snapshot.sketch.is_fresh() and snapshot.mapping.is_plain(continues=False)):
        return 0
    stages = [*plan.kernel[:filters], _native.Stage.lines(1, tail.count), _native.Stage.count_lines()]
    for start in (snapshot.size - snapshot.size // part for part in _PARTS_TRIED):
        with closing(start_search(snapshot, stages, plan.reader, start=start)) as search:
            try:
                while (read := search.read(deadline.next_wait()))[1] is None:
                    pass
            except _native.HandOver:
                return 0
        if int(read[0]) == tail.count:
            return start
    return 0


def _only_drops_lines(stage: KernelStage) -> bool:
    return (
        isinstance(stage, LineFilter)
        and stage.output == "lines"
        and not (stage.limit or stage.context or stage.number or stage.heading)
    )
