"""Mending the mechanical slips in a teacher's command, so that none of them costs a try."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, combinations, takewhile
from typing import Self

from grepseek.search import CORPUS_NAME, Refusal, Stage, parse_list, quote, read_options
from grepseek.text import stem
from grepseek.training.data.coldstart.labels.candidates import keywords
from grepseek.training.data.lookups import plain_parts, stored_spellings
from grepseek.training.data.worded_text import WordedText

_END_OF_PATTERN = rf"(?=\s*(?:\||$)|\s+{re.escape(CORPUS_NAME)})"
_APOSTROPHE_IN_QUOTES = re.compile(rf"(?<=\s)'([^'\"|]*\w'[^\"|]*?)'{_END_OF_PATTERN}")
_BARE_APOSTROPHE = re.compile(r"""("[^"]*")|(?<=\w)'(?=\w)""")
_UNCLOSED = re.compile(rf"""(?<=\s)(["'])([^"'|]+?){_END_OF_PATTERN}""")
_PLAIN_WORD = re.compile(r"[\w./+-]+")
_MOST_FILTERS, _MOST_KEYWORDS, _MOST_SHORTENINGS = 4, 5, 12


@dataclass(frozen=True, slots=True)
class Filter:
    """An rg or grep stage with one pattern."""

    words: tuple[str, ...]
    """The program and its options."""
    pattern: str

    @property
    def is_one_plain_word(self) -> bool:
        return re.fullmatch("[a-z]+", self.pattern) is not None

    def text(self) -> str:
        return f"{_joined(self.words)} {'-e ' if self.pattern.startswith('-') else ''}{quote(self.pattern)}"

    def ignoring_case(self) -> Self:
        ignores = read_options(Stage(self.words)).has("ignore-case")
        return self if ignores else replace(self, words=(self.words[0], "-i", *self.words[1:]))

    def respellings(self) -> list[Self]:
        """Itself, then in any case, as the corpus may store it, and shortened."""
        loose = self.ignoring_case()
        return list(dict.fromkeys([self, *(replace(loose, pattern=each) for each in _shorter(self.pattern))]))


@dataclass(frozen=True, slots=True)
class Command:
    """The filters that a command starts with, which can be changed, and the rest of it, which is kept."""

    filters: tuple[Filter, ...]
    rest: str

    @classmethod
    def read(cls, written: str, head: int) -> Self:
        """Closes quotes, gives the corpus to the first stage alone, and keeps `head` lines at most."""
        for text in _spellings(written.strip("`$ ").rstrip("| ")):
            with suppress(Refusal):
                first, *others = parse_list(text)
                if others or any(stage.stdin or stage.errors != "shown" for stage in first.stages):
                    return cls((), text)
                return cls._of_stages(first.stages, head)
        return cls((), written)

    @classmethod
    def _of_stages(cls, stages: list[Stage], head: int) -> Self:
        if stages[0].argv == ("cat", CORPUS_NAME) and stages[1:] and _as_filter(stages[1]):
            stages = stages[1:]
        # A `head` before a filter throws away most of what the filter was meant to read.
        stages = [
            stage
            for stage, after in zip(stages, [*stages[1:], None], strict=True)
            if not (stage.argv[0] == "head" and after and _as_filter(after))
        ]
        filters = [found for found in takewhile(bool, map(_as_filter, stages)) if found]
        rest = stages[len(filters) :]
        if rest and (last := read_options(rest[-1])).program == "head" and not last.has("bytes"):
            count = "".join(last.values("lines")[-1:])
            head = min(head, int(count)) if count.isdecimal() and int(count) else head
            # `head FILE` has nothing before it to read from.
            rest = rest[:-1] if filters or rest[:-1] else rest
        later = [*(_joined(stage.argv) for stage in rest), f"head -n {head}"]
        return cls(tuple(dict.fromkeys(filters)), " | ".join(later))

    def text(self) -> str:
        stages = [
            each.text() if at else f"{each.text()} {CORPUS_NAME}" for at, each in enumerate(self.filters)
        ]
        return " | ".join([*stages, self.rest])

    def keeping(self, is_allowed: Callable[[Filter], bool]) -> Self:
        """Without the other filters, unless that would leave no name or phrase to start from."""
        kept = tuple(filter(is_allowed, self.filters))
        is_vague = not kept or (kept[0] != self.filters[0] and kept[0].is_one_plain_word)
        return self if is_vague else replace(self, filters=kept)

    def with_phrase(self, phrase: Filter) -> Self:
        return replace(self, filters=(phrase, *self.filters[1:]))

    def with_fewer_filters(self) -> Iterator[Self]:
        """Itself, and then with each choice of its later filters in any case, down to none."""
        yield self
        later = [each.ignoring_case() for each in self.filters[1:_MOST_FILTERS]]
        for count in reversed(range(len(later) + 1)):
            for kept in combinations(later, count):
                yield replace(self, filters=(*self.filters[:1], *kept))

    def narrowed(self, question: str) -> Iterator[Self]:
        """Its phrase, filtered by one or two more of the question's words."""
        taken = WordedText(self.filters[0].pattern).stems
        words = [
            word for word in dict.fromkeys(keywords(WordedText(question))) if stem(word.lower()) not in taken
        ]
        for chosen in chain(*(combinations(words[:_MOST_KEYWORDS], count) for count in (1, 2))):
            yield replace(self, filters=(self.filters[0], *(Filter(("rg", "-i", "-F"), w) for w in chosen)))


def _spellings(command: str) -> Iterator[str]:
    command = _APOSTROPHE_IN_QUOTES.sub(lambda found: quote(found[1]), command)
    yield command
    yield _BARE_APOSTROPHE.sub(lambda found: found[1] or "\\'", command)
    yield _UNCLOSED.sub(r"\1\2\1", command)


def _as_filter(stage: Stage) -> Filter | None:
    call = read_options(stage)
    if call.program not in ("rg", "grep") or call.broken or call.has("regexp", "file"):
        return None
    # A phrase that lost its quotes would be read as a pattern and some files.
    words = [word for word in call.operands if not re.fullmatch(r"\S+\.(jsonl?|txt)", word)]
    words = words or call.operands[:1]
    if words in ([], [CORPUS_NAME]):
        return None
    return Filter((call.program, *call.option_words), " ".join(words).removesuffix(".jsonl"))


def _shorter(phrase: str) -> list[str]:
    """How the corpus may store a phrase, and then the longest runs of its words."""
    words = WordedText(phrase)
    # One everyday word is no search that anyone would expect to work.
    spans = [(start, end) for start, end in words.phrases() if end - start > 1 or words.is_name(start)]
    runs = [words.spelled(*span) for span in spans]
    parts = sorted(dict.fromkeys([*plain_parts(phrase), *runs]), key=len, reverse=True)
    return [*stored_spellings(phrase), *[part for part in parts if len(part) > 3][:_MOST_SHORTENINGS]]


def _joined(words: tuple[str, ...]) -> str:
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else quote(word) for word in words)
