"""Finds the lines that have most of a question's words, and the words that no line has."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from grepseek import _native
from grepseek.base import OutOfTime
from grepseek.search.assist.source import Cover, Covered, FirstLines, Line, LineSource, Lookup, Quota
from grepseek.search.assist.term import Term
from grepseek.search.assist.wording import Wording
from grepseek.search.file.sketch_file import LARGEST_WITHOUT_WORDS

_SMALL_CORPUS = LARGEST_WITHOUT_WORDS
"""Up to this size there is time to read more lines, and more closely."""
_READ_WHOLE, _MOST_READ_WHOLE = 512 << 10, 1 << 14
"""A corpus of so many bytes, in so many lines, takes only milliseconds to read."""
_SEARCHED_WIDELY, _WANTED_IF_WIDELY = 16 << 20, 100
"""Up to this size there is time for weak lines, which may be the best in meaning, and for parts of names."""
_COVERED_IF_SMALL, _COVERED_IF_LARGE, _COVERED_BY_A_PART = 300, 64, 32
_MOST_PHRASES = 3
_LEAST_SHARE, _LEAST_SHARE_BESIDE_OTHERS = 50, 70
"""In a large corpus, the hundredths of the best line's score that another needs."""
_BYTES_FOR_PARTS = 16_000_000_000
"""Each part of a long question may read the whole corpus, so a larger corpus is sought with fewer parts."""
_FEWEST_PARTS, _MOST_PARTS = 8, 64
_MOST_COMPARISONS = 1_000_000
"""Ranking looks for every word in every line, so a question with thousands of words gets fewer lines."""


class FoundByWords(NamedTuple):
    lines: list[Line]
    absent: Collection[int]
    """The indexes of the words that no line has."""
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class WordSearch:
    """Among the lines that pass every one of `terms`. It gives enough of them to choose `keep` from."""

    source: LineSource
    wording: Wording
    terms: Sequence[Term]
    keep: int
    corpus_size: int
    numbered: bool
    beside_others: bool = False
    """Other lines have been gathered already, so only those that fit the question well are worth adding."""
    is_second_try: bool = False
    """The first lacked some words, so they are sought in the parts of names too, whatever that takes."""

    def best_lines(self) -> list[Line]:
        if self.wording.compiled.is_long():
            return self._in_parts().lines
        most = _COVERED_IF_SMALL if self.is_small else _COVERED_IF_LARGE
        if self.is_wide:
            return [line for _, line in self._cover(self.wording, most)]
        covered = self._cover(self.wording.without_phrases(), most)
        if not (self.beside_others or self.is_second_try):
            covered += self._with_phrases()
        return list(dict.fromkeys(line for _, line in covered))

    def _with_phrases(self) -> list[Covered]:
        """The sketch finds the lines with a phrase far sooner than it bounds every line's score by one."""
        usual, covered = self.wording.with_usual_spellings(), []
        for written, others in usual.phrases[:_MOST_PHRASES]:
            phrase = Term((written, *others), word=True, folded=True)
            covered += replace(self, terms=[*self.terms, phrase])._cover(usual, _COVERED_BY_A_PART)
        return covered

    def best_lines_and_absent_words(self) -> FoundByWords:
        # A cover goes by the rarest words, so it finds nothing if there are enough that no line has.
        if self.wording.compiled.is_long() or not (lines := self.best_lines()):
            return self._in_parts()
        # The lines are worth more than knowing what they lack.
        with suppress(OutOfTime):
            return FoundByWords(lines, self.absent(lines))
        return FoundByWords(lines, ())

    @property
    def is_small(self) -> bool:
        return self.corpus_size <= _SMALL_CORPUS

    @property
    def is_wide(self) -> bool:
        return self.is_small and self.corpus_size <= _SEARCHED_WIDELY

    @cached_property
    def every_line(self) -> list[Line] | None:
        """None if there are too many to read."""
        if self.corpus_size > _READ_WHOLE:
            return None
        (found,) = self.source.first_lines(FirstLines(self.terms, _MOST_READ_WHOLE, numbered=self.numbered))
        return found.lines if found.complete else None

    def absent_as_written(self, absent: Collection[int]) -> list[str]:
        return self.wording.compiled.as_written(self.wording.question, list(absent)) if absent else []

    def _cover(self, wording: Wording, most: int) -> list[Covered]:
        share = 0 if self.is_small else _LEAST_SHARE_BESIDE_OTHERS if self.beside_others else _LEAST_SHARE
        wanted = min(most, _WANTED_IF_WIDELY) if self.is_wide and not self.beside_others else 0
        if wording.language == "en" and not (self.is_wide or self.is_second_try):
            wording = wording._replace(inside_words=False)
        quota = Quota(max(wanted, 2 * self.keep), max(most, 3 * self.keep), self.is_small, share)
        terms = self.terms if self.is_small else [term.starting_a_word() for term in self.terms]
        return self.source.best_lines(Cover(wording, terms, quota, self.numbered))

    def absent(self, known: Sequence[Line]) -> set[int]:
        # A date or a code is named by its parts, and it has many spellings to look for.
        single = len(self.wording.without_phrases().compiled.words())
        lacking = [
            word for word in self.wording.compiled.lacking([line[0] for line in known]) if word < single
        ]
        if not lacking:
            return set()
        unfound = self.source.absent_words(Lookup(self.wording.part(lacking), self.terms))
        return {lacking[index] for index in unfound}

    def _in_parts(self) -> FoundByWords:
        """Each part has as many words as a cover takes. They are neighbours, which tend to share a line."""
        absent, size = self.absent([]), _native.Cover.MOST_WORDS
        rarities = [rarity for _, rarity in self.wording.compiled.words()]
        present = [word for word in range(len(rarities)) if word not in absent]
        most_parts = min(max(_BYTES_FOR_PARTS // max(self.corpus_size, 1), _FEWEST_PARTS), _MOST_PARTS)
        # Words that are equally rare are taken from all over the question, and not from its start.
        present.sort(key=lambda word: (-rarities[word], word % size))
        used = sorted(present[: most_parts * size])
        count = -(-len(used) // size)
        parts = (used[len(used) * part // count : len(used) * (part + 1) // count] for part in range(count))
        covered = [one for part in parts for one in self._cover(self.wording.part(part), _COVERED_BY_A_PART)]
        lines = list(dict.fromkeys(line for _, line in sorted(covered, key=lambda one: -one[0])))
        del lines[max(_MOST_COMPARISONS // max(len(rarities), 1), self.keep) :]
        notices = []
        if len(used) < len(present):
            notices.append(
                f"The question is long, so passages were sought by the {len(used)} rarest of its words, "
                "and then ranked by all of them."
            )
        return FoundByWords(lines, absent, notices)
