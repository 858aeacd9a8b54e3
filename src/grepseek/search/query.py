"""Everything that one search asks of a corpus."""

import threading
from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

from grepseek.base import GrepSeekError

DEFAULT_TIMEOUT = 60.0
DEFAULT_MAX_BYTES = 128 << 20
DEFAULT_TOP = 5
DEFAULT_FILES = 50
"""How many files a search with `per_file` has places for, unless it is given a `top`."""
LONGEST_QUESTION = 8192
MOST_SHOWN = 4096
MOST_RANKED = 1000
"""A command that asks for more lines stays exact, and one without `head` gets this many."""


class Focus(NamedTuple):
    """What assisted search ranks the matches by."""

    question: str = ""
    shown: tuple[str, ...] = ()
    """The `Passage.key` of each passage that the asker has seen. These give way to any other."""
    rerank: bool = False
    """It has no effect without a question."""

    @classmethod
    def of(cls, question: str | None, shown: Collection[str] = (), rerank: bool = False) -> "Focus":
        """Raises `GrepSeekError` past a limit."""
        if isinstance(shown, str):
            raise TypeError("shown must be a collection of passage ids, and not one string")
        if len(question or "") > LONGEST_QUESTION:
            raise GrepSeekError(f"a question can have at most {LONGEST_QUESTION:,} characters")
        if len(shown) > MOST_SHOWN:
            raise GrepSeekError(f"at most {MOST_SHOWN:,} passages can be named as shown")
        asked = (question or "").encode(errors="replace").decode().strip()
        return cls(asked, tuple(sorted(set(map(str, shown)))), bool(rerank))

    def arguments(self) -> dict[str, Any]:
        """As `run` takes them. Those that say nothing are left out."""
        return {name: value for name, value in self._asdict().items() if value}


NO_FOCUS = Focus()


class BestPassages(NamedTuple):
    """Stands in place of a command: it asks for the passages that best fit the query's question."""

    top: int = DEFAULT_TOP
    paths: tuple[str, ...] = ()
    """The files, folders and globs that the passages must come from, as for `OpenCorpus.files`."""
    within: tuple[str, ...] = ()
    """More paths, of which a passage must be in one too."""
    then: str = ""
    """A pipeline that takes the passages' lines. If it starts with `head`, that stands in for `top`."""
    numbered: bool = False
    """The result gives each passage's line in the corpus, which costs a count of the lines before it."""
    per_file: int | None = None
    """It asks for so many passages of each file that has some that fit, the best file first."""


def default_top(per_file: int | None) -> int:
    return min(per_file * DEFAULT_FILES, MOST_RANKED) if per_file else DEFAULT_TOP


class Query(NamedTuple):
    asked: str | BestPassages
    """A command's text, or a search in plain words."""
    timeout: float = DEFAULT_TIMEOUT
    max_bytes: int = DEFAULT_MAX_BYTES
    assist: bool = False
    focus: Focus = NO_FOCUS
    cancel: threading.Event | None = None
    within: tuple[str, ...] = ()
    """A command on the documents' texts sees only these files, folders and globs."""
    only_passages: bool = False
    """The command sees `corpus.jsonl` and nothing else, as a trained model expects."""

    @property
    def key(self) -> Hashable:
        """The same for queries that get the same result from one corpus, given enough time."""
        return self.asked, self.max_bytes, self.assist, self.focus, self.within, self.only_passages
