"""Passages as the reader has read them, and the stretches of them that could be the answer."""

import heapq
import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from grepseek.runtime import Token
from grepseek.text import (
    Date,
    Figure,
    Passage,
    figures_in,
    fold,
    fold_in_place,
    sentence_ends,
    without_qualifier,
)

_LONGEST_SPAN = 40
"""Tokens."""
_LIKELIEST_ENDS = 10
_SPANS_A_PASSAGE = 3
_LEAST_LOGIT = -30.0
_AROUND_A_SPAN = 150
"""Characters."""
_MOST_LIKENESS_OF_RIVALS = 0.3
_AROUND_A_WORD = ".,;:!?\"“”'‘’|*` \t\n"
_WORD = re.compile(r"(?:(?<![\w%)])[-−–.](?=[£$€]?\d)[£$€]?)?\w+(?:[.,:/@_+-]\w+|['’](?:t\b|[A-Z\d]\w*))*")
"""A reader may stop inside "-1,450.00", "HH-5520" or "isn't", and a part of one is a wrong answer."""
_ARTICLES = frozenset(["a", "an", "the"])


def text_to_read(passage: Passage) -> str:
    return f"{passage.title}: {passage.visible_text}" if passage.title else passage.visible_text


@lru_cache(maxsize=256)
def words_of(text: str) -> tuple[str, ...]:
    """Those that tell one answer from another."""
    return tuple(word for word in re.findall(r"\w+", fold(text).replace(",", "")) if word not in _ARTICLES)


def has_words(text: str, words: Sequence[str]) -> bool:
    """Together, and in that order."""
    return bool(words) and f" {' '.join(words)} " in f" {' '.join(words_of(text))} "


def title_words(passage: Passage) -> tuple[str, ...]:
    return words_of(without_qualifier(passage.title))


def likeness(one: Sequence[str], other: Sequence[str]) -> float:
    """From 0 if they share no word, to 1."""
    return 2 * (Counter(one) & Counter(other)).total() / max(1, len(one) + len(other))


