"""Decides how much of a pipeline the kernel runs. When in doubt, the real programs do."""

import sys
from dataclasses import dataclass, field
from typing import Literal

from grepseek import _native
from grepseek._native import HandOver
from grepseek.search.command import parse
from grepseek.search.filters import read_filter, read_head
from grepseek.search.options import Invocation, read_options
from grepseek.search.result import CORPUS_NAME
from grepseek.search.rules import check, file_operands

Reader = Literal["mapped", "buffered", "lenient"]
_THE_CORPUS = ([CORPUS_NAME], [f"./{CORPUS_NAME}"])


@dataclass(slots=True)
class Plan:
    calls: list[Invocation]
    """Every stage of the command."""
    kernel: list[_native.Stage] = field(default_factory=list)
    taken: int = 0
    """How many of `calls` the kernel's stages stand for."""
    why_not_more: str = ""

    @property
    def reader(self) -> Reader:
        """How the real first stage would read the file, which decides the NUL bytes that it sees."""
        return "mapped" if self.calls[0].program == "rg" and sys.platform == "linux" else "buffered"


def read_command(command: str) -> list[Invocation]:
    """The stages of a command that is safe to run. Raises `Refusal`."""
    calls = [read_options(stage) for stage in parse(command)]
    for call in calls:
        check(call)
    return calls


def make_plan(calls: list[Invocation]) -> Plan:
    plan = Plan(calls)
    for index, call in enumerate(calls):
        try:
            check_input(call, first=index == 0)
            if not (index == 0 and len(calls) > 1 and is_plain_cat(call)):
                plan.kernel.append(_kernel_stage(call))
                plan.taken = index + 1
        except HandOver as reason:
            plan.why_not_more = f"stage {index + 1} ({call.program}): {reason}"
            break
    return plan


def is_plain_cat(call: Invocation) -> bool:
    return call.program == "cat" and not call.options


def check_input(call: Invocation, *, first: bool) -> None:
    """The first stage must read the corpus, and the others their pipe."""
    if call.program not in ("rg", "grep", "head", "wc", "cat"):
        raise HandOver("the kernel does not have this program")
    if file_operands(call) not in (_THE_CORPUS if first else ([], ["-"])):
        raise HandOver(f"its input is not just {CORPUS_NAME if first else 'the pipe'}")


def _kernel_stage(call: Invocation) -> _native.Stage:
    if call.program in ("rg", "grep"):
        return _native.Stage.filter(read_filter(call))
    if call.program == "head":
        return _native.Stage.head(read_head(call))
    # Given a file, wc prints its name too.
    if call.program == "wc" and call.options == [("lines", None)] and not call.operands:
        return _native.Stage.count_lines()
    raise HandOver("the kernel does not have this use of the program")
