"""Carries out a plan on one state of a folder."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from grepseek import _native
from grepseek.base import Deadline
from grepseek.search.command.options import Invocation, is_built_in, is_recursive_grep
from grepseek.search.command.rules import file_operands, paths_read
from grepseek.search.engine.cut_files import READ_AT_ONCE, watching_for_cuts
from grepseek.search.engine.execute import Runner, Running
from grepseek.search.engine.plan import Reader
from grepseek.search.result import Result
from grepseek.search.sandbox.programs import Stream, run_programs
from grepseek.search.sandbox.workspace import Workspace
from grepseek.search.tree.mirror import Mirror
from grepseek.search.tree.names import folder_of, needs_aliases
from grepseek.search.tree.order import in_stable_order
from grepseek.search.tree.plan import SKIPS_BINARY, Among, plan_in_folder


@dataclass(frozen=True, slots=True)
class FolderExecution(Runner):
    files: _native.Files
    source: Among | str
    mirror: Mirror
    deadline: Deadline
    max_bytes: int

    def run_pipeline(self, calls: list[Invocation], max_bytes: int) -> Result:
        if len(calls) == 1 and is_built_in(calls[0]):
            from grepseek.search.tree.built_in import run_built_in  # A plain search never needs it.

            return run_built_in(calls[0], max_bytes)
        plan, source = plan_in_folder(calls, self.files)
        # `replace` would add several percent to the time of a small search.
        return FolderExecution(self.files, source, self.mirror, self.deadline, max_bytes).run(plan)

    def search(self, stages: Sequence[_native.Stage], reader: Reader) -> Running:
        if isinstance(self.source, Among):
            return _native.search_files(self.files, self.source, stages, unit=None)
        return _native.Search(self.files.map(self.source), None, stages, reader, unit=None)

    def _programs(self, calls: list[Invocation], source: Stream | None) -> Result:
        if not any(call.program == "xargs" or is_built_in(call) or needs_aliases(call) for call in calls):
            return self.run_together(calls, source)
        from grepseek.search.tree.in_parts import run_in_parts  # A plain search never needs it.

        return run_in_parts(self, calls, source)

    def run_together(self, calls: list[Invocation], source: Stream | None) -> Result:
        """As real programs that are piped to one another."""
        matching = None if source else self._matching(calls[0])
        ordered = in_stable_order(calls[0], self.files, matching)
        if matching:  # The other files need be neither linked nor watched.
            calls = [ordered[0], *calls[1:]]
        top = self.mirror.workspace(self.files, calls, piped=source is not None)
        ordered += [stage for call in calls[1:] for stage in in_stable_order(call, self.files)]
        # The sort that follows find must not hide its failure.
        added = calls[-1].program == "find" and ordered[-1].program == "sort"
        deciding = -2 if added else -1
        workspace = Workspace(top.folder / folder_of(calls[0]).name, [top.folder, *top.linked])
        with watching_for_cuts(top.folder, self._large_files_read(calls, piped=source is not None)):
            if not any(map(needs_aliases, calls)):
                return run_programs(ordered, workspace, self.deadline, self.max_bytes, source, deciding)
            from grepseek.search.tree.aliases import run_with_aliases  # Few commands need it.

            def run(renamed: list[Invocation], room: int) -> Result:
                return run_programs(renamed, workspace, self.deadline, room, source, deciding)

            return run_with_aliases(ordered, top.folder, self.max_bytes, run)

    def _large_files_read(self, calls: list[Invocation], *, piped: bool) -> set[str]:
        readers = [call for call in calls if call.program not in ("ls", "find")]
        names = {folder_of(call).name_of(path) for call in readers for path in paths_read(call)}
        first = calls[0]
        if not (piped or file_operands(first)) and (first.program == "rg" or is_recursive_grep(first)):
            names.add(folder_of(first).name)
        return {file for name in names for file in self.files.larger_below(name, READ_AT_ONCE)}

    def _matching(self, call: Invocation) -> list[str] | None:
        """The files in which a `grep -r` selects a line, so that the real one can be spared the others."""
        if not is_recursive_grep(call) or call.has("count", "files-without-match", "quiet", "color"):
            return None
        # Only the real grep knows how much of a binary file it searches before -I has it stop.
        options = [option for option in call.options if option not in SKIPS_BINARY]
        listing = replace(call, options=[*options, ("files-with-matches", None)])
        plan, among = plan_in_folder([listing], self.files)
        if not plan.taken or self.files.has_newline_in_a_name():
            return None
        try:
            found = replace(self, source=among, max_bytes=sys.maxsize)._kernel(plan.kernel, plan.reader)
        except _native.HandOver:
            return None
        return os.fsdecode(found.stdout).split("\n")[:-1]
