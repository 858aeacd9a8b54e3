"""Carries out a plan on one state of a corpus."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from grepseek import _native
from grepseek.search.deadline import Deadline
from grepseek.search.kernel import start_search
from grepseek.search.mapped_file import Snapshot
from grepseek.search.options import Invocation
from grepseek.search.plan import Plan, Reader
from grepseek.search.programs import run_programs
from grepseek.search.result import Result
from grepseek.search.sandbox import folder_holding


@dataclass(frozen=True, slots=True)
class Execution:
    path: Path
    snapshot: Snapshot
    deadline: Deadline
    max_bytes: int

    def run(self, plan: Plan) -> Result:
        reason = plan.why_not_more
        try:
            if plan.taken == len(plan.calls):
                return self._kernel(plan.kernel, plan.reader)
            if plan.taken:
                with self.search(plan.kernel, plan.reader) as search:
                    result = self._programs(plan.calls[plan.taken :], search)
                fed = f"{_describe(search)} up to stage {plan.taken}, and fed the real programs"
                return replace(
                    result, route="kernel+programs", explanation=f"{fed}, {result.explanation}; {reason}"
                )
        except _native.HandOver as found:
            reason = str(found)
        result = self._programs(plan.calls, None)
        return replace(
            result, route="programs", explanation=f"the real programs ran, {result.explanation}; {reason}"
        )

    def _kernel(self, stages: Sequence[_native.Stage], reader: Reader) -> Result:
        stdout, exit_code = io.BytesIO(), None
        with self.search(stages, reader) as search:
            while exit_code is None and stdout.tell() <= self.max_bytes:
                output, exit_code = search.read(self.deadline.next_wait())
                stdout.write(output)
        truncated = stdout.tell() > self.max_bytes
        stdout.truncate(min(self.max_bytes, stdout.tell()))
        explanation = f"{_describe(search)} for every stage"
        return Result(
            stdout.getvalue(),
            b"",
            exit_code or 0,
            truncated=truncated,
            route="kernel",
            explanation=explanation,
        )

    @contextmanager
    def search(
        self, stages: Sequence[_native.Stage], reader: Reader, within: int | None = None
    ) -> Iterator[_native.Search]:
        """A search of the kernel's, which ends with the block."""
        search = start_search(self.snapshot, stages, reader, within)
        try:
            yield search
        finally:
            search.cancel()

    def _programs(self, calls: list[Invocation], source: _native.Search | None) -> Result:
        with folder_holding(self.path) as workspace:
            return run_programs(calls, workspace, self.deadline, self.max_bytes, source)


def _describe(search: _native.Search) -> str:
    return "the kernel searched with the sketch" if search.uses_sketch() else "the kernel scanned the file"
