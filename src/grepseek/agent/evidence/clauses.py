"""A passage or a claim as clauses, each with its figures and the words that say what they are about."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from grepseek.agent.evidence.marks import CITATION, without_marks
from grepseek.corpus import STRUCK
from grepseek.text import (
    CHINESE_AND_JAPANESE,
    TABLE,
    Amount,
    Date,
    Figure,
    blanked,
    figures_in,
    fold,
    is_function_word,
    sentence_ends,
    stem,
)

_STRUCK_TEXT = re.compile(rf"(?<!~){STRUCK}(?!~)((?:(?!{STRUCK}).){{1,5000}}){STRUCK}(?!~)", re.S)
_WORD = re.compile(rf"[{CHINESE_AND_JAPANESE}]|[^\W_{CHINESE_AND_JAPANESE}]+")
_JOINT = re.compile(
    r"[;；，]|,? (?:and|but|while|whereas|although|though|plus|so|because|which) |, |(?<!\.)\. "
    r"|(?<= in 0000) (?=(?:to|from|compared|against|up|down) )"
)
_DAY_WITH_A_STOP = re.compile(r"(?<![\w.,:])\d\d?\. [A-Z]\w{2,8}")
_WRAPPED = re.compile(r"(?<=[a-z,])\n(?=[a-z])")
_LABEL = re.compile(r"[^:.,]{1,30}: (?!.*: )")
"""As in "Return: departs 18:20, arrives 19:25", where it belongs to every clause."""
_PRONOUN = re.compile(r"\W*(?:it|its|this|that|these|they|their|he|his|she|her)\b", re.I)
_SAY_NOTHING = frozenset(
    """yes may must shall should would could per only according document documents passage says said states
    stated much many long cannot don doesn isn aren didn won wasn need needs""".split()
)
_LONGEST_CLAUSE = 2000


class Clause(NamedTuple):
    text: str
    figures: tuple[Figure, ...]
    """Their offsets are those in `sentence`."""
    words: frozenset[str]
    """A table's cell also has those of its row's label and of its column's heading."""
    sentence: str
    around: frozenset[str]
    """The words of its sentence, and of the one before if that is what its "it" refers to."""
    is_cell: bool = False


def standing(text: str) -> str:
    """Without what is struck out."""
    return _STRUCK_TEXT.sub(" ", text) if STRUCK in text else text


def struck_out(text: str) -> str:
    return "\n".join(_STRUCK_TEXT.findall(text))


def dates_masked(text: str) -> str:
    """With the stop of a date such as "31. März" overwritten, since no sentence ends there."""
    return _DAY_WITH_A_STOP.sub(
        lambda found: found[0].replace(".", "0") if _starts_with_a_date(found[0]) else found[0], text
    )


def words_in(text: str) -> list[str]:
    return _WORD.findall(fold(text))


@lru_cache(maxsize=4096)
def content_words(text: str) -> frozenset[str]:
    """The stems of the words that say something."""
    return frozenset(
        stem(re.sub(r"(?<=\w{3})(?:ing|i?e[ds]|[ey])$", "", word))
        for word in words_in(text)
        if not is_function_word(word) and word not in _SAY_NOTHING
    )


@lru_cache(maxsize=1024)
def clauses_in(text: str) -> tuple[Clause, ...]:
    clauses: list[Clause] = []
    heading: list[str] = []
    for line in _WRAPPED.sub(" ", without_marks(text)).splitlines():
        cells = line.removeprefix(f"[{TABLE}").strip(" |").split("|")
        if len(cells) > 1:
            clauses += _cells(cells, heading)
            heading = heading or cells
            continue
        heading, earlier = [], frozenset[str]()
        label = content_words(found[0]) if (found := _LABEL.match(line)) else frozenset()
        for start, end in pairwise([0, *sentence_ends(dates_masked(line), footnote=CITATION.pattern)]):
            for at in range(start, end, _LONGEST_CLAUSE):
                sentence = line[at : min(end, at + _LONGEST_CLAUSE)]
                words = content_words(sentence)
                around = words | earlier if _PRONOUN.match(sentence) else words
                clauses += _of_a_sentence(sentence, around, frozenset() if at else label)
                earlier = words
    return tuple(clauses)


def _starts_with_a_date(text: str) -> bool:
    return any(isinstance(figure, Date) and figure.start == 0 for figure in figures_in(text))


def _of_a_sentence(sentence: str, around: frozenset[str], label: frozenset[str]) -> Iterator[Clause]:
    figures = _figures(sentence)
    masked = blanked(sentence, (figure[:2] for figure in figures), "0")
    cuts = [0]
    for joint in _JOINT.finditer(masked):
        # A stretch of nothing but a figure, as in "5, 6 or 7 days", belongs with its neighbour.
        before, after = masked[cuts[-1] : joint.start()], _JOINT.split(masked[joint.end() :], 1)[0]
        if all(" in 0000" in side or any(map(str.isalpha, content_words(side))) for side in (before, after)):
            cuts.append(joint.end())
    subject = frozenset[str]()
    for start, end in pairwise([*cuts, len(sentence)]):
        own = tuple(figure for figure in figures if start <= figure.start < end)
        # The "$95 abroad" of "Meals cost $65 at home and $95 abroad" is about meals too.
        subject = content_words(sentence[start : own[0].start if own else end]) or subject
        words = label | subject | content_words(sentence[start:end])
        yield Clause(sentence[start:end], own, words, sentence, around)


def _cells(cells: list[str], heading: list[str]) -> Iterator[Clause]:
    figures = [_figures(cell) for cell in cells]
    labels = [cell for cell, own in zip(cells[1:], figures[1:], strict=True) if _is_a_label(cell, own)]
    label, row = content_words(" ".join([cells[0], *labels])), content_words(" ".join(cells))
    for at, (cell, own) in enumerate(zip(cells, figures, strict=True)):
        above = content_words(heading[at]) if len(heading) == len(cells) else frozenset()
        yield Clause(cell, own, label | above | content_words(cell), cell, row | above, is_cell=True)


def _is_a_label(cell: str, figures: tuple[Figure, ...]) -> bool:
    return not figures or isinstance(figures[0], Date) or len(cell.split()) > 3


def _figures(text: str) -> tuple[Figure, ...]:
    """The "a year" of "$900 a year" is a part of that figure, and no other."""
    figures = figures_in(text)
    return tuple(
        figure
        for before, figure in zip([None, *figures], figures, strict=False)
        if not (isinstance(before, Amount) and isinstance(figure, Amount))
        or not (figure.is_loose and figure.start == before.end + 1)
    )
