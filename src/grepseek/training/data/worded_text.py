"""Text as words, so that a name is found however it is spelled, and can be copied as it was spelled."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, combinations, pairwise

from grepseek.text import CHINESE_AND_JAPANESE, fold, is_function_word, is_stop_after, stem

Span = tuple[int, int]
"""The positions of a first word, and of the word after the last."""

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(rf"[{CHINESE_AND_JAPANESE}]|(?:[^\W_{CHINESE_AND_JAPANESE}]+[\u0300-\u036f]*)+")
_INSIDE_NAMES = frozenset({"of", "the", "de", "la", "van", "von", "der"})


class WordedText:
    def __init__(self, text: str) -> None:
        self.text = text

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def words(self) -> list[str]:
        """Each word, folded."""
        if self.text.isascii():
            return _WORD.findall(self.text.lower())
        return [_folded(word) for word in _WORD.findall(self.text)]

    @cached_property
    def stems(self) -> frozenset[str]:
        """The beginnings of the words that carry meaning."""
        return frozenset(stem(word) for word in self.words if not is_function_word(word))

    @cached_property
    def letters(self) -> str:
        return "".join(self.words)

    def find(self, phrase: "WordedText") -> Iterator[Span]:
        """Where whole words spell `phrase`, however they are spaced: "JayZ" is "Jay-Z"."""
        at = self.letters.find(phrase.letters) if phrase.letters else -1
        while at >= 0:
            start, end = self._word_at.get(at), self._word_at.get(at + len(phrase.letters))
            if start is not None and end is not None and self._same_numbers(start, end, phrase):
                yield start, end
            at = self.letters.find(phrase.letters, at + 1)

    def first(self, phrases: Iterable["WordedText"]) -> Span | None:
        """Where the first of `phrases` that is here at all begins."""
        return next((span for phrase in phrases for span in self.find(phrase)), None)

    def holds(self, phrase: "WordedText") -> bool:
        return self.first([phrase]) is not None

    def spelled(self, start: int, end: int) -> str:
        return self.text[self._offsets[start][0] : self._offsets[end - 1][1]]

    def gap(self, position: int) -> str:
        """What stands between the word at `position` and the one before it."""
        start = self._offsets[position - 1][1] if position else 0
        return self.text[start : self._offsets[position][0] if position < len(self) else None]

    def is_name(self, position: int) -> bool:
        """Whether the word is capitalised or a number, and no mere function word."""
        initial = self.text[self._offsets[position][0]]
        return not initial.islower() and not is_function_word(self.words[position])

    def names(self) -> list[Span]:
        """Runs of capitalised words, with the small words inside them, as in "Bank of the West"."""
        spans: list[Span] = []
        for at in range(len(self)):
            if not self.is_name(at) or not self.spelled(at, at + 1)[0].isupper():
                continue
            start, end = spans[-1] if spans else (0, 0)
            joined = spans and all(word in _INSIDE_NAMES for word in self.words[end:at])
            if joined and all(self._is_joined(position) for position in range(end, at + 1)):
                spans[-1] = (start, at + 1)
            else:
                spans.append((at, at + 1))
        return spans

    def phrases(self) -> list[Span]:
        """Every run of its first dozen words that has no function word at either end."""
        return [
            (start, end)
            for start, end in combinations(range(min(len(self), 12) + 1), 2)
            if not is_function_word(self.words[start]) and not is_function_word(self.words[end - 1])
        ]

    def starts_sentence(self, position: int) -> bool:
        if position in (0, len(self)):
            return position == 0
        return is_stop_after(self.words[position - 1], self.gap(position))

    def sentences(self) -> list[str]:
        starts = [self._offsets[at][0] for at in range(1, len(self)) if self.starts_sentence(at)]
        # A quotation mark or a bracket goes with the sentence that it opens.
        cuts = [0, *(self.text.rfind(" ", 0, start) + 1 or start for start in starts), len(self.text)]
        return [self.text[start:end].strip() for start, end in pairwise(cuts)]

    def new_names(self, known: Sequence["WordedText"]) -> list[str]:
        """The capitalised words and the numbers here that none of `known` has."""
        return [
            self.spelled(at, at + 1)
            for at, word in enumerate(self.words)
            if self.is_name(at)
            and (word.isdigit() or (self.spelled(at, at + 1)[0].isupper() and not self.starts_sentence(at)))
            # The start of a word may be all of it that can be searched for, as "Besan" is of "Besançon".
            and not any(
                stem(word) in text.stems or (word.isalpha() and any(w.startswith(word) for w in text.words))
                for text in known
            )
        ]

    def _is_joined(self, position: int) -> bool:
        gap = self.gap(position)
        return gap in (" ", "-", "'", "’") or (gap in (". ", ".") and len(self.words[position - 1]) == 1)

    def _same_numbers(self, start: int, end: int, phrase: "WordedText") -> bool:
        """ "1,000" is "1000", but the score "2-1" is not "21"."""
        if not phrase.letters.isdigit() or self.words[start:end] == phrase.words:
            return True
        return all(len(group) == 3 for group in self.words[start + 1 : end] + phrase.words[1:])

    @cached_property
    def _offsets(self) -> list[Span]:
        return [word.span() for word in _WORD.finditer(self.text)]

    @cached_property
    def _word_at(self) -> dict[int, int]:
        return {at: word for word, at in enumerate(accumulate(map(len, self.words), initial=0))}


def overlap(asked: WordedText, passage: WordedText) -> float:
    """The share of a question's words that a passage has."""
    return len(asked.stems & passage.stems) / max(1, len(asked.stems))


def is_verdict(answer: str) -> bool:
    return WordedText(answer).letters in ("yes", "no")


@lru_cache(maxsize=1 << 16)
def _folded(word: str) -> str:
    return "".join(_WORD.findall(fold(word)))
