"""What a command's stages say about the lines that it prints."""

import re
from collections.abc import Sequence
from itertools import takewhile

from grepseek.search.command.options import Invocation
from grepseek.search.command.rules import file_operands, paths_read
from grepseek.search.command.sequence import CheckedPipeline
from grepseek.search.hits import OutputForm
from grepseek.search.result import CORPUS_NAME, Deferred, Result

_ADDRESS = r"(?:[+~]?\d+|\$|/(?:\\.|[^/\\])*/I?)"
_SED_THAT_CHOOSES = rf"(?:\s*{_ADDRESS}(?:,{_ADDRESS})?!?[pdq]\s*(?:;|$))+"
_AWK_THAT_MAY_CHANGE = r"\{|sub|getline|\+\+|--|(?<![=!<>])=(?!=)"
# An option that the parser need not know keeps its dashes.
_CHANGING_OPTIONS = frozenset(
    "only-matching replace count bytes label max-columns version help type-list generate "
    "count-matches heading pretty --json --stats --version -V --help -h --pcre2-version "
    "files files-with-matches files-without-match --files-without-match".split()
)
_LISTING_OPTIONS = ("files", "files-with-matches", "files-without-match", "--files-without-match")


def with_form(result: Result, pipelines: Sequence[CheckedPipeline], *, in_folder: bool = False) -> Result:
    """Tells the new result of these pipelines how its lines were printed, so that it can give its `hits`."""
    # In place, since a copy would add a tenth to the time of a small search.
    object.__setattr__(result, "printed_as", Deferred(_form_of, pipelines, result.route, in_folder))
    return result


def _form_of(pipelines: Sequence[CheckedPipeline], route: str, in_folder: bool) -> OutputForm:
    is_verbatim = has_numbers = True
    pipelines = [pipeline for pipeline in pipelines if not _is_silent(pipeline)] or pipelines
    for pipeline in pipelines:
        first, *later = pipeline.calls
        is_verbatim = (
            is_verbatim and (_keeps_lines_whole(first) or _is_plain_nl(first)) and only_choose(later)
        )
        has_numbers = has_numbers and _numbers_lines(pipeline.calls)
        # An error can repeat the command's own words. Only the real programs mix one into the output.
        if route not in ("kernel", "assisted") and any(call.errors == "merged" for call in pipeline.calls):
            is_verbatim = False
    if in_folder and ((files := _inputs(pipelines)) != {CORPUS_NAME} or _starts(pipelines[0].calls[0])):
        if len(pipelines) > 1:
            return OutputForm(is_verbatim, of_files=True, parts=_parts(pipelines, route))
        return _of_files(pipelines[0], files, is_verbatim, has_numbers)
    return OutputForm(is_verbatim, has_names=True, has_numbers=has_numbers)


def _parts(pipelines: Sequence[CheckedPipeline], route: str) -> list[tuple[int | None, OutputForm]]:
    """They end before an unfinished line that another pipeline may have added to."""
    known = takewhile(lambda one: one.lines_printed is not None or one is pipelines[-1], pipelines)
    return [(one.lines_printed, _form_of([one], route, True)) for one in known]


def _is_silent(pipeline: CheckedPipeline) -> bool:
    last = pipeline.calls[-1]
    if last.program in ("echo", "printf"):
        return pipeline.was_skipped
    return last.program in ("cd", "true") and last.errors != "merged"


def _is_plain_nl(call: Invocation) -> bool:
    """Whether it gives each line of one file its own number, and then a tab."""
    options = {name: value for name, value in call.options if name != "number-width"}
    return call.program == "nl" and options == {"body-numbering": "a"} and len(call.operands) < 2


def only_choose(later: Sequence[Invocation]) -> bool:
    """Whether these stages, which read a pipe, only choose among its lines."""
    return all(_keeps_lines_whole(call) and not call.has("line-number") for call in later)


def _numbers_lines(calls: Sequence[Invocation]) -> bool:
    """Whether a stage numbers the lines, and no later one may have cut the numbers off."""
    for call in reversed(calls):
        choices = [name for name, _ in call.options if name in ("line-number", "no-line-number")]
        if choices[-1:] == ["line-number"] or (call is calls[0] and _is_plain_nl(call)):
            return True
        if not _keeps_lines_whole(call):
            break
    return False


def _inputs(pipelines: Sequence[CheckedPipeline]) -> set[str]:
    firsts = (pipeline.calls[0] for pipeline in pipelines)
    named = (file_operands(call) or ([] if call.stdin is None else [call.stdin]) for call in firsts)
    return {name.removeprefix("./") for names in named for name in names}


def _of_files(pipeline: CheckedPipeline, files: set[str], is_verbatim: bool, has_numbers: bool) -> OutputForm:
    """What comes before a line's text depends on the first stage, and on how many files it was given."""
    first, *later = pipeline.calls
    lists = first.program in ("ls", "find") or first.has(*_LISTING_OPTIONS)
    if lists or not only_choose(later) or any(map(file_operands, later)):
        return OutputForm(is_verbatim, of_files=True)
    searches = first.program in ("rg", "grep")
    hides_names = searches and first.has("no-filename")
    only_file = min(files) if len(files) == 1 and not hides_names else ""
    return OutputForm(is_verbatim, True, only_file, searches and not hides_names, has_numbers, _starts(first))


def _starts(call: Invocation) -> tuple[tuple[str, str], ...]:
    """The longest comes first."""
    if (folder := call.folder) is None:
        return ()
    places = [folder.place_of(path) for path in paths_read(call)]
    starts = {head.removeprefix("./"): name for head, name, _ in places if head}
    if folder.name:
        starts[""] = folder.name
    return tuple(sorted(starts.items(), key=lambda start: -len(start[0])))


def _keeps_lines_whole(call: Invocation) -> bool:
    """Whether a stage only chooses among lines. The first may also put their places before them."""
    if call.program == "sed":
        scripts = call.values("expression") or call.operands[:1]
        return all(re.fullmatch(_SED_THAT_CHOOSES, script) for script in scripts)
    if call.program == "awk":
        return not any(re.search(_AWK_THAT_MAY_CHANGE, script) for script in call.operands[:1])
    if call.program == "cat":
        return not call.options
    if call.program in ("head", "tail") and (len(call.operands) > 1 or call.has("verbose")):
        return False  # It prints each file's name as a heading.
    for name, _ in call.options:
        if name in _CHANGING_OPTIONS or name.endswith("-separator"):
            return False
    return call.program in ("rg", "grep", "head", "tail", "sort", "uniq")
