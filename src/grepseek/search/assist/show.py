"""Prints the chosen lines as the first filter would, and gives them to the later stages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from grepseek import _native
from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.request import AssistedRequest
from grepseek.search.assist.wording import Wording
from grepseek.search.engine.execute import Execution
from grepseek.search.engine.plan import make_plan
from grepseek.search.engine.stages import compile_stage
from grepseek.search.result import Result


def show(shown: Sequence[Candidate], request: AssistedRequest, execution: Execution) -> Result:
    # The filter need not match these lines, and a plain pattern costs nothing to compile.
    printing = request.printing
    if not printing.colour:
        printing = replace(printing, patterns=["x"], fixed=True, word=False, smart_case=False)
    plan = make_plan(request.later, piped=True)
    lines = list(_with_context(shown, request, execution))
    stdout, exit_code = _native.print_lines([compile_stage(printing), *plan.kernel], lines)
    if plan.taken < len(plan.calls):
        # An error can repeat the command's own words, which must not pass for the corpus's.
        calls = [replace(call, errors="shown") if call.errors == "merged" else call for call in plan.calls]
        return execution.run_on(stdout, calls[plan.taken :])
    if len(stdout) <= execution.max_bytes:
        return Result(stdout, exit_code=exit_code)
    whole_lines = stdout.rfind(b"\n", 0, execution.max_bytes) + 1
    return Result(stdout[: whole_lines or execution.max_bytes], exit_code=exit_code, truncated=True)


def _with_context(
    shown: Sequence[Candidate], request: AssistedRequest, execution: Execution
) -> Iterator[tuple[bytes, int, bool]]:
    """Each line once, with a number, and whether it was chosen. A gap in the numbers parts two groups."""
    if request.printing.context is None:
        yield from ((candidate.render(), candidate.number, True) for candidate in shown)
        return
    chosen, printed, last = {candidate.offset: candidate for candidate in shown}, set(), 0
    for candidate in shown:
        place = candidate.offset, candidate.offset + len(candidate.line)
        before, after = execution.snapshot.mapping.around(place, *request.printing.context)
        offset = candidate.offset - len(before)
        first = candidate.number - before.count(b"\n") if request.printing.number else last + 2
        for last, line in enumerate(
            (before + candidate.line + after).removesuffix(b"\n").split(b"\n"), first
        ):
            if offset not in printed and all(term.compiled.is_in(line) for term in request.scope):
                printed.add(offset)
                neighbour = chosen.get(offset) or Candidate(
                    (line, offset, last), Wording("") if request.shortens else None
                )
                yield neighbour.render(), last, offset in chosen
            offset += len(line) + 1
