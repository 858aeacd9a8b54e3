"""The words that lines are ranked by."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from grepseek import _native
from grepseek.search.assist.other_spellings import Spellings, other_spellings
from grepseek.search.assist.term import WORD, Term
from grepseek.search.engine.execute import Execution
from grepseek.search.file.sketch_file import LARGEST_WITHOUT_WORDS
from grepseek.search.query import Focus


class Wording(NamedTuple):
    """Plain data, so that shards can be sent it."""

    question: str
    command: tuple[str, ...] = ()
    language: str = "en"
    """That of its words in Latin letters. Any other script tells its own."""
    inside_words: bool = False
    """A word may be a part of a name in camel case, or of a compound."""
    spellings: Spellings = ()
    rarities: tuple[tuple[float, float], ...] = ()
    """Of each word, in the corpus's text and in its paths. With none, all words count alike."""
    only: tuple[int, ...] | None = None
    """The indexes of the words that are left, in a part of a wording."""

    @classmethod
    def of(cls, question: str, terms: Sequence[Term]) -> "Wording":
        return cls(
            normalize("NFC", question), tuple(text for term in terms if not term.rigid for text in term.texts)
        )

    def weighed_in(self, execution: Execution) -> "Wording":
        """With all that the corpus tells of its words, and with their other spellings."""
        snapshot = execution.snapshot
        languages = [_native.language_in(each.mapping, self._text) for each in (snapshot, *execution.beside)]
        is_small = snapshot.size <= LARGEST_WITHOUT_WORDS
        unweighed = self._replace(
            language=next((code for code in languages if code not in ("en", "")), languages[0]),
            inside_words=is_small,
            spellings=other_spellings(self._text, unusual=is_small),
            rarities=(),
        )
        return unweighed._replace(rarities=tuple(unweighed.compiled.rarities_in(snapshot.mapping)))

    @property
    def _text(self) -> str:
        return "\n".join([*self.command, self.question])

    @property
    def phrases(self) -> Spellings:
        """The spellings of which some have several words or a sign, as those of a date do."""
        return tuple(one for one in self.spellings if not "".join([one[0], *one[1]]).isalnum())

    def without_phrases(self) -> "Wording":
        """Its words are the first of this one's."""
        phrases = self.phrases
        return self._replace(spellings=tuple(one for one in self.spellings if one not in phrases))

    def with_usual_spellings(self) -> "Wording":
        return self._replace(spellings=other_spellings(self._text, unusual=False))

    def part(self, words: Sequence[int]) -> "Wording":
        return self._replace(only=tuple(words))

    @property
    def compiled(self) -> _native.Wording:
        return _compile(self)


@lru_cache(64)
def _compile(wording: Wording) -> _native.Wording:
    if wording.only is not None:
        return _compile(wording._replace(only=None)).part(wording.only)
    return _native.Wording(
        wording.question,
        wording.command,
        wording.language,
        wording.inside_words,
        wording.spellings,
        wording.rarities,
    )


def places_of(words: str, text: str) -> list[tuple[int, int]]:
    """Where `text` has any of the words, in any of their forms: each start and end, in order."""
    question = Wording.of(Focus.of(words).question, []).question
    wording = Wording(question, inside_words=True, spellings=other_spellings(question, unusual=True))
    places: list[tuple[int, int]] = []
    for start, end, _ in wording.compiled.places_in(text):
        if places and start < places[-1][1]:
            start, end = places[-1][0], max(end, places.pop()[1])
        places.append((start, end))
    return places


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
