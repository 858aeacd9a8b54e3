"""Carries out a plan on one state of a folder."""

from collections.abc import Sequence
from dataclasses import dataclass

from grepseek import _native
from grepseek.search.deadline import Deadline
from grepseek.search.execute import Runner, Running
from grepseek.search.options import Invocation
from grepseek.search.plan import Reader
from grepseek.search.programs import Stream, run_programs
from grepseek.search.result import Result
from grepseek.search.tree.mirror import Mirror
from grepseek.search.tree.order import in_stable_order
from grepseek.search.tree.plan import Among


@dataclass(frozen=True, slots=True)
class FolderExecution(Runner):
    files: _native.Files
    source: Among | str
    mirror: Mirror
    deadline: Deadline
    max_bytes: int

    def search(self, stages: Sequence[_native.Stage], reader: Reader) -> Running:
        if isinstance(self.source, Among):
            return _native.search_files(self.files, self.source, stages, unit=None)
        return _native.Search(self.files.map(self.source), None, stages, reader, unit=None)

    def _programs(self, calls: list[Invocation], source: Stream | None) -> Result:
        workspace = self.mirror.workspace(self.files, calls, piped=source is not None)
        ordered = [stage for call in calls for stage in in_stable_order(call, self.files)]
        # The sort that follows find must not hide its failure.
        added = calls[-1].program == "find" and ordered[-1].program == "sort"
        return run_programs(ordered, workspace, self.deadline, self.max_bytes, source, -2 if added else -1)
