"""What a command gives back, and the interface of anything that runs one."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Protocol, Self, runtime_checkable

CORPUS_NAME = "corpus.jsonl"
"""What commands call the corpus, whatever its file is really called."""

DEFAULT_TIMEOUT = 60.0
DEFAULT_MAX_BYTES = 128 << 20
EXIT_TIMED_OUT = -1
EXIT_REFUSED = -2
_MOST_WORDS_NAMED = 8
_LONGEST_WORD_NAMED = 60


@dataclass(frozen=True, slots=True)
class Result:
    """The outcome of one command. `exit_code` is the last stage's, as in a shell."""

    stdout: bytes = b""
    stderr: bytes = b""
    exit_code: int = 0
    timed_out: bool = False
    truncated: bool = False
    """There was more output than `max_bytes`, and the command was stopped there."""
    notice: str = ""
    """What assisted search changed, and any file that was named and is left out."""
    route: str = field(default="", compare=False)
    """What ran it: "kernel", "kernel+programs", "programs", "assisted" or "refused"."""
    explanation: str = field(default="", compare=False)
    """Why it took that route."""
    reranker: str = field(default="", compare=False)
    """The model that reranked the lines, if one did."""
    absent_words: tuple[str, ...] = ()
    """The telling words of a search in plain words that no passage has in any form, as they were written."""
    absent_in_part: bool = False
    """The search was confined to some files or pages, so others may have the `absent_words`."""

    @property
    def absence(self) -> str:
        """A sentence that names the `absent_words`. Empty if there are none."""
        if not self.absent_words:
            return ""
        named = [
            f'"{word}"' if len(word) <= _LONGEST_WORD_NAMED else f'"{word[:_LONGEST_WORD_NAMED]}…"'
            for word in self.absent_words[:_MOST_WORDS_NAMED]
        ]
        if more := len(self.absent_words) - len(named):
            named.append(f"{more:,} more")
        words = f"words {', '.join(named[:-1])} or {named[-1]}" if len(named) > 1 else f"word {named[0]}"
        where = " in that part of the corpus" if self.absent_in_part else ""
        return f"No passage{where} has the {words}."

    @classmethod
    def refused(cls, reason: str) -> "Result":
        stderr = f"validation error: {reason}".encode(errors="backslashreplace")
        return cls(stderr=stderr, exit_code=EXIT_REFUSED, route="refused", explanation=reason)

    @classmethod
    def out_of_time(cls, timeout: float) -> "Result":
        stdout = f"[command timed out after {float(timeout)}s]".encode()
        return cls(stdout=stdout, exit_code=EXIT_TIMED_OUT, timed_out=True)


def check_limits(timeout: float, max_bytes: int) -> None:
    if not timeout > 0 or max_bytes < 0:
        raise ValueError("timeout must be above 0, and max_bytes must not be negative")


@dataclass(frozen=True, slots=True)
class Description:
    """What a searcher holds."""

    raw: bool = False
    """Commands see a folder's own files, and not one `corpus.jsonl`."""
    size: int | None = None
    """Of `corpus.jsonl`, in bytes. None for a raw folder, or where it is not known."""
    unread: tuple[tuple[str, str], ...] = ()
    """The documents that were not read in full, and why, where that is known."""
    left_out: tuple[tuple[str, str], ...] = ()
    """The files and folders that are not meant to be read, and why. A folder's name ends in a slash."""
    sources: tuple[tuple[str, str], ...] = ()
    """The path of each folder or file of documents, and what the corpus calls it, where that is known."""


@runtime_checkable
class Searcher(Protocol):
    """Runs commands on a corpus. `run` is safe to call from many threads.

    A bad command is a `Result`. A searcher that cannot search at all raises `GrepSeekError`,
    so that a failure never looks like a search with no match.

    An agent also gives `run` the `question`, `shown` and `rerank` of `Corpus.run`, if it takes them.
    """

    def run(
        self,
        command: str,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_bytes: int = DEFAULT_MAX_BYTES,
        assist: bool = False,
    ) -> Result: ...

    def describe(self) -> Description:
        """What it holds now."""
        return Description()


class OpenSearcher(Searcher, Protocol):
    """A searcher that holds a file or connections, until `close` or the end of a `with` block."""

    def run(
        self,
        command: str,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_bytes: int = DEFAULT_MAX_BYTES,
        assist: bool = False,
        question: str | None = None,
        shown: Collection[str] = (),
        rerank: bool = False,
    ) -> Result: ...

    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def describe(searcher: Searcher) -> Description:
    """A user's searcher may have `run` alone. It is then taken to hold passages."""
    described = searcher.describe() if isinstance(searcher, Searcher) else None
    return described if isinstance(described, Description) else Description()
