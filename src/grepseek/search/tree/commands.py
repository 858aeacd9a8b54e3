"""Runs a command's text among the files of a folder."""

import errno
from collections.abc import Callable, Sequence

from grepseek.search.command.output_form import with_form
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.sequence import CheckedPipeline, read_steps_in, run_in_turn
from grepseek.search.result import CORPUS_NAME, Result
from grepseek.search.selection.folder_walk import Root
from grepseek.search.tree.execution import FolderExecution
from grepseek.search.tree.names import WorkingFolder

RunExactly = Callable[[CheckedPipeline, int], Result]
"""Runs one pipeline, which may print so many bytes."""
Assistance = Callable[[list[CheckedPipeline], RunExactly, FolderExecution], Result]


def run_in_folder(
    command: str, execution: FolderExecution, roots: Sequence[Root], assistance: Assistance | None = None
) -> Result:
    """`roots` say where the files are on this machine. Raises `OutOfTime`."""

    def run_exactly(step: CheckedPipeline, room: int) -> Result:
        return execution.run_pipeline(step.calls, room)

    try:
        steps = read_steps_in(WorkingFolder("", roots, execution.files), command)
        if assistance is None:
            return with_form(run_in_turn(steps, run_exactly, execution.max_bytes), steps, in_folder=True)
        return assistance(steps, run_exactly, execution)
    except Refusal as reason:
        return Result.refused(str(reason).replace(f" {CORPUS_NAME}", " FILE"))
    except OSError as error:
        if error.errno != errno.E2BIG:
            raise
        return Result.refused("the glob matches too many files. Use rg -g 'GLOB' instead.")


def respelling(steps: list[CheckedPipeline], run_exactly: RunExactly, execution: FolderExecution) -> Result:
    from grepseek.search.tree.respell import run_assisted  # An exact search never needs it.

    return with_form(run_assisted(steps, run_exactly, execution), steps, in_folder=True)
