"""What is wrong with a claim, given the passages that it cites."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from grepseek.agent.evidence.clauses import Clause, clauses_in
from grepseek.agent.evidence.grounds import Grounds
from grepseek.agent.evidence.mix_ups import misplaced_figure, misplaced_name
from grepseek.agent.evidence.names import is_named, names_in
from grepseek.agent.evidence.reversals import has_negation, reversed_clause
from grepseek.agent.evidence.same_figures import is_given, is_of_a_kind, is_same
from grepseek.agent.evidence.sums import is_worked_out
from grepseek.text import Amount, Figure, fold, is_english, stem

_DIGITS_IN_GROUPS = re.compile(r"\d(?:[ ()-]{0,2}\d){6,30}")
_YES_OR_NO_QUESTION = re.compile(r"\W*(?:is|are|was|were|does|did)\b(?!.*\b(?:if|when|enough|than)\b)", re.I)
_MOST_COUNTED = 12
_MOST_FACTORS = 3


class Flaw(NamedTuple):
    kind: Literal["figure", "name", "mix-up", "reversal"]
    claimed: str
    given: str = ""
    """What the passage says instead."""


def flaws_in(claim: str, grounds: Grounds, wider: Grounds, sound: list[Figure]) -> Iterator[Flaw]:
    """`wider` has all that the answer cites, in which a name or the terms of a sum may be.

    `sound` has the answer's figures that have passed so far, and is added to.
    """
    clauses = clauses_in(_without_known_numbers(claim, grounds))
    yield from _of_figures(claim, clauses, grounds, sound)
    is_in_english = grounds.is_english and is_english(claim)
    for clause in clauses:
        for name in names_in(clause, grounds.question):
            if not is_named(name, claim, wider):
                yield Flaw("name", name)
            elif own := misplaced_name(name, clause, grounds):
                yield Flaw("mix-up", name, "" if own.is_cell else own.text)
        if is_in_english and (opposite := reversed_clause(clause, grounds)):
            yield Flaw("reversal", clause.text, opposite.sentence)


def _of_figures(
    claim: str, clauses: Sequence[Clause], grounds: Grounds, sound: list[Figure]
) -> Iterator[Flaw]:
    doubtful = []
    for clause in clauses:
        for figure in clause.figures:
            if is_given(figure, grounds):
                sound.append(figure)
                if own := misplaced_figure(figure, clause, grounds):
                    yield Flaw("mix-up", _as_written(figure, clause), "" if own.is_cell else own.text)
            elif _only_counts(figure, clause, grounds) or _is_from_the_question(figure, clauses, grounds):
                sound.append(figure)
            else:
                doubtful.append((figure, clause))
    # The 12 of "$14,400 over 12 months" is in no passage, and is sound if a sum needs it.
    counts = [figure for figure, _ in doubtful if _is_a_count(figure)][:_MOST_FACTORS]
    for figure, clause in sorted(doubtful, key=lambda each: each[0] in counts):
        if figure in sound[-2 * _MOST_FACTORS :] or is_worked_out(figure, claim, sound, grounds):
            sound.append(figure)
        elif factor := next(
            (
                each
                for each in counts
                if each != figure and is_worked_out(figure, claim, [*sound, each], grounds)
            ),
            None,
        ):
            sound += [factor, figure]
        else:
            yield Flaw("figure", _as_written(figure, clause))


def _as_written(figure: Figure, clause: Clause) -> str:
    text = clause.sentence[figure.start : figure.end]
    if isinstance(figure, Amount) and figure.per:
        period = re.match(r" (?:an?|per|each|every) \w+|/\w+| \w+ly\b", clause.sentence[figure.end :])
        return text + (period[0] if period else "")
    return text


def _without_known_numbers(claim: str, grounds: Grounds) -> str:
    """The number of a telephone or an account may be grouped in any way."""
    if not _DIGITS_IN_GROUPS.search(claim):
        return claim
    known = {re.sub(r"\D", "", each) for each in _DIGITS_IN_GROUPS.findall(grounds.text)}
    return _DIGITS_IN_GROUPS.sub(
        lambda found: (
            " " if re.sub(r"\D", "", found[0]) in known and found[0] not in grounds.text else found[0]
        ),
        claim,
    )


def _is_a_count(figure: Figure) -> bool:
    if not isinstance(figure, Amount) or figure.value % 1 or figure.value > 366:
        return False
    return not figure.unit or figure.unit.measures == "time"


def _only_counts(figure: Figure, clause: Clause, grounds: Grounds) -> bool:
    """As "two reasons" or "the first" may, unless the passage gives another number of the same thing."""
    if not isinstance(figure, Amount):
        return False
    word = fold(clause.sentence[figure.start : figure.end]).split()[0]
    if word[0].isdigit() or not (figure.is_loose or figure.value <= _MOST_COUNTED):
        return False
    if figure.unit:
        return figure.is_loose and word != "one"
    if word in ("one", "both", "once", "single", "first") or not word.isascii():
        return True
    return not any(
        isinstance(given, Amount) and stem(given.noun) == stem(figure.noun) and given.value > 1
        if figure.noun
        else isinstance(given, Amount) and not given.is_loose and not given.unit and not given.is_year
        for given in grounds.figures
    )


def _is_from_the_question(figure: Figure, clauses: Sequence[Clause], grounds: Grounds) -> bool:
    if not any(is_same(figure, asked, grounds) for asked in grounds.asked_figures):
        return False
    # To "Is the rent $9,999?" the figure is the very thing that is claimed.
    return (
        not _YES_OR_NO_QUESTION.match(grounds.question)
        or any(
            len(clause.figures) > (figure in clause.figures) or has_negation(fold(clause.text))
            for clause in clauses
        )
        or not any(is_of_a_kind(figure, given) for given in grounds.figures)
    )
