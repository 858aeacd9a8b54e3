"""A command's pipelines: checking them all, and then running them in turn as a shell would."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from grepseek.search.command.options import Invocation, read_options
from grepseek.search.command.parsing import Expand, expand_to_corpus, parse_list
from grepseek.search.command.rules import check, check_inside
from grepseek.search.hits import OutputForm
from grepseek.search.result import EXIT_REFUSED, EXIT_TIMED_OUT, Result


@dataclass(slots=True)
class CheckedPipeline:
    """A pipeline that is safe to run."""

    joint: str
    text: str
    calls: list[Invocation]


class _Joined(Protocol):
    @property
    def joint(self) -> str: ...


Joined = TypeVar("Joined", bound=_Joined)


def read_steps(
    command: str, expand: Expand = expand_to_corpus, check_path: Callable[[str], None] = check_inside
) -> list[CheckedPipeline]:
    """Raises `Refusal` if any part is unsafe, even one that would not be reached."""
    steps = []
    for pipeline in parse_list(command, expand):
        steps.append(
            CheckedPipeline(pipeline.joint, pipeline.text, [read_options(stage) for stage in pipeline.stages])
        )
        for call in steps[-1].calls:
            check(call, check_path)
    return steps


def read_command(command: str) -> list[Invocation]:
    """The stages of all of a command's pipelines. Raises `Refusal`."""
    return [call for step in read_steps(command) for call in step.calls]


def run_in_turn(steps: Sequence[Joined], run: Callable[[Joined, int], Result], max_bytes: int) -> Result:
    """`run` gets each pipeline that is reached, and the bytes that it may print."""
    if len(steps) == 1:
        return run(steps[0], max_bytes)
    results: list[Result] = []
    for step in steps:
        if step.joint != ";" and (step.joint == "&&") != (results[-1].exit_code == 0):
            continue
        results.append(run(step, max_bytes))
        if results[-1].exit_code in (EXIT_REFUSED, EXIT_TIMED_OUT):
            return results[-1]
        max_bytes -= len(results[-1].stdout)
        if results[-1].truncated:
            break
    routes = {result.route for result in results}
    absent = dict.fromkeys(word for result in results for word in result.absent_words)
    nowhere = {word for result in results if not result.absent_in_part for word in result.absent_words}
    # A word that one pipeline's files lack may be in what another pipeline printed.
    words = [word for word in absent if word in nowhere or all(word in one.absent_words for one in results)]
    return Result(
        b"".join(result.stdout for result in results),
        b"".join(result.stderr for result in results),
        results[-1].exit_code,
        truncated=results[-1].truncated,
        notice=" ".join(dict.fromkeys(result.notice for result in results if result.notice)),
        route=routes.pop() if len(routes) == 1 else "kernel+programs",
        explanation="; then ".join(result.explanation for result in results),
        rerank_failure=max(result.rerank_failure for result in results),
        printed_as=OutputForm(all(result.form.is_verbatim for result in results if result.stdout)),
        absent_words=tuple(words),
        absent_in_part=not nowhere.issuperset(words),
    )
