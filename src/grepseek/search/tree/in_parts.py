"""Runs a pipeline one part after another, where what passes between them must go through this process."""

from collections.abc import Iterator
from dataclasses import replace

from grepseek.search.command.options import Invocation, is_built_in
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.rules import check
from grepseek.search.command.xargs import commands_for
from grepseek.search.result import Result
from grepseek.search.sandbox.programs import Stream
from grepseek.search.tree.built_in import run_built_in
from grepseek.search.tree.execution import FolderExecution
from grepseek.search.tree.names import folder_of, needs_aliases

MOST_HELD = 64 << 20
_MOST_FOR_XARGS = 16 << 20
_MOST_STDERR = 64 << 10
_NEVER_PRINT_A_NAME = ("cat", "nl", "cut", "sort", "uniq", "tr")


class _Held:
    """One part's output, as the next one's input. It may be cut short, which is no loss to `head`."""

    def __init__(self, result: Result) -> None:
        self._output, self._is_cut = result.stdout, result.truncated
        self.ran_out = False

    def read(self, seconds: float) -> tuple[bytes, int | None]:
        output, self._output = self._output, b""
        self.ran_out = self._is_cut and not output
        return output, None if output else 0

    def cancel(self) -> None:
        pass


def run_in_parts(execution: FolderExecution, calls: list[Invocation], source: Stream | None) -> Result:
    results: list[Result] = []
    for part in _parts(calls):
        room = execution.max_bytes if part[-1] is calls[-1] else MOST_HELD
        if part[0].program == "xargs":
            result = _run_xargs(execution, part[0], source, room)
        elif is_built_in(part[0]):
            result = run_built_in(part[0], room)
        else:
            result = replace(execution, max_bytes=room).run_together(part, source)
        if isinstance(source, _Held) and source.ran_out:
            raise Refusal(
                f"over {MOST_HELD >> 20} MB would have to be held between two stages. Search for less."
            )
        results.append(result)
        source = _Held(result)
    return replace(
        results[-1],
        stderr=b"".join(result.stderr for result in results),
        explanation=", then ".join(dict.fromkeys(result.explanation for result in results)),
    )


def _parts(calls: list[Invocation]) -> Iterator[list[Invocation]]:
    part: list[Invocation] = []
    for call in calls:
        stands_alone = call.program == "xargs" or is_built_in(call)
        if part and stands_alone:
            yield part
            part = []
        part.append(call)
        # The next stage must see the paths as they were written, and not their aliases.
        may_print_names = call.program not in _NEVER_PRINT_A_NAME or call.errors == "merged"
        if stands_alone or (may_print_names and needs_aliases(call)):
            yield part
            part = []
    if part:
        yield part


def _run_xargs(execution: FolderExecution, xargs: Invocation, source: Stream | None, room: int) -> Result:
    if xargs.stdin is not None:
        reading = Invocation("cat", stdin=xargs.stdin, folder=xargs.folder)
        source = _Held(replace(execution, max_bytes=MOST_HELD).run_together([reading], None))
    commands, complaint = commands_for(xargs, _all_of(source, execution))
    stdout, stderr, exit_code, is_cut = bytearray(), b"", 0, False
    explanation = "xargs ran its commands in turn"
    for command in commands:
        execution.deadline.next_wait()
        check(command, folder_of(command).from_top)
        result = execution.run_pipeline([command], room - len(stdout))
        stdout += result.stdout
        stderr = (stderr + result.stderr)[:_MOST_STDERR]
        exit_code = 127 if result.exit_code == 127 else 123 if result.exit_code else exit_code
        if (is_cut := result.truncated) or exit_code == 127:
            break
    if xargs.errors == "merged":
        stdout += complaint
    elif xargs.errors == "shown":
        stderr += complaint
    is_cut = is_cut or len(stdout) > room
    exit_code = 0 if is_cut else 1 if complaint else exit_code
    return Result(bytes(stdout[:room]), stderr, exit_code, truncated=is_cut, explanation=explanation)


def _all_of(source: Stream | None, execution: FolderExecution) -> bytes:
    text, exit_code = bytearray(), None
    while source is not None and exit_code is None:
        output, exit_code = source.read(execution.deadline.next_wait())
        text += output
        if len(text) > _MOST_FOR_XARGS:
            raise Refusal(
                f"xargs was given over {_MOST_FOR_XARGS >> 20} MB. Give it only the names of files."
            )
    return bytes(text)
