"""What a search gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import getitem
from typing import Any, TypeVar

from grepseek.base import GrepSeekError
from grepseek.search.hits import OutputForm, read_hits
from grepseek.text import Passage, place_in_file

CORPUS_NAME = "corpus.jsonl"
"""What commands call the corpus, whatever its file is really called."""

EXIT_TIMED_OUT = -1
EXIT_REFUSED = -2
SHORTENED = "Long passages show only the part around the match."
_MOST_WORDS_NAMED = 8
_LONGEST_WORD_NAMED = 60

Value = TypeVar("Value")
Places = Sequence[Mapping[str, int | str] | None]


class Deferred(partial[Value]):
    """Works out a part of a result when it is first asked for. Its copy or pickle is that value."""

    @cached_property
    def _value(self) -> Value:
        return super().__call__()

    def __call__(self, /, *_: Any, **__: Any) -> Value:
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return getitem, ([self()], 0)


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
    rerank_failure: str = field(default="", compare=False)
    """Why the lines could not be reranked, if that was asked for. The notice says so too."""
    absent_words: tuple[str, ...] = ()
    """The telling words of a search in plain words that no passage has in any form, as they were written."""
    absent_in_part: bool = False
    """The search was confined to some files or pages, so others may have the `absent_words`."""
    printed_as: OutputForm | Deferred[OutputForm] = field(default=OutputForm(), compare=False, repr=False)
    """Its `form`, or what works that out. That takes time, and most results are never asked for it."""
    line_numbers: tuple[int, ...] = field(default=(), repr=False)
    """Those of the passages in the corpus, where a search in plain words asked for them."""
    placed_by: Places | Deferred[Places] = field(default=(), compare=False, repr=False)
    """Its `places`, or what looks them up."""

    @property
    def form(self) -> OutputForm:
        """How its lines were printed."""
        return self.printed_as() if callable(self.printed_as) else self.printed_as

    @property
    def places(self) -> Places:
        """For each line of a document's text, its file and its page or the like. Any other line has None."""
        return self.placed_by() if callable(self.placed_by) else self.placed_by

    @property
    def text_with_places(self) -> str:
        """The output, with its page or the like after each line of a document's text."""
        lines = self.stdout.decode(errors="replace").split("\n")
        for at, place in enumerate(self.places):
            if place and (where := place_in_file(Passage("", fields=dict(place)))):
                lines[at] += f" [{where}]"
        return "\n".join(lines)

    @property
    def hits(self) -> list[Passage]:
        """What each line of the output is: a passage, or a line of a file, with its place.

        A count or a fragment is a passage that has only `text`.
        """
        hits = [] if self.timed_out else read_hits(self.stdout, self.form)
        for at, (hit, number) in enumerate(zip(hits, self.line_numbers, strict=False)):
            hits[at] = hit if hit.file else replace(hit, fields=hit.fields | {"corpus_line": number})
        for at, (hit, place) in enumerate(zip(hits, self.places, strict=False)):
            hits[at] = replace(hit, fields=dict(place)) if place else hit
        return hits

    @property
    def notice_for_a_person(self) -> str:
        """Someone who sees that a passage was shortened need not be told."""
        return self.notice.replace(SHORTENED, "").strip()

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

    def checked(self) -> "Result":
        """Itself, unless the command failed, which is raised."""
        if self.timed_out:
            raise GrepSeekError(
                self.stdout.decode().strip("[]") + ". Search for something rarer, with rg -F."
            )
        # A stage that fails before `head` leaves the exit code 0.
        has_complaint = any(not line.endswith(b": binary file matches") for line in self.stderr.splitlines())
        if self.exit_code == EXIT_REFUSED or (has_complaint and not self.stdout):
            raise GrepSeekError(f"{self.stderr.decode(errors='replace').strip()}\n{self.notice}".strip())
        return self

    @classmethod
    def failed(cls, message: str) -> "Result":
        return cls(stderr=message.encode(errors="replace"), exit_code=2)

    @classmethod
    def refused(cls, reason: str) -> "Result":
        stderr = f"validation error: {reason}".encode(errors="backslashreplace")
        return cls(stderr=stderr, exit_code=EXIT_REFUSED, route="refused", explanation=reason)

    @classmethod
    def out_of_time(cls, timeout: float) -> "Result":
        stdout = f"[command timed out after {float(timeout)}s]".encode()
        return cls(stdout=stdout, exit_code=EXIT_TIMED_OUT, timed_out=True)
