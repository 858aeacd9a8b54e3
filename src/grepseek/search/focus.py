"""What a search is for, which assisted search ranks a command's matches by."""

from collections.abc import Collection
from typing import NamedTuple

from grepseek.errors import GrepSeekError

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
        return cls(asked, tuple(sorted(set(shown))), rerank)
