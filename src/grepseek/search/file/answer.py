"""From a command's text to its result, on one machine or on shards."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from grepseek._native import HandOver, WasCut
from grepseek.search.assist.advice import advice_if_empty
from grepseek.search.assist.request import StaysExact, read_request
from grepseek.search.assist.search import assisted_search
from grepseek.search.assist.source import LineSource
from grepseek.search.command.sequence import CheckedPipeline, read_steps, run_in_turn
from grepseek.search.engine.cut_files import cut_error
from grepseek.search.engine.execute import Execution
from grepseek.search.focus import Focus
from grepseek.search.result import Result


def answer(
    command: str,
    run_exactly: Callable[[CheckedPipeline, int], Result],
    execution: Execution,
    source: LineSource | None,
    focus: Focus,
) -> Result:
    """With a `source` of lines, the search is assisted where it can be. Raises `Refusal` and `OutOfTime`."""
    steps = read_steps(command)
    try:
        if source is None:
            return run_in_turn(steps, run_exactly, execution.max_bytes)
        why = "it is one of several pipelines"
        if len(steps) == 1:
            try:
                request = read_request(steps[0].calls, asked=bool(focus.question))
                return assisted_search(source, request, execution, focus=focus)
            except WasCut:
                raise cut_error() from None
            except (StaysExact, HandOver) as reason:
                why = str(reason)
        return _exactly_with_advice(steps, run_exactly, execution.max_bytes, why)
    finally:
        # Lines are copied from the mapping until the very end. A cut also explains any other failure.
        if execution.snapshot.mapping.was_cut():
            raise cut_error(execution.path)


def _exactly_with_advice(
    steps: list[CheckedPipeline], run_exactly: Callable[[CheckedPipeline, int], Result], room: int, why: str
) -> Result:
    # The pipeline before || is expected to find nothing at times.
    tried = [id(step) for step, after in pairwise(steps) if after.joint == "||"]
    notice = ""

    def run_and_advise(step: CheckedPipeline, max_bytes: int) -> Result:
        nonlocal notice
        result = run_exactly(step, max_bytes)
        if not notice and id(step) not in tried:
            notice = advice_if_empty(step, result, why)
        return result

    result = run_in_turn(steps, run_and_advise, room)
    return replace(result, notice=notice)
