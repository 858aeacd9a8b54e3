"""Assisted search of the documents' texts: plain words give ranked passages, and all else gives lines."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from grepseek._native import HandOver, WasCut
from grepseek.base import Deadline, OutOfTime
from grepseek.search.assist.advice import found_nothing
from grepseek.search.assist.request import AssistedRequest, StaysExact, read_request
from grepseek.search.assist.search import assisted_search
from grepseek.search.assist.source import FirstLines, LineSource
from grepseek.search.assist.term import Term
from grepseek.search.command.options import Invocation, read_options
from grepseek.search.command.output_form import with_form
from grepseek.search.command.parsing import Stage
from grepseek.search.command.rules import file_operands
from grepseek.search.command.sequence import CheckedPipeline
from grepseek.search.engine.cut_files import cut_error
from grepseek.search.engine.execute import Execution
from grepseek.search.file.file_field import scope_of_names
from grepseek.search.hits import PASSAGES
from grepseek.search.query import Focus
from grepseek.search.result import CORPUS_NAME, Result
from grepseek.search.tree.commands import RunExactly
from grepseek.search.tree.execution import FolderExecution
from grepseek.search.tree.names import name_of
from grepseek.search.tree.respell import may_drop_every_line, run_assisted
from grepseek.text import Passage, place

_ON_THE_PATTERN = {"regexp", "fixed-strings", "extended-regexp", "ignore-case", "smart-case", "word-regexp"}
_RECURSIVE = {"recursive", "dereference-recursive"}
_ON_PRINTING = {"line-number", "count", "files-with-matches", "with-filename", "only-matching"}
_ON_PRINTING |= {"context", "before-context", "after-context", "no-filename"}
_ACROSS_LINES = (
    "No one line has this, but it stands across lines or markup, as in {}. "
    "A search with no options shows such passages."
)
_MOST_PATHS = 3000
_MOST_LOOKED_AT, _MOST_NAMED = 50, 3


def assisted_in_texts(
    steps: list[CheckedPipeline],
    run_exactly: RunExactly,
    execution: FolderExecution,
    focus: Focus,
    passages: Callable[[Deadline], tuple[LineSource, Execution]],
    scope: Sequence[Term],
) -> Result:
    """`passages` gives what is ranked, of which only those that pass `scope` count."""

    def as_lines() -> Result:
        result = run_assisted(steps, run_exactly, execution, counts_every_spelling=True)
        if len(steps) == 1 and found_nothing(steps[0], result) and not may_drop_every_line(steps[0]):
            with suppress(StaysExact, HandOver, OutOfTime):
                source, _ = passages(execution.deadline.half())
                notice = _only_in_passages(steps[0], execution, source, scope)
                result = replace(result, notice=notice or result.notice)
        return with_form(result, steps, in_folder=True)

    try:
        request = _request(steps, execution)
        request = replace(request, scope=(*request.scope, *scope))
        source, on_passages = passages(execution.deadline)
        ranked = replace(assisted_search(source, request, on_passages, focus), printed_as=PASSAGES)
    except WasCut:
        raise cut_error() from None
    except (StaysExact, HandOver):
        return as_lines()
    lines = ranked.stdout.splitlines(keepends=True)
    kept = [line for line in lines if not _matches_only_its_fields(line, request)]
    if lines and not kept:
        return as_lines()
    ranked = replace(ranked, stdout=b"".join(kept))
    # Passages lack some of a file's text, such as markup and the addresses of links.
    if any(_passes(line, request) for line in kept):
        return ranked
    exact = run_exactly(steps[0], execution.max_bytes)
    return with_form(exact, steps, in_folder=True) if exact.stdout else ranked


def _only_in_passages(
    step: CheckedPipeline, execution: FolderExecution, source: LineSource, scope: Sequence[Term]
) -> str:
    """Names where a phrase stands that no line has, because of a line's end or some markup within it."""
    search = step.calls[0]
    search = replace(search, options=[each for each in search.options if each[0] not in _ON_PRINTING])
    request = _request([replace(step, calls=[search])], execution)
    within = (*request.scope, *scope)
    found = source.first_lines(*(FirstLines([term, *within], _MOST_LOOKED_AT) for term in request.subjects))
    lines = [line for each in found for line, *_ in each.lines if not _matches_only_its_fields(line, request)]
    places = list(dict.fromkeys(place(Passage.parse(line.decode()).fields) for line in lines))
    return _ACROSS_LINES.format("; ".join(places[:_MOST_NAMED])) if places else ""


def _request(steps: list[CheckedPipeline], execution: FolderExecution) -> AssistedRequest:
    """Raises `StaysExact` for a command that asks about lines, by their numbers or with a regex, say."""
    first, *later = steps[0].calls
    is_search = first.program == "rg" or (first.program == "grep" and first.has(*_RECURSIVE))
    paths = file_operands(first)
    if not (
        len(steps) == 1
        and (is_search or (first.program == "grep" and paths))
        and not (first.broken or first.stdin)
        and all(name in _ON_THE_PATTERN | _RECURSIVE for name, _ in first.options)
    ):
        raise StaysExact("it asks about lines")
    request = read_request([_on_the_passages(first, len(paths)), *later])
    is_plain = not any(term.patterns or term.rigid for term in (*request.subjects, *request.filters))
    cuts_lines = not request.shortens or any(call.has("bytes") for call in request.later)
    if request.needs_every_line or request.scope or cuts_lines or not is_plain:
        raise StaysExact("it asks about lines")
    return replace(request, scope=(*request.scope, *_scope(paths, execution)))


def _on_the_passages(call: Invocation, paths: int) -> Invocation:
    options = [(name, value) for name, value in call.options if name not in _RECURSIVE]
    words = [f"--{name}" if value is None else f"--{name}={value}" for name, value in options]
    pattern = call.operands[: len(call.operands) - paths]
    return read_options(Stage((call.program, *words, "--", *pattern, CORPUS_NAME)))


def _scope(paths: list[str], execution: FolderExecution) -> list[Term]:
    files, names = execution.files, list(dict.fromkeys(map(name_of, paths)))
    # The real programs say best what is wrong with a path.
    if len(names) > _MOST_PATHS or any(path[:1] in ("", "/") or ".." in path for path in paths):
        raise StaysExact("of its paths")
    if not all(files.is_folder(name) or files.below(name) for name in names):
        raise StaysExact("of its paths")
    return [scope_of_names(names)] if names and "" not in names else []


def _matches_only_its_fields(line: bytes, request: AssistedRequest) -> bool:
    """A passage's line also has the keys of its JSON, and its file's name. A later filter may mean that."""
    passage = Passage.parse(line.decode(errors="replace"))
    text = passage.text.encode()
    with_name = f"{passage.file}:{passage.text}".encode()

    def is_in(term: Term, where: bytes) -> bool:
        return any(map(term.compiled.is_in, where.split(b"\n")))

    subjects = [term for term in request.subjects if term.compiled.is_in(line)]
    return (bool(subjects) and not any(is_in(term, text) for term in subjects)) or any(
        term.compiled.is_in(line) and not is_in(term, with_name + b"\n" + passage.title.encode())
        for term in request.filters
    )


def _passes(line: bytes, request: AssistedRequest) -> bool:
    has_subject = any(term.compiled.is_in(line) for term in request.subjects)
    return has_subject and all(term.compiled.is_in(line) for term in request.filters)