@dataclass(frozen=True, eq=False)
class Reading:
    passage: Passage
    rank: int
    """Its place among those that were read, from 0."""
    tokens: Sequence[Token]

    @cached_property
    def text(self) -> str:
        return text_to_read(self.passage)

    @cached_property
    def text_start(self) -> int:
        """Where the passage's text follows its title."""
        return len(self.text) - len(self.passage.visible_text)

    @cached_property
    def labels(self) -> str:
        """What it is about, by its path, its title and its headings."""
        path = re.sub(r"[/_-]", " ", self.passage.file.rpartition(".")[0])
        return ". ".join(filter(None, [path, self.passage.title, *self.passage.parts()[:2]]))

    @cached_property
    def labelled(self) -> str:
        return f"{self.labels}. {self.passage.parts()[2]}"

    @cached_property
    def figures(self) -> list[Figure]:
        return figures_in(self._read)

    @cached_property
    def log_total(self) -> float:
        """The logarithm of the sum of the odds of every span, and of there being none."""
        opens, closes = ([0.0, *(token[side] for token in self.tokens)] for side in (2, 3))
        return _log_sum(opens) + _log_sum(closes)

    def likeliest(self) -> list["Span"]:
        places = range(len(self.tokens))
        firsts = heapq.nlargest(_LIKELIEST_ENDS, places, key=lambda at: self.tokens[at].opens)
        lasts = heapq.nlargest(_LIKELIEST_ENDS, places, key=lambda at: self.tokens[at].closes)
        pairs = [
            (self.tokens[a], self.tokens[b]) for a in firsts for b in lasts if 0 <= b - a < _LONGEST_SPAN
        ]
        spans: dict[tuple[int, int], Span] = {}
        for first, last in sorted(pairs, key=lambda pair: -pair[0].opens - pair[1].closes):
            if span := self.span(first.start, last.end, first.opens + last.closes):
                spans.setdefault((span.start, span.end), span)
            if len(spans) == _SPANS_A_PASSAGE:
                break
        return list(spans.values())

    def holding(self, words: str) -> "Span | None":
        """The likeliest place that has these very words."""
        pieces = fold_in_place(words).strip(_AROUND_A_WORD).split()
        pattern = r"(?<!\w)" + r"\s+".join(map(re.escape, pieces)) + r"(?!\w)"
        places = (found.span() for found in re.finditer(pattern, fold_in_place(self._read)) if pieces)
        spans = (self.span(*place) for place in places)
        return max(filter(None, spans), key=lambda span: span.logit, default=None)

    def sentence_of(self, start: int, end: int) -> tuple[int, int]:
        """The whole sentences or lines that a stretch is in."""
        cuts = self._cuts
        return cuts[bisect_right(cuts, start) - 1], cuts[bisect_right(cuts, end - 1)]

    @cached_property
    def _cuts(self) -> list[int]:
        ends = sentence_ends(self.passage.visible_text)
        return sorted({0, self.text_start, *(self.text_start + end for end in ends)})

    @cached_property
    def _read(self) -> str:
        """A little more than the reader reached, so that its last word is whole."""
        return self.text[: (self.tokens[-1].end if self.tokens else 0) + _AROUND_A_SPAN]

    @cached_property
    def _indivisible(self) -> list[tuple[int, int]]:
        """An amount has its currency, its scale and its unit. Words come last, since they add its sign."""
        amounts = [each[:2] for each in self.figures if not isinstance(each, Date)]
        return [*amounts, *(found.span() for found in _WORD.finditer(self._read))]

    def _logit(self, start: int, end: int) -> float:
        inside = [token for token in self.tokens if token.end > start and token.start < end]
        return inside[0].opens + inside[-1].closes if inside else _LEAST_LOGIT

    def span(self, start: int, end: int, logit: float | None = None) -> "Span | None":
        """In whole words, within one line or cell, and within either the title or the text."""
        for first, last in self._indivisible:
            start = first if first < start < last else start
            end = last if first < end < last else end
        said = self.text[start:end]
        start += len(said) - len(said.lstrip(_AROUND_A_WORD))
        if start and re.match(r"\.\d", self.text[start - 1 : start + 1]):
            start -= 1
        end -= len(said) - len(said.rstrip(_AROUND_A_WORD))
        if said.count("(") > said.count(")") and self.text[end : end + 1] == ")":
            end += 1
        said = self.text[start:end]
        if start < self.text_start < end or "\n" in said or " | " in said or not words_of(said):
            return None
        return Span(self, start, end, self._logit(start, end) if logit is None else logit)


class Span(NamedTuple):
    reading: Reading
    start: int
    end: int
    logit: float
    """How much likelier the reader finds it than no answer."""

    @property
    def text(self) -> str:
        return self.reading.text[self.start : self.end]

    @property
    def is_in_title(self) -> bool:
        return self.start < self.reading.text_start

    @property
    def words(self) -> tuple[str, ...]:
        return words_of(self.text)

    @property
    def in_context(self) -> str:
        """Its passage's labels, and its sentence or the nearest part of a long one."""
        _, start, end, _ = self.sentence
        if end - start > 2 * _AROUND_A_SPAN:
            start, end = max(start, self.start - _AROUND_A_SPAN), min(end, self.end + _AROUND_A_SPAN)
        return f"{self.reading.labels}. {self.reading.text[start:end]}"

    def differs_from(self, other: "Span") -> bool:
        overlaps = self.reading is other.reading and self.start < other.end and other.start < self.end
        return not overlaps and likeness(self.words, other.words) < _MOST_LIKENESS_OF_RIVALS

    @property
    def chance(self) -> float:
        """As the reader has it, who knows only this passage."""
        return math.exp(self.logit - self.reading.log_total)

    @property
    def sentence(self) -> "Span":
        start, end = self.reading.sentence_of(self.start, self.end)
        said = self.reading.text[start:end]
        return self._replace(start=end - len(said.lstrip()), end=start + len(said.rstrip()))

    def figures(self) -> Iterator[Figure]:
        return (each for each in self.reading.figures if each.start < self.end and each.end > self.start)


def _log_sum(logits: Sequence[float]) -> float:
    most = max(logits)
    return most + math.log(sum(math.exp(logit - most) for logit in logits))
