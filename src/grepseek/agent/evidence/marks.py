"""The numbers in brackets: an answer's citations, and a document's own marks, which look just like them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from grepseek.agent.trajectory import Source
from grepseek.text import fold

_NUMBERS = r"\d{1,6}(?: ?[-–] ?\d{1,6})?"
CITATION = re.compile(
    rf"[\[【](?:\^|(?i:sources?|passages?) )?({_NUMBERS}(?:[,;，] ?{_NUMBERS})*)"
    r"(?:(?:†|, (?:pp?\.|pages?|lines?) ?)[^\]】\n]{0,40})?[\]】]"
)
CITATIONS = re.compile(rf"(?: ?{CITATION.pattern}){{1,20}}")
_ANY_MARK = re.compile(rf"{CITATION.pattern}|⟦[^⟦⟧\n]{{1,60}}⟧")
_CODE_BEFORE = re.compile(r"(?:[A-Za-z_\]=(]|[=:] |\W\.)$")
_LONGEST_RANGE = 100
_WORDS_BEFORE = 3
"""A mark was copied if so many words before it are those before the same mark in a passage."""


def citations_in(text: str) -> Iterator[tuple[int, int, list[int]]]:
    """The start and end of each citation, and the numbers in it."""
    for found in CITATION.finditer(text):
        yield *found.span(), list(_expand(found[1]))


def written(numbers: Iterable[int]) -> str:
    return "".join(f"[{number}]" for number in numbers)


def without_marks(text: str) -> str:
    return _ANY_MARK.sub(" ", text)


def in_other_brackets(marks: str) -> str:
    return CITATION.sub(lambda found: f"⟦{found[0][1:-1]}⟧", marks)


def footnotes_set_apart(text: str) -> str:
    """With a document's own marks in other brackets. What may be code, such as `argv[1]`, stays as it is."""
    return CITATIONS.sub(
        lambda found: found[0] if may_be_code(text, *found.span()) else in_other_brackets(found[0]), text
    )


def may_be_code(text: str, start: int, end: int) -> bool:
    bracket = end - len(text[start:end].lstrip())
    return _CODE_BEFORE.search(text, max(0, bracket - 2), bracket) is not None


def copied_marks(answer: str, shown: Mapping[int, Source]) -> Iterator[tuple[int, int]]:
    """The start and end of each mark that the answer took over from a passage, with the words before it."""
    owners: dict[tuple[str, str], set[int]] = {}
    for number, passage in shown.items():
        for key in _own_marks(passage["text"]):
            owners.setdefault(key, set()).add(number)
    for found, key in _marks(answer) if owners else ():
        # Passage 2 may itself have a footnote 2, and then the number is right either way.
        if key in owners and owners[key].isdisjoint(_expand(found[1])):
            yield found.span()


@lru_cache(maxsize=1024)
def _own_marks(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(key for _, key in _marks(text))


def _marks(text: str) -> Iterator[tuple[re.Match[str], tuple[str, str]]]:
    """Each mark, with the words before it, or those after it if it starts a line as a reference does."""
    for found in CITATION.finditer(text):
        before = text[max(0, found.start() - 100) : found.start()].rpartition("\n")[2]
        words = re.findall(r"\w+", fold(without_marks(before)))[-_WORDS_BEFORE:]
        if not words:
            words = ["", *re.findall(r"\w+", fold(text[found.end() : found.end() + 100]))[:_WORDS_BEFORE]]
        yield found, (" ".join(words), found[1])


def _expand(numbers: str) -> Iterator[int]:
    for part in re.split("[,;，]", numbers):
        ends = [int(digits) for digits in re.findall(r"\d+", part)]
        yield from range(ends[0], ends[-1] + 1) if 0 <= ends[-1] - ends[0] <= _LONGEST_RANGE else ends
