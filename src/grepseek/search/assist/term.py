"""One filter of an assisted search."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from grepseek import _native
from grepseek.search.engine.filters import LineFilter
from grepseek.text import fold

Spelled = Literal["as written", "capitalised", "any"]

_APOSTROPHE = r"(?:['‘’ʼ′]|\\u2019)"
_POSSESSIVE = re.compile(rf"(?<=\w){_APOSTROPHE}s$|(?<=s){_APOSTROPHE}$", re.IGNORECASE)
_POSSESSIVE_ENDS = "sS'‘’ʼ′9"
WORD = re.compile(r"\w+(?:['’.\\]\w+)*")


class Term(NamedTuple):
    """A line passes if it holds any of `texts`."""

    texts: tuple[str, ...]
    ignore_case: bool = False
    word: bool = False
    spelled: Spelled = "any"
    """The spellings that count besides the written one."""
    folded: bool = False
    """Only folded text is compared, which the sketch narrows better. It suits text that no user wrote."""
    patterns: tuple[str, ...] = ()
    """The regexes that were written, if the texts only say what those are about."""
    posix: bool = False
    rigid: bool = False
    """It has no other spellings: its texts are the patterns themselves, and only name it."""
    invert: bool = False
    whole_line: bool = False
    starts_word: bool = False
    shown: str = ""
    """What notices call it, if not its texts."""

    def in_spelling(self, spelled: Spelled) -> "Term":
        return self if spelled == self.spelled else self._replace(spelled=spelled)

    def starting_a_word(self) -> "Term":
        """Only where its text starts a word, which an index of words can find. A regex stays as it is."""
        is_found_anyway = self.spelled != "any" and self.texts[0][:1].isupper()
        if is_found_anyway or self.rigid or self.patterns:
            return self
        return self._replace(starts_word=True, folded=True)

    @property
    def forms(self) -> tuple[str, ...]:
        """What a line must hold once it is folded."""
        return () if self.rigid else _forms(self.texts)

    @property
    def names(self) -> list[str]:
        """The folded titles of articles on it. A possessive may be part of one: "McDonald's"."""
        return sorted({name.strip('" ') for name in (*self.forms, *map(fold, self.texts))})

    @property
    def compiled(self) -> _native.Term:
        """Raises `HandOver` for a pattern that only the real program can judge."""
        return _compile(self)

    def __str__(self) -> str:
        texts = " or ".join(f'"{text}"' for text in ([self.shown] if self.shown else self.texts))
        return f"not {texts}" if self.invert else texts


def count_words(text: str, words: str) -> int:
    """How often `words` is in `text` without cutting a word of Latin letters or digits, up to 8."""
    return _native.count_words(text.encode(errors="replace"), words.encode(errors="replace"))


# One search uses each of its terms many times.
@lru_cache(256)
def _forms(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(fold, _without_possessives(texts)))


@lru_cache(256)
def _compile(term: Term) -> _native.Term:
    if term.spelled != "any":
        return _compile(term.in_spelling("any")).spelled(term.spelled)
    forms = () if term.rigid else _without_possessives(term.texts)
    # Otherwise "US" would be a spelling of "thus", and "Let's" of "Inlet".
    as_words = term.word or forms != term.texts or min(map(len, term.forms)) <= 3
    edges = as_words or term.starts_word, as_words
    if term.folded:
        return _native.Term(None, forms, edges, ())
    written = LineFilter(
        list(term.patterns or term.texts),
        posix=term.posix,
        fixed=not term.patterns,
        ignore_case=term.ignore_case,
        word=term.word,
        whole_line=term.whole_line,
        invert=term.invert,
    )
    return _native.Term(written, forms, edges, term.names)


def _without_possessives(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(_POSSESSIVE.sub("", text) if text[-1:] in _POSSESSIVE_ENDS else text for text in texts)
