"""A user's own searcher, which needs only `run`. It is wrapped here, once, where it comes in."""

import inspect
import os
import shlex
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol

from grepseek.base import GrepSeekError, check_cancelled
from grepseek.search.command.output_form import with_form
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.sequence import read_steps
from grepseek.search.file.file_field import NoSuchFile, scope_of, stage_for
from grepseek.search.hits import OutputForm
from grepseek.search.interface import Description, OpenCorpus
from grepseek.search.query import DEFAULT_MAX_BYTES, DEFAULT_TIMEOUT, BestPassages, Focus, Query
from grepseek.search.result import CORPUS_NAME, Result


class Searcher(Protocol):
    """All that a corpus of your own needs. It may also have `describe`, as an open corpus does.

    If its `run` takes `question`, `shown`, `rerank` or `cancel`, it is given those too.
    """

    def run(
        self, command: str, *, timeout: float = ..., max_bytes: int = ..., assist: bool = ...
    ) -> Result: ...


def as_corpus(searcher: Searcher) -> OpenCorpus:
    if isinstance(searcher, str | os.PathLike):
        raise GrepSeekError(f"this needs an open corpus: give it open_corpus({os.fspath(searcher)!r})")
    return searcher if isinstance(searcher, OpenCorpus) else _UsersCorpus(searcher)


class _UsersCorpus(OpenCorpus):
    finds_plain_words = False

    def __init__(self, searcher: Any) -> None:
        self._searcher = searcher
        parameters = inspect.signature(searcher.run).parameters
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        self._taken = {name for name in (*Focus._fields, "cancel") if takes_any or name in parameters}

    def search(self, query: Query) -> Result:
        check_cancelled(query.cancel)
        if isinstance(query.asked, BestPassages) and query.asked.per_file:
            return Result.failed("a searcher that has only `run` cannot give the best passages of each file")
        try:
            command = self._command_for(query)
        except NoSuchFile as error:
            return Result.failed(str(error))
        optional = query.focus.arguments() | ({"cancel": query.cancel} if query.cancel else {})
        taken = {name: value for name, value in optional.items() if name in self._taken}
        result: Result = self._searcher.run(
            command, timeout=query.timeout, max_bytes=query.max_bytes, assist=query.assist, **taken
        )
        if result.form == OutputForm():
            with suppress(Refusal):  # It may have commands of its own, whose lines then have no known place.
                return with_form(replace(result), read_steps(command, self._expand), in_folder=True)
        return result

    def describe(self) -> Description:
        described = self._searcher.describe() if hasattr(self._searcher, "describe") else None
        return described if isinstance(described, Description) else Description()

    def __repr__(self) -> str:
        return repr(self._searcher)

    def _expand(self, glob: str) -> list[str]:
        """Only the searcher knows which files a glob names."""
        pattern = "./" + glob.removeprefix("./")
        depth = pattern.count("/")
        command = f"find . -mindepth {depth} -maxdepth {depth} -path {shlex.quote(pattern)}"
        found = self._searcher.run(
            command, timeout=DEFAULT_TIMEOUT, max_bytes=DEFAULT_MAX_BYTES, assist=False
        )
        return [name.removeprefix("./") for name in found.stdout.decode(errors="replace").split("\n") if name]

    def _command_for(self, query: Query) -> str:
        """Plain words are sought as a phrase, which assisted search loosens if no line has it."""
        if not isinstance(asked := query.asked, BestPassages):
            return asked
        stages = [stage_for(scope_of(paths, self.files)) for paths in (asked.paths, asked.within) if paths]
        stages.append(f"rg -i -F -e {shlex.quote(query.focus.question)}")
        if asked.then.split()[:1] != ["head"]:
            stages.append(f"head -n {asked.top}")
        return " | ".join(filter(None, [f"{stages[0]} {CORPUS_NAME}", *stages[1:], asked.then]))
