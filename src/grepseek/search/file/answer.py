"""From a query to its result, on one machine or on shards."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from grepseek._native import HandOver, WasCut
from grepseek.search.assist.advice import advice_if_empty
from grepseek.search.assist.request import StaysExact, read_request, request_in_words
from grepseek.search.assist.source import LineSource
from grepseek.search.command.output_form import only_choose, with_form
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.sequence import CheckedPipeline, read_command, read_steps, run_in_turn
from grepseek.search.engine.cut_files import cut_error
from grepseek.search.engine.execute import Execution
from grepseek.search.file.file_field import NoSuchFile, scope_of
from grepseek.search.hits import OutputForm
from grepseek.search.interface import OpenCorpus
from grepseek.search.query import BestPassages, Focus, Query
from grepseek.search.result import Result


def answer(
    query: Query,
    run_exactly: Callable[[CheckedPipeline, int], Result],
    execution: Execution,
    source: LineSource,
    corpus: OpenCorpus,
) -> Result:
    """An assisted search ranks the lines that `source` gives. Raises `OutOfTime`."""
    try:
        if isinstance(query.asked, BestPassages):
            return _best_passages(query.asked, query.focus, execution, source, corpus)
        steps = read_steps(query.asked)
        if not query.assist:
            return with_form(run_in_turn(steps, run_exactly, execution.max_bytes), steps)
        why = "it is one of several pipelines"
        if len(steps) == 1:
            from grepseek.search.assist.search import assisted_search  # An exact search never loads it.

            try:
                return with_form(
                    assisted_search(source, read_request(steps[0].calls), execution, query.focus), steps
                )
            except WasCut:
                raise
            except (StaysExact, HandOver) as reason:
                why = str(reason)
        return with_form(_exactly_with_advice(steps, run_exactly, execution.max_bytes, why), steps)
    except Refusal as reason:
        return Result.refused(str(reason))
    except WasCut:
        raise cut_error() from None
    finally:
        # Lines are copied from the mapping until the very end. A cut also explains any other failure.
        if execution.snapshot.mapping.was_cut():
            raise cut_error(execution.path)


def _best_passages(
    asked: BestPassages, focus: Focus, execution: Execution, source: LineSource, corpus: OpenCorpus
) -> Result:
    from grepseek.search.assist.search import assisted_search

    def files(path: str) -> list[str]:
        execution.deadline.next_wait()  # A request may name a thousand globs.
        return corpus.files(path)

    if (asked.paths or asked.within) and not corpus.holds_files():
        return Result.failed("paths apply only to a corpus of documents")
    if asked.per_file and not corpus.holds_files():
        return Result.failed("only a corpus of documents has files to give the best passages of")
    later = read_command(asked.then) if asked.then else []
    try:
        scope = tuple(scope_of(paths, files) for paths in (asked.paths, asked.within) if paths)
        result = assisted_search(source, request_in_words(asked, scope, later), execution, focus)
    except NoSuchFile as error:
        return Result.failed(str(error))
    except WasCut:
        # Blanking the last of a store's passages looks like a cut, and the store then searches again.
        raise
    except (StaysExact, HandOver):
        return Result.failed("find cannot give that here. Use it alone or with head, or use rg.")
    # Finding nothing is no failure, as it is not for `head`.
    return replace(
        result, exit_code=result.exit_code if later else 0, printed_as=OutputForm(only_choose(later))
    )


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
