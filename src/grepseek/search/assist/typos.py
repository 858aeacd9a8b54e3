"""Corrects the words that no line has to words that some line does."""

import re
from collections.abc import Mapping, Sequence

from grepseek import _native
from grepseek.search.assist.by_words import WordSearch
from grepseek.search.assist.source import FirstLines, Line, Lookup
from grepseek.search.assist.term import Term
from grepseek.search.assist.wording import Wording
from grepseek.text import fold

_MOST_CORRECTED = 3
"""A question with more unknown words is about something else, or in another language."""
_LINES_A_WORD, _GUESSES_A_WORD = 64, 4


def corrections_of(absent: Sequence[str], search: WordSearch, found: Sequence[Line]) -> dict[str, str]:
    """A word for some of the `absent` ones. The lines `found` by the question's other words know best."""
    words = [word for word in absent if _native.may_be_mistyped(fold(word))]
    if not 0 < len(words) <= _MOST_CORRECTED:
        return {}
    lines = [line[0] for line in search.every_line or found]
    corrections = {}
    for word, near in zip(words, _native.meant_in(list(map(fold, words)), lines), strict=True):
        if not near and search.every_line is None:
            near = _in_english_and_the_corpus(word, search) or _one_slip_away(word, search)
        if near:
            corrections[word] = near[0].title() if word.istitle() else near[0]
    return corrections


def corrected(text: str, corrections: Mapping[str, str]) -> str:
    typed = "|".join(map(re.escape, corrections))
    return re.sub(rf"(?<![^\W_])(?:{typed})(?![^\W_])", lambda word: corrections[word[0]], text)


def notice_of(corrections: Mapping[str, str]) -> str:
    changes = (f'"{meant}" in place of "{typed}"' for typed, meant in corrections.items())
    return f"Searched for {', and for '.join(changes)}."


def _in_english_and_the_corpus(word: str, search: WordSearch) -> list[str]:
    if search.wording.language != "en" or not (near := _native.meant_in_english(fold(word))):
        return []
    guesses = Wording(" ".join(near[:_GUESSES_A_WORD]))
    absent = search.source.absent_words(Lookup(guesses, search.terms))
    return [guess for index, (guess, _) in enumerate(guesses.compiled.words()) if index not in absent]


def _one_slip_away(word: str, search: WordSearch) -> list[str]:
    """The sketch can hardly narrow this search, so a large corpus is spared it."""
    if not search.is_small:
        return []
    changed = [f"{word[:at]}[^ ]{{0,2}}{word[at + 1 :]}" for at in range(len(word))]
    swapped = [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)]
    # The regex's own edges of words are far slower, and would take the n of a JSON's \n for a letter.
    pattern = rf"(?:^|[^a-z]|\\[nt])(?:{'|'.join([*changed, *swapped])})s?(?:[^a-z]|$)"
    near = Term((word,), ignore_case=True, patterns=(pattern,), rigid=True)
    (found,) = search.source.first_lines(FirstLines([near, *search.terms], _LINES_A_WORD))
    return _native.meant_in([fold(word)], [line[0] for line in found.lines])[0]
