"""Whether a text holds a quotation."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from grepseek.agent.evidence.marks import without_marks
from grepseek.agent.evidence.reversals import has_negation
from grepseek.text import UNSPACED, fold

OMISSION = re.compile(r"\.\.\.|…|\[sic\]")
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]{1,500}\)")
_MINUS = re.compile(r"(?<![\w\-−])[-−](?=\d)")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")
_WORD = re.compile(rf"[{UNSPACED}$€£¥%]|[^\W_{UNSPACED}]+(?:[.,]\d+)*")
_WORDS_THAT_BEAR = 4
"""A negation that is left out bears on the quotation if it is among so many words before the next part."""
_MOST_PLACES = 20


def is_quoted(quote: str, texts: Iterable[str]) -> bool:
    """Whether one text has the quotation's words in their order, but for what it marks as left out."""
    return next(_omissions(quote, texts), None) is not None


def drops_a_negation(quote: str, texts: Iterable[str]) -> bool:
    """Whether it leaves out a word such as "not" wherever it fits the texts."""
    return all(
        any(has_negation(" ".join(words.split()[-_WORDS_THAT_BEAR:])) for words in omitted)
        for omitted in _omissions(quote, texts)
    )


@lru_cache(maxsize=1024)
def plain_words(text: str) -> str:
    """Without case, accents or markup. A number stays one word, so 5 is not in 1.5 or -5."""
    text = _MINUS.sub("0m", without_marks(_LINK_TARGET.sub("", text)).replace("\\.", "."))
    return " ".join(_WORD.findall(_THOUSANDS.sub("", fold(text))))


def _omissions(quote: str, texts: Iterable[str]) -> Iterator[list[str]]:
    """For each place where the quotation fits, what stands between its parts."""
    # As in "[T]he", where the quotation changes a letter's case.
    plain = re.sub(r"\[([^\W\d])\](?=\w)", r"\1", _LINK_TARGET.sub("", quote))
    parts = [words for part in OMISSION.split(plain) if (words := plain_words(part))]
    if not parts:
        yield []
    for text in texts if parts else ():
        words, start = f" {plain_words(text)} ", -1
        for _ in range(_MOST_PLACES):
            start = words.find(f" {parts[0]} ", start + 1)
            if start < 0 or (omitted := _between(parts, words, start)) is None:
                break
            yield omitted


def _between(parts: list[str], words: str, at: int) -> list[str] | None:
    omitted = []
    for part in parts:
        if (found := words.find(f" {part} ", at)) < 0:
            return None
        omitted.append(words[at:found])
        at = found + len(part) + 1
    return omitted
