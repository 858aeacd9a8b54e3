"""What a search is for, which assisted search ranks a command's matches by."""

import inspect
from collections.abc import Collection
from typing import Any, NamedTuple

from grepseek.base import GrepSeekError
from grepseek.search.result import Result, Searcher

LONGEST_QUESTION = 8192
MOST_SHOWN = 4096


class Focus(NamedTuple):
    question: str = ""
    shown: tuple[str, ...] = ()
    """The `Passage.key` of each passage that the asker has seen. These give way to any other."""
    rerank: bool = False

    @classmethod
    def of(cls, question: str | None, shown: Collection[str], rerank: bool) -> "Focus":
        """From the arguments of a searcher's `run`. Raises `GrepSeekError` past a limit."""
        if isinstance(shown, str):
            raise TypeError("shown must be a collection of passage ids, and not one string")
        if len(question or "") > LONGEST_QUESTION:
            raise GrepSeekError(f"a question can have at most {LONGEST_QUESTION:,} characters")
        if len(shown) > MOST_SHOWN:
            raise GrepSeekError(f"at most {MOST_SHOWN:,} passages can be named as shown")
        asked = (question or "").encode(errors="replace").decode().strip()
        return cls(asked, tuple(sorted(set(map(str, shown)))), bool(rerank and asked))

    def arguments(self) -> dict[str, Any]:
        """For a searcher's `run`. Those that say nothing are left out."""
        return {name: value for name, value in self._asdict().items() if value}


NO_FOCUS = Focus()


def run_focused(searcher: Searcher, command: str, focus: Focus, **options: Any) -> Result:
    return searcher.run(command, **options, **taken_by(searcher, focus.arguments()))


def taken_by(searcher: Searcher, arguments: dict[str, Any]) -> dict[str, Any]:
    """A user's own searcher is given only those that its `run` takes."""
    if not arguments:
        return {}
    taken = inspect.signature(searcher.run).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in taken.values())
    return {name: value for name, value in arguments.items() if takes_any or name in taken}
