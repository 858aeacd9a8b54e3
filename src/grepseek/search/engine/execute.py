"""Carries out a plan on one state of a corpus."""

import io
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from grepseek import _native
from grepseek.base import Deadline
from grepseek.search.command.options import Invocation
from grepseek.search.engine.cut_files import cut_error, watching_for_cuts
from grepseek.search.engine.kernel import start_search
from grepseek.search.engine.plan import Plan, Reader, make_plan
from grepseek.search.file.mapped_file import Snapshot
from grepseek.search.result import CORPUS_NAME, Result
from grepseek.search.sandbox.programs import Stream, run_programs
from grepseek.search.sandbox.workspace import folder_holding


class Running(Stream, Protocol):
    """A search of the kernel's, or what stands in for one."""

    def uses_sketch(self) -> bool: ...

    def take_remarks(self) -> bytes:
        """What the first stage has written to its standard error."""

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class _Ready:
    output: bytes

    def read(self, seconds: float) -> tuple[bytes, int]:
        return self.output, 0

    def cancel(self) -> None:
        pass


class Runner(ABC):
    """Shares a plan's stages between the kernel and the real programs."""

    deadline: Deadline
    max_bytes: int

    @abstractmethod
    def search(self, stages: Sequence[_native.Stage], reader: Reader) -> Running:
        """It starts at once, and must be closed."""

    @abstractmethod
    def _programs(self, calls: list[Invocation], source: Stream | None) -> Result: ...

    def run(self, plan: Plan) -> Result:
        reason = plan.why_not_more
        try:
            if plan.taken == len(plan.calls):
                result = self._kernel(plan.kernel, plan.reader)
                return replace(result, stderr=b"") if plan.calls[0].errors == "dropped" else result
            if plan.taken:
                with closing(self.search(plan.kernel, plan.reader)) as search:
                    result = self._programs(plan.calls[plan.taken :], search)
                fed = f"{_describe(search)} up to stage {plan.taken}, and fed the real programs"
                return replace(
                    result, route="kernel+programs", explanation=f"{fed}, {result.explanation}; {reason}"
                )
        except _native.WasCut:
            raise cut_error() from None
        except _native.HandOver as found:
            # The real programs can hold more lines, and the kernel can still find those for them.
            if plan.holds_lines:
                return self.run(make_plan(plan.calls))
            reason = str(found)
        result = self._programs(plan.calls, None)
        return replace(
            result, route="programs", explanation=f"the real programs ran, {result.explanation}; {reason}"
        )

    def run_on(self, lines: bytes, calls: list[Invocation]) -> Result:
        """What the real programs make of lines that did not come straight from the corpus."""
        return self._programs(calls, _Ready(lines))

    def _kernel(self, stages: Sequence[_native.Stage], reader: Reader) -> Result:
        stdout, exit_code = io.BytesIO(), None
        with closing(self.search(stages, reader)) as search:
            while exit_code is None and stdout.tell() <= self.max_bytes:
                output, exit_code = search.read(self.deadline.next_wait())
                stdout.write(output)
            stderr = search.take_remarks()
        if truncated := stdout.tell() > self.max_bytes:
            stdout.truncate(self.max_bytes)
        explanation = f"{_describe(search)} for every stage"
        return Result(
            stdout.getvalue(),
            stderr,
            0 if truncated else exit_code or 0,
            truncated=truncated,
            route="kernel",
            explanation=explanation,
        )


@dataclass(slots=True)
class Execution(Runner):
    path: Path
    snapshot: Snapshot
    deadline: Deadline
    max_bytes: int
    first_byte: int = 0
    """The kernel may pass over the lines before it."""
    beside: tuple[Snapshot, ...] = ()
    """The rest of the corpus, if some lines lie in another file. It may have other languages."""

    def search(self, stages: Sequence[_native.Stage], reader: Reader) -> Running:
        return start_search(self.snapshot, stages, reader, start=self.first_byte)

    def _programs(self, calls: list[Invocation], source: Stream | None) -> Result:
        with folder_holding(self.path) as workspace, watching_for_cuts(workspace.folder, [CORPUS_NAME]):
            return run_programs(calls, workspace, self.deadline, self.max_bytes, source)


def _describe(search: Running) -> str:
    return "the kernel searched with the sketch" if search.uses_sketch() else "the kernel scanned the file"
