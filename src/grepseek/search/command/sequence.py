"""A command's pipelines: checking them all, and then running them in turn as a shell would."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar

from grepseek.search.command.options import Invocation, read_options
from grepseek.search.command.parsing import (
    FOLDER_PROGRAMS,
    Expand,
    Pipeline,
    Refusal,
    expand_to_corpus,
    parse_list,
)
from grepseek.search.command.rules import check
from grepseek.search.hits import OutputForm
from grepseek.search.result import EXIT_REFUSED, EXIT_TIMED_OUT, Result

if TYPE_CHECKING:
    from grepseek.search.tree.names import WorkingFolder


@dataclass(slots=True)
class CheckedPipeline:
    """A pipeline that is safe to run."""

    joint: str
    text: str
    calls: list[Invocation]
    was_skipped: bool = False
    """`&&` or `||` kept it from running."""
    lines_printed: int | None = 0
    """Known only for one of several pipelines. None if it left its last line unfinished."""


class _Joined(Protocol):
    @property
    def joint(self) -> str: ...


Joined = TypeVar("Joined", bound=_Joined)


def read_steps(command: str, expand: Expand = expand_to_corpus) -> list[CheckedPipeline]:
    """Raises `Refusal` if any part is unsafe, even one that would not be reached."""
    steps = []
    for pipeline in parse_list(command, expand):
        steps.append(
            CheckedPipeline(pipeline.joint, pipeline.text, [read_options(stage) for stage in pipeline.stages])
        )
        for call in steps[-1].calls:
            check(call)
    return steps


def read_steps_in(top: "WorkingFolder", command: str) -> list[CheckedPipeline]:
    """The same for a command on a folder. Each stage is told which folder `cd` will have led to."""
    pipelines = parse_list(command, top.expand, FOLDER_PROGRAMS)
    if len(pipelines) == 1:
        return [_checked_in(top, pipelines[0])]
    steps = []
    # Each way that the command can have gone: where it stands, and whether the last pipeline succeeded.
    ways = {(top.name, True)}
    for pipeline in pipelines:
        reaching = {way for way in ways if _is_reached(pipeline.joint, way[1])}
        name, *others = {name for name, _ in reaching} or {min(ways)[0]}
        if others:
            raise Refusal("cd may not be reached, so the folder after it is unknown. Join the rest with &&.")
        folder = top._replace(name=name)
        # Its globs were expanded at the top.
        here = parse_list(pipeline.text, folder.expand, FOLDER_PROGRAMS)[0] if name else pipeline
        steps.append(_checked_in(folder, Pipeline(pipeline.joint, pipeline.text, here.stages)))
        if reaching:
            ways = (ways - reaching) | _ways_after(steps[-1].calls[0], folder)
    return steps


def _checked_in(folder: "WorkingFolder", pipeline: Pipeline) -> CheckedPipeline:
    calls = [read_options(stage, folder) for stage in pipeline.stages]
    for call in calls:
        check(call, folder.from_top)
        if call.program == "xargs":
            from grepseek.search.command.xargs import command_of  # Few commands need it.

            check(command_of(call), folder.from_top)
        elif call.program == "cd" and (
            len(calls) > 1 or call.options or len(call.operands) != 1 or call.operands == ["-"]
        ):
            raise Refusal("cd takes one folder and no pipe, as in: cd src && ls")
    return CheckedPipeline(pipeline.joint, pipeline.text, calls)


def _ways_after(first: Invocation, folder: "WorkingFolder") -> set[tuple[str, bool]]:
    if first.program != "cd":
        return {(folder.name, True), (folder.name, False)}
    name = folder.name_of(first.operands[0])
    return {(name, True) if folder.has_folder(name) else (folder.name, False)}


def _is_reached(joint: str, after_success: bool) -> bool:
    return joint == ";" or (joint == "&&") == after_success


def read_unexpanded(command: str) -> list[list[Invocation]]:
    """The stages of each pipeline of a command on a folder, unchecked and with its globs as written."""
    pipelines = parse_list(command, lambda _: [], FOLDER_PROGRAMS)
    return [[read_options(stage) for stage in pipeline.stages] for pipeline in pipelines]


def read_command(command: str) -> list[Invocation]:
    """The stages of all of a command's pipelines. Raises `Refusal`."""
    return [call for step in read_steps(command) for call in step.calls]


def run_in_turn(steps: Sequence[Joined], run: Callable[[Joined, int], Result], max_bytes: int) -> Result:
    """`run` gets each pipeline that is reached, and the bytes that it may print."""
    if len(steps) == 1:
        return run(steps[0], max_bytes)
    results: list[Result] = []
    for step in steps:
        if results and not _is_reached(step.joint, results[-1].exit_code == 0):
            if isinstance(step, CheckedPipeline):
                step.was_skipped = True
            continue
        results.append(run(step, max_bytes))
        if results[-1].exit_code in (EXIT_REFUSED, EXIT_TIMED_OUT):
            return results[-1]
        max_bytes -= len(printed := results[-1].stdout)
        if isinstance(step, CheckedPipeline):
            step.lines_printed = printed.count(b"\n") if printed[-1:] in b"\n" else None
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
