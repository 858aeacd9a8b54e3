"""Decides how much of a pipeline the kernel runs. When in doubt, the real programs do."""

import sys
from dataclasses import dataclass, field
from typing import Literal

from grepseek import _native
from grepseek._native import HandOver
from grepseek.search.command.options import Invocation
from grepseek.search.engine.filters import LineFilter
from grepseek.search.engine.inputs import Input, read_input
from grepseek.search.engine.stages import HoldingStage, KernelStage, compile_stage, read_stage

Reader = Literal["mapped", "buffered", "grep", "lenient"]


@dataclass(slots=True)
class Plan:
    calls: list[Invocation]
    """Every stage of the pipeline."""
    stages: list[KernelStage] = field(default_factory=list)
    kernel: list[_native.Stage] = field(default_factory=list)
    """`stages`, compiled."""
    taken: int = 0
    """How many of `calls` the kernel's stages stand for."""
    why_not_more: str = ""
    reader: Reader = "lenient"
    """How the real first stage would read the file, which decides the NUL bytes that it sees."""

    @property
    def holds_lines(self) -> bool:
        return any(isinstance(stage, HoldingStage) for stage in self.stages)


def make_plan(
    calls: list[Invocation], *, piped: bool = False, first_input: Input | None = None, may_hold: bool = False
) -> Plan:
    """The first stage reads the corpus, unless it is `piped` or has a `first_input`.

    If it `may_hold` lines, the kernel also runs a `sort`, a `uniq` or a `tail` that follows its other stages.
    """
    plan, mapped = Plan(calls), False
    for index, call in enumerate(calls):
        try:
            source = (not index and first_input) or read_input(call, first=index == 0 and not piped)
            if not (index < len(calls) - 1 and is_plain_cat(call)):
                stage = read_stage(call, source)
                if isinstance(stage, HoldingStage) and not (may_hold and plan.stages):
                    raise HandOver("the kernel does not have this use of the program")
                plan.kernel.append(compile_stage(stage))
                plan.stages.append(stage)
                plan.taken, mapped = index + 1, mapped or source.is_named_file
        except HandOver as reason:
            plan.why_not_more = f"stage {index + 1} ({call.program}): {reason}"
            break
    plan.reader = _reader(plan, mapped)
    return plan


def is_plain_cat(call: Invocation) -> bool:
    return call.program == "cat" and not call.options


def _reader(plan: Plan, is_named_file: bool) -> Reader:
    if all(stage.as_text for stage in plan.stages if isinstance(stage, LineFilter)):
        return "lenient"
    first = plan.stages[0]
    if not isinstance(first, LineFilter) or first.as_text:
        return "buffered"
    if first.posix:
        return "grep"
    return "mapped" if is_named_file and sys.platform == "linux" else "buffered"
