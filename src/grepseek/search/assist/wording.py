"""The words that lines are ranked by."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from grepseek import _native
from grepseek.search.assist.term import WORD, Term
from grepseek.search.file.mapped_file import Snapshot


class Wording(NamedTuple):
    """Plain data, so that shards can be sent it."""

    question: str
    command: tuple[str, ...] = ()
    english: bool = True
    rarities: tuple[tuple[float, float], ...] = ()
    """Of each word, in the corpus's text and in its paths. With none, all words count alike."""
    only: tuple[int, ...] | None = None
    """The indexes of the words that are left, in a part of a wording."""

    @classmethod
    def of(cls, question: str, terms: Sequence[Term]) -> "Wording":
        return cls(question, tuple(text for term in terms if not term.rigid for text in term.texts))

    def weighed_in(self, snapshot: Snapshot) -> "Wording":
        english, rarities = _native.weigh_words(snapshot.mapping, self.question, self.command)
        return self._replace(english=english, rarities=tuple(rarities))

    def part(self, words: Sequence[int]) -> "Wording":
        return self._replace(only=tuple(words))

    @property
    def compiled(self) -> _native.Wording:
        return _compile(self)


@lru_cache(64)
def _compile(wording: Wording) -> _native.Wording:
    if wording.only is not None:
        return _compile(wording._replace(only=None)).part(wording.only)
    return _native.Wording(wording.question, wording.command, wording.english, wording.rarities)


def words_of(phrase: Term) -> list[str]:
    """Folded, and without its function words. A single word has none."""
    words = [word for word, _ in Wording.of("", [phrase]).compiled.words()]
    written = WORD.findall(" ".join(phrase.texts))
    is_unspaced = len(words) > 1 and not all(map(str.isascii, words))
    if len(written) < 2 and not is_unspaced:
        return []
    return [word for word in words if len(word) > 1 or not word.isascii()]


def is_english(text: str) -> bool:
    """For a paragraph or more."""
    return _native.is_english(text.encode(errors="replace"))
