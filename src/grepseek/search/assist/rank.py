"""Orders candidates by the kernel's scores, which go by their text alone."""

from collections.abc import Iterable, Mapping, Sequence

from grepseek import _native
from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.term import Term

_REPEATED_TITLE = 1.0
"""What each further passage of one article loses, so that a few lines cover several articles."""


def rank_by_subject(
    candidates: Iterable[Candidate], subject: Term, filters: Sequence[Term]
) -> list[Candidate]:
    distinct, terms = _distinct(candidates), [term.compiled for term in filters]
    return _best_first(distinct, _native.score_for_subject(_texts(distinct), subject.compiled, terms))


def rank_by_words(
    candidates: Iterable[Candidate], phrase: Term, rarity: Mapping[Term, float]
) -> list[Candidate]:
    """For a phrase that is absent."""
    distinct, words = _distinct(candidates), [(term.compiled, weight) for term, weight in rarity.items()]
    return _best_first(distinct, _native.score_for_words(_texts(distinct), phrase.compiled, words))


def _distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """In the order of their text, which settles ties. Lines that differ only in their ids count once."""
    by_text = {one.identity: one for one in sorted(candidates, key=lambda one: one.line)}
    return [by_text[key] for key in sorted(by_text)]


def _texts(candidates: list[Candidate]) -> list[tuple[bytes, str, str]]:
    return [(one.line, one.passage.title, one.shown) for one in candidates]


def _best_first(candidates: list[Candidate], scores: list[tuple[float, str]]) -> list[Candidate]:
    seen: dict[str, int] = {}
    spread = []
    for cost, index, title in sorted((-score, index, title) for index, (score, title) in enumerate(scores)):
        earlier = seen.get(title, 0)
        seen[title] = min(earlier + bool(title), 4)
        spread.append((cost + _REPEATED_TITLE * earlier, index))
    return [candidates[index] for _, index in sorted(spread)]
