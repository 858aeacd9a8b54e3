"""One filter of an assisted search."""

import re
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from grepseek import _native
from grepseek.search.filters import LineFilter
from grepseek.search.spelling import fold

Spelled = Literal["as written", "capitalised", "any", "folded"]

_APOSTROPHE = r"(?:['‘’ʼ′]|\\u2019)"
_POSSESSIVE = re.compile(rf"(?<=\w){_APOSTROPHE}s$|(?<=s){_APOSTROPHE}$", re.IGNORECASE)


@dataclass(frozen=True)
class Term:
    """A line passes if it holds any of `texts`."""

    texts: tuple[str, ...]
    ignore_case: bool = False
    word: bool = False
    spelled: Spelled = "any"
    """The spellings that count. The written one always does, unless only "folded" text is compared."""
    patterns: tuple[str, ...] = ()
    """The regexes that were written, if the texts only say what those are about."""
    posix: bool = False
    rigid: bool = False
    """It has no other spellings: its texts are the patterns themselves, and only name it."""
    invert: bool = False
    whole_line: bool = False

    def in_spelling(self, spelled: Spelled) -> "Term":
        return self if spelled == self.spelled else replace(self, spelled=spelled)

    @property
    def forms(self) -> tuple[str, ...]:
        """What a line must hold once it is folded."""
        return () if self.rigid else _forms(self.texts)

    @property
    def names(self) -> tuple[str, ...]:
        """The folded titles of articles on it."""
        return _names(self.texts)

    @cached_property
    def compiled(self) -> _native.Term:
        """Raises `HandOver` for a pattern that only the real program can judge."""
        written = self.ignore_case, self.word, self.posix, self.invert, self.whole_line
        return _compile(self.texts, self.patterns, self.rigid, *written).spelled(self.spelled)

    def __getstate__(self) -> dict[str, Any]:
        """A shard compiles its own."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __str__(self) -> str:
        return "not " * self.invert + " or ".join(f'"{text}"' for text in self.texts)


def count_words(text: str, words: str) -> int:
    """How often `words` is in `text` without cutting a word of Latin letters or digits, up to 8."""
    return _native.count_words(text.encode(errors="replace"), words.encode(errors="replace"))


# One search asks for each term in several spellings.
@lru_cache(32)
def _forms(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(fold(_POSSESSIVE.sub("", text)) for text in texts)


def _names(texts: tuple[str, ...]) -> tuple[str, ...]:
    """A possessive may be part of one: "McDonald's"."""
    return tuple(sorted({name.strip('" ') for name in (*_forms(texts), *map(fold, texts))}))


@lru_cache(32)
def _compile(
    texts: tuple[str, ...],
    patterns: tuple[str, ...],
    rigid: bool,
    ignore_case: bool,
    word: bool,
    posix: bool,
    invert: bool,
    whole_line: bool,
) -> _native.Term:
    written = LineFilter(
        list(patterns or texts), posix, not patterns, ignore_case, False, word, whole_line, invert
    )
    forms = [] if rigid else [_POSSESSIVE.sub("", text) for text in texts]
    # Otherwise "US" would be a spelling of "thus", and "Let's" of "Inlet".
    as_words = word or tuple(forms) != texts or min(map(len, _forms(texts))) <= 3
    return _native.Term(written, forms, as_words, _names(texts))
