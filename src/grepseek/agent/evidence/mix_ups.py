"""Whether a claim gives a figure or a name that its passage has, but has for another row or item.

Words are a weak guide to that in running prose, so it is said only where another clause plainly fits.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from grepseek.agent.evidence.clauses import Clause, content_words, words_in
from grepseek.agent.evidence.grounds import Grounds
from grepseek.agent.evidence.names import is_code, names_in
from grepseek.agent.evidence.same_figures import is_of_a_kind, is_same
from grepseek.text import Amount, Figure

_STARTS = re.compile(r"\b(?:start\w*|beg[ia]n\w*|opens|from|minimum|earliest)\b", re.I)
_ENDS = re.compile(r"\b(?:end(?:s|ed)?|expir\w+|finish\w*|closes?|until|maximum|latest)\b", re.I)
_MOST_OTHER_WORDS = 7
"""A clause with more words than this that the claim lacks is not plainly about the same thing."""
_MOST_OTHER_WORDS_BY_A_NAME = 5


def misplaced_figure(figure: Figure, claimed: Clause, grounds: Grounds) -> Clause | None:
    """The clause that has the figure, if the claim's words point to one that has another."""
    is_asked = any(is_same(figure, asked, grounds) for asked in grounds.asked_figures)
    # A year beside another figure only says which one is meant.
    is_a_label = isinstance(figure, Amount) and (figure.is_loose or (figure.is_year and claimed.figures[1:]))
    if is_asked or is_a_label:
        return None
    same = {given for given in grounds.figures if is_same(figure, given, grounds)}
    own = [clause for clause in grounds.clauses if not same.isdisjoint(clause.figures)]
    if not own:
        return None
    if all(_is_the_other_end(clause, same, claimed, grounds) for clause in own):
        return own[0]
    like = next(given for given in own[0].figures if given in same)
    rivals = [
        clause
        for clause in grounds.clauses
        if same.isdisjoint(clause.figures)
        and any(
            is_of_a_kind(like, given) and not any(is_same(each, given, grounds) for each in claimed.figures)
            for given in clause.figures
        )
    ]
    value = claimed.sentence[figure.start : figure.end]
    return own[0] if _points_elsewhere(claimed, value, own, rivals, grounds, _MOST_OTHER_WORDS) else None


def misplaced_name(name: str, claimed: Clause, grounds: Grounds) -> Clause | None:
    """The same for a name. One that the question or a title has is the subject of every clause."""
    words, asked = content_words(name), content_words(grounds.question)
    own = [clause for clause in grounds.clauses if words & content_words(clause.text)]
    if not own or words & content_words(grounds.labels) or (words & asked and not is_code(name)):
        return None
    rivals = [
        clause
        for clause in grounds.clauses
        if words.isdisjoint(content_words(clause.text))
        and clause.words & (claimed.words | asked)
        and any(
            _form(other) == _form(name) and content_words(other).isdisjoint(claimed.around | asked)
            for other in names_in(clause, "")
        )
    ]
    is_elsewhere = _points_elsewhere(claimed, name, own, rivals, grounds, _MOST_OTHER_WORDS_BY_A_NAME)
    return own[0] if is_elsewhere else None


def _is_the_other_end(clause: Clause, same: set[Figure], claimed: Clause, grounds: Grounds) -> bool:
    """Whether the claim takes the start of "from March to May" for its end, or the end for its start."""
    is_a_fragment = sum(map(str.isalpha, claimed.words)) < 2
    text = f"{claimed.text} {grounds.question if is_a_fragment else ''}"
    starts, ends = bool(_STARTS.search(text)), bool(_ENDS.search(text))
    if starts == ends or claimed.figures[1:]:
        return False
    ranges = [
        (first, last)
        for first, last in pairwise(clause.figures)
        if is_of_a_kind(first, last)
        and clause.sentence[first.end : last.start] in (" to ", " until ", " through ", "–", " – ")
    ]
    return any((first in same, last in same) == (ends, starts) for first, last in ranges)


def _form(name: str) -> tuple[bool, bool]:
    return is_code(name), len(words_in(name)) > 1


def _points_elsewhere(
    claimed: Clause, value: str, own: Sequence[Clause], rivals: Sequence[Clause], grounds: Grounds, most: int
) -> bool:
    """`own` are the clauses that have the value, and `rivals` those that have only others of its kind."""
    left_out = content_words(value) | content_words(grounds.labels)
    said, asked = claimed.words - left_out, content_words(grounds.question) - left_out
    # A fragment such as "£222" is about whatever was asked.
    words = said if said & grounds.words else said | asked
    best = max(rivals, key=lambda rival: len(words & rival.words), default=None)
    if best is None or 2 * len(words & best.words) < len(
        words - (words - grounds.words if best.is_cell else set())
    ):
        return False
    if not best.is_cell and sum(map(str.isalpha, best.words - words - asked)) > most:
        return False
    for clause in own:
        is_beside = clause.is_cell or clause.sentence == best.sentence
        context = clause.words if is_beside else clause.around
        against, in_favour = words & best.words - context, (said | asked) & context - best.words
        has_label = clause.is_cell or bool(clause.words - left_out - said - asked)
        if not has_label or len(against) <= 2 * len(in_favour):
            return False
    return True
