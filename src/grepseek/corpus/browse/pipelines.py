"""Reads a pipeline that names files as one on corpus.jsonl, with the paths that confine it."""

import shlex
from dataclasses import dataclass, field, replace

from grepseek.base import GrepSeekError
from grepseek.search import CORPUS_NAME, Invocation, file_operands, parse, read_options

_GLOBS = ("glob", "iglob", "include")
_OTHER_CHOICES_OF_FILES = (
    "type",
    "type-not",
    "exclude",
    "exclude-dir",
    "files-without-match",
    "--files-without-match",
)
_LISTS_FILES = ("files-with-matches",)
# Each passage gives its own file and line, whereas these would give the corpus's.
_NO_MEANING = ("recursive", "dereference-recursive", "line-number", "with-filename")
# These change nothing about which files match, but would hide passages from the listing.
_NO_MEANING_IN_A_LISTING = ("max-count", "only-matching", "count")
_NOT_LINES = "Each line here is a whole passage, and not a line of the file. `read` gives a file's lines."


@dataclass(slots=True)
class OnFiles:
    searches: list[Invocation] = field(default_factory=list)
    """They name no file."""
    scopes: list[list[str]] = field(default_factory=list)
    """A passage must be in one path of each."""
    after_listing: list[Invocation] | None = None
    """If the names of the files that match are asked for, the stages that take them."""
    is_plain: bool = True
    """It can run as it was written."""
    notice: str = ""


def read_pipeline(command: str) -> OnFiles:
    """Raises `Refusal` for what is no command, and `GrepSeekError` for what would mislead."""
    calls, found = [read_options(stage) for stage in parse(command, lambda _: [])], OnFiles()
    for at, call in enumerate(calls):
        if call.program == "find" or call.has("files"):
            raise GrepSeekError("to list files, use ls, ls FOLDER or ls GLOB, as in: ls *.pdf")
        globs = [glob for name in _GLOBS for glob in call.values(name)]
        if call.has(*_OTHER_CHOICES_OF_FILES) or any(glob.startswith("!") for glob in globs):
            raise GrepSeekError(
                "choose files only by naming them, their folder or a glob, as in: rg word *.pdf"
            )
        files = [] if call.broken else file_operands(call)
        inputs = files or ([] if call.stdin is None else [call.stdin])
        named = [name for name in inputs if name.removeprefix("./") not in (CORPUS_NAME, "-")]
        found.scopes += filter(None, [named, globs])
        is_search = call.program in ("rg", "grep")
        lists_files = is_search and call.has(*_LISTS_FILES)
        found.is_plain &= call.broken or not (named or globs or lists_files or (at == 0 and not inputs))
        if named and (not is_search or any(each.startswith("^") for each in call.operands[:1])):
            found.notice = _NOT_LINES
        unwanted = (*_GLOBS, *_LISTS_FILES, *_NO_MEANING, *(_NO_MEANING_IN_A_LISTING if lists_files else ()))
        call = _without(call, unwanted) if is_search and not call.broken else call
        found.searches.append(replace(call, operands=call.operands[: len(call.operands) - len(files)]))
        if lists_files:
            found.after_listing = calls[at + 1 :]
            break
    return found


def written(call: Invocation, *files: str) -> str:
    dashes = ["--"] if any(word.startswith("-") for word in call.operands) else []
    return shlex.join([call.program, *call.option_words, *dashes, *call.operands, *files])


def _without(call: Invocation, names: tuple[str, ...]) -> Invocation:
    kept = [
        (name if name[0] == "-" else f"--{name}", value) for name, value in call.options if name not in names
    ]
    return replace(call, option_words=[name if value is None else f"{name}={value}" for name, value in kept])
