"""A second try for a search of a folder that found nothing: in other cases and spellings."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from grepseek import _native
from grepseek.base import OutOfTime
from grepseek.search.assist.advice import found_nothing
from grepseek.search.assist.request import as_filter
from grepseek.search.command.options import Invocation
from grepseek.search.command.sequence import CheckedPipeline, run_in_turn
from grepseek.search.engine.filters import LineFilter
from grepseek.search.engine.plan import Plan
from grepseek.search.result import Result
from grepseek.search.tree.execution import FolderExecution
from grepseek.search.tree.plan import Among, plan_in_folder

_RESPELLED = "other cases and spellings"
_ENOUGH_TO_TELL = 1 << 12


def run_assisted(
    steps: list[CheckedPipeline],
    run_exactly: Callable[[CheckedPipeline, int], Result],
    execution: FolderExecution,
    *,
    counts_every_spelling: bool = False,
) -> Result:
    """With `counts_every_spelling`, a count or a list of files always takes in the other spellings."""
    # The pipeline before || is expected to find nothing at times, and so is a quiet test before &&.
    tried = [
        id(step)
        for step, after in pairwise(steps)
        if after.joint == "||" or (after.joint == "&&" and step.calls[-1].has("quiet"))
    ]

    def run(step: CheckedPipeline, room: int) -> Result:
        result = run_exactly(step, room)
        if id(step) in tried or not any(map(_seeks, step.calls)):
            return result
        if not found_nothing(step, result):
            return (
                _in_every_spelling(step, result, replace(execution, max_bytes=room))
                if counts_every_spelling
                else result
            )
        sought = ""
        for plan, source, loosened, what in _tries(step.calls, execution.files):
            try:
                again = replace(
                    execution, source=source, max_bytes=room, deadline=execution.deadline.half()
                ).run(plan)
            except OutOfTime:
                break
            if again.route == "programs" and what == _RESPELLED:
                continue  # They were given the pattern as it was written.
            if again != result and not found_nothing(step, again) and not again.stderr:
                notice = f"Nothing matched as written. This is the result with {what} of {loosened} too."
                return replace(again, notice=notice, route="assisted")
            sought = sought or f"{what} of {loosened}"
        return replace(result, notice=_why_empty(step, sought, execution) if sought else "")

    return run_in_turn(steps, run, execution.max_bytes)


def _why_empty(step: CheckedPipeline, sought: str, execution: FolderExecution) -> str:
    """`sought` says which other spellings were tried in vain."""
    if not may_drop_every_line(step):
        return f"Nothing matched, even with {sought}."
    first = replace(step, calls=step.calls[:1])
    brief = replace(execution, deadline=execution.deadline.half())
    with suppress(OutOfTime):
        if not found_nothing(first, brief.run_pipeline(first.calls, _ENOUGH_TO_TELL)):
            return "The first stage found lines, and the later stages left none of them."
    return f"Nothing got through every stage, even with {sought}."


def may_drop_every_line(step: CheckedPipeline) -> bool:
    """Whether its output can be empty though its first stage found something."""
    return not all(map(_passes_some_on, step.calls[1:]))


def _passes_some_on(call: Invocation) -> bool:
    if call.program == "head":
        return all(value and value[0] in "123456789" for _, value in call.options)
    if call.program == "uniq":
        return all(name in ("count", "ignore-case") for name, _ in call.options)
    return call.program in ("sort", "wc", "cat", "nl")


def _in_every_spelling(step: CheckedPipeline, exact: Result, execution: FolderExecution) -> Result:
    counts = any(call.program == "wc" or call.has("count", "files-with-matches") for call in step.calls)
    if exact.truncated or not counts or any(call.program == "xargs" for call in step.calls):
        return exact
    for plan, source, loosened, what in _tries(step.calls, execution.files):
        if what != _RESPELLED:
            break
        again = replace(execution, source=source).run(plan)
        if again.route == "programs":
            return replace(exact, notice=f"Only the written spelling of {loosened} could be counted.")
        if again.stdout != exact.stdout:
            lines = exact.stdout.decode(errors="replace").splitlines()
            written = lines[0] if len(lines) == 1 else f"{len(lines):,} lines"
            notice = f"This takes in {what} of {loosened} too. As written, with rg -s, it prints {written}."
            return replace(again, notice=notice, route="assisted")
    if exact.stderr:
        return replace(exact, notice="Because of the error, only the written spelling was counted.")
    return exact


def _tries(calls: list[Invocation], files: _native.Files) -> Iterator[tuple[Plan, Among | str, str, str]]:
    """Each plan, what it reads, the patterns that it loosens, and how."""
    calls = [_skipping_binary(calls[0]), *calls[1:]]
    plan, source = plan_in_folder(calls, files)
    searches = [call for call in calls if call.program in ("rg", "grep") and not call.has("files")]
    filters = [(index, stage) for index, stage in enumerate(plan.stages) if isinstance(stage, LineFilter)]
    terms, kernel = [], list(plan.kernel)
    for call, (index, found) in zip(searches, filters, strict=False):
        term = as_filter(call, found)
        # Other spellings are found in a folded copy of the line, so the match cannot be cut out or coloured.
        if not (
            term.rigid or _is_strict(call) or found.colour or found.output in ("matches", "count matches")
        ):
            kernel[index] = kernel[index].seeking(term.compiled)
            terms.append(term)
    if terms:
        yield replace(plan, kernel=kernel), source, " and ".join(map(str, terms)), _RESPELLED
    cased = [call for call in calls if _seeks(call) and not (call.has("ignore-case") or _is_strict(call))]
    if cased:
        patterns = [text for call in cased for text in call.values("regexp") or call.operands[:1]]
        yield (
            *plan_in_folder([_ignoring_case(call) if call in cased else call for call in calls], files),
            " and ".join(f'"{text.encode(errors="replace").decode()}"' for text in patterns),
            "other cases",
        )


def _seeks(call: Invocation) -> bool:
    is_search = call.program in ("rg", "grep") and not call.broken
    return is_search and not call.has(
        "invert-match", "files", "files-without-match", "--files-without-match", "file"
    )


def _is_strict(call: Invocation) -> bool:
    return call.has("case-sensitive", "no-ignore-case")


def _with_flag(call: Invocation, word: str, name: str) -> Invocation:
    return replace(call, options=[*call.options, (name, None)], option_words=[*call.option_words, word])


def _ignoring_case(call: Invocation) -> Invocation:
    return _with_flag(call, "-i", "ignore-case")


def _skipping_binary(call: Invocation) -> Invocation:
    """That a binary file has another spelling is of no help."""
    if call.program != "grep" or call.has("text", "binary-files"):
        return call
    return _with_flag(call, "-I", "-I")
