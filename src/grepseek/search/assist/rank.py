"""Orders candidates by their text alone: neither ids nor places in the file count."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.request import Term, count_words

_QUALIFIER = re.compile(r" \(.*\)$")
_OPENING = 80
"""An article's first passage names its subject within this many characters."""
_REPEATED_TITLE = 1.0
"""What each further passage of one article loses, so that a few lines cover several articles."""

Scorer = Callable[[Candidate], float]


def is_own_article(candidate: Candidate, subject: Term) -> bool:
    """Whether its title is the subject, as in "Heat", "Heat (1995 film)" or "Paris, Texas"."""
    title, names = candidate.title, subject.names
    return title in names or _QUALIFIER.sub("", title) in names or title.partition(", ")[0] in names


def subject_scorer(subject: Term, filters: Sequence[Term]) -> Scorer:
    def score(candidate: Candidate) -> float:
        own = is_own_article(candidate, subject)
        total = 100.0 * own + 1.0 * (candidate.title in subject.names)
        total += 10.0 * subject.is_written_in(candidate.line) * (0.1 if own else 1)
        total += _relevance(candidate, subject) + (4.0 if own else 1.5) * _is_opening(candidate)
        return total + sum(
            3.0 * candidate.passes(term) + 0.5 * _relevance(candidate, term) for term in filters
        )

    return score


def words_scorer(subject: Term, rarity: Mapping[Term, float]) -> Scorer:
    """For an absent phrase: rare terms count most, and so does a title made of the terms."""
    phrase = " ".join(subject.forms)

    def score(candidate: Candidate) -> float:
        held = [term for term in rarity if candidate.passes(term)]
        total = sum(rarity[term] * (1 + 0.15 * _relevance(candidate, term)) for term in held)
        name = _QUALIFIER.sub("", candidate.title)
        return total + 4.0 * bool(name and count_words(phrase, name)) + 1.5 * _is_opening(candidate)

    return score


def best_first(candidates: Iterable[Candidate], score: Scorer) -> list[Candidate]:
    """Ties go by the text. Of lines that differ only in their ids, one is given."""
    distinct = {
        (one.passage.title, one.passage.text, str(one.passage.fields)): one
        for one in sorted(candidates, key=lambda one: one.line)
    }
    scored = sorted(((-score(one), key, one) for key, one in distinct.items()), key=lambda entry: entry[:2])
    seen: Counter[str] = Counter()
    spread = []
    for cost, key, one in scored:
        spread.append((cost + _REPEATED_TITLE * min(seen[one.title], 4), key, one))
        seen[one.title] += bool(one.title)
    return [one for _, _, one in sorted(spread, key=lambda entry: entry[:2])]


def _relevance(candidate: Candidate, term: Term) -> float:
    """From 0 to about 8: in the title, as a whole word, often, and early."""
    best = 0.0
    for form in term.forms:
        count = count_words(candidate.text, form)
        total = 3.0 * count / (count + 1) + 1.0 * (0 <= candidate.text.find(form) < _OPENING)
        if count_words(candidate.title, form):
            total += 2.0 + 2.0 * len(form) / len(candidate.title)
        best = max(best, total)
    return best


def _is_opening(candidate: Candidate) -> bool:
    """Whether it starts by naming its article's subject, perhaps with more names in between."""
    words = _QUALIFIER.sub("", candidate.title).partition(", ")[0].split()
    start = candidate.text[:_OPENING]
    return bool(words) and words[-1] in start and words[0] in start[: len(words[0]) + 8]
