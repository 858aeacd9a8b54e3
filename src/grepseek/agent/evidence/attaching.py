"""Giving citations to the sentences of an answer that have none."""

import re
from collections.abc import Mapping
from dataclasses import replace

from grepseek.agent.evidence.citations import Check
from grepseek.agent.evidence.claims import Claim, claims_in
from grepseek.agent.evidence.clauses import clauses_in, content_words
from grepseek.agent.evidence.grounds import Grounds
from grepseek.agent.evidence.marks import copied_marks, in_other_brackets, may_be_code
from grepseek.agent.evidence.same_figures import is_given, is_same
from grepseek.agent.trajectory import Source
from grepseek.text import Amount, blanked

_LEAST_SHARED = 0.6
_MOST_TRIED = 5
_YES_OR_NO = re.compile(r"\W*(?:yes|no)\s*(?:[,.!]|$)", re.I)
"""Such an answer rests on the passage that is most about the question."""


def attach_citations(
    answer: str, shown: Mapping[int, Source], question: str, named: int | None = None
) -> str:
    """With a number after each uncited sentence that one passage clearly has.

    `named` is a passage that the model gave apart from its answer. A small model often names the wrong one,
    so that is cited only if no other has the sentence, and the check then judges it.
    A footnote's mark that the model copied gets other brackets, so that no reader takes it for a citation.
    """
    for start, end in list(copied_marks(answer, shown)):
        if not may_be_code(answer, start, end):
            answer = answer[:start] + in_other_brackets(answer[start:end]) + answer[end:]
    claims = list(claims_in(answer, shown))
    if claims[0].is_about_what_is_missing:
        return answer
    grounds = {number: Grounds([passage], question) for number, passage in shown.items()}
    best: dict[Claim, int | None] = {}
    pieces = []
    for claim in claims:
        if claim not in best:
            best[claim] = _best_passage(claim, grounds, question, named) if _needs_one(claim) else None
        pieces.append(claim.text if best[claim] is None else _with_marks(claim.text, f"[{best[claim]}]"))
    return "".join(pieces)


def _needs_one(claim: Claim) -> bool:
    if claim.numbers or claim.is_about_what_is_missing or claim.is_about_what_was_asked:
        return False
    text = claim.text.strip()
    return bool(text) and not text.endswith(("?", ":", "```", "|")) and not text.startswith("#")


def _best_passage(
    claim: Claim, grounds: Mapping[int, Grounds], question: str, named: int | None
) -> int | None:
    """Of those that would pass the check, the one with the most of the claim's and the question's words."""
    scores = {number: _fit(claim, each, content_words(question)) for number, each in grounds.items()}
    fitting = sorted(filter(scores.get, scores), key=lambda number: (number != named, -scores[number]))

    def passes(number: int) -> bool:
        cited = replace(claim, numbers=(number,), parts=((claim.prose, (number,)),))
        return not any(Check({number: grounds[number].passages[0]}, [question], [number]).faults(cited))

    if (found := next(filter(passes, fitting[:_MOST_TRIED]), None)) is not None or named is None:
        return found
    asked = content_words(question)
    if _YES_OR_NO.match(claim.prose):
        return max(grounds, key=lambda number: (len(asked & grounds[number].words), number == named))
    # The check cannot fault plain words, so a passage that has none of them would be shown as their source.
    new = content_words(claim.prose) - asked
    is_unrelated = new and new.isdisjoint(grounds[named].words) and not re.search(r"\d", claim.prose)
    return None if is_unrelated and passes(named) else named


def _fit(claim: Claim, grounds: Grounds, asked: frozenset[str]) -> float:
    """It is 0 unless the passage has the claim's figures and most of its other words."""
    clauses = clauses_in(claim.prose)
    figures = [
        figure
        for clause in clauses
        for figure in clause.figures
        if not (isinstance(figure, Amount) and figure.is_loose and not figure.unit)
        and not any(is_same(figure, each, grounds) for each in grounds.asked_figures)
    ]
    words = frozenset[str]().union(
        *(
            content_words(blanked(each.sentence, (one[:2] for one in each.figures))) & each.words
            for each in clauses
        )
    )
    held, new = words & grounds.words, words - asked
    if not all(is_given(figure, grounds) for figure in figures):
        return 0
    # The question's words are no evidence, unless the claim has nothing else.
    if figures:
        is_clear = len(held | words & asked) >= _LEAST_SHARED * len(words) or 2 * len(held) >= len(words)
    else:
        is_clear = bool(held) and all(len(each & held) >= _LEAST_SHARED * len(each) for each in (words, new))
    # A bare figure or name may be in a passage by chance.
    is_on_the_subject = (
        not asked or len(held) >= 3 or not asked.isdisjoint(grounds.words) or not grounds.is_english
    )
    return 1 + len(held) + len(asked & grounds.words) / 2 if is_clear and is_on_the_subject else 0


def _with_marks(sentence: str, marks: str) -> str:
    words = sentence.rstrip()
    at = len(words) - words.endswith((".", "!", "。"))
    return f"{sentence[:at]} {marks}{sentence[at:]}"
