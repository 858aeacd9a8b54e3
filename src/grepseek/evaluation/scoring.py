"""Exact match and token F1, as the paper scores them, and bootstrap intervals."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
_RESAMPLES = 2000


def answer_tokens(text: str) -> list[str]:
    """The words that count: lower case, with no ASCII punctuation and no articles. Accents stay."""
    return _ARTICLE.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def exact_match(prediction: str | None, golden_answers: Iterable[str]) -> bool:
    """Whether the prediction has the same words, in order, as any gold answer."""
    if not prediction:
        return False
    words = answer_tokens(prediction)
    return words in _gold_tokens(golden_answers)


def token_f1(prediction: str | None, golden_answers: Iterable[str]) -> float:
    """F1 over multisets of words, against the gold answer that fits best. No answer scores 0."""
    if not prediction:
        return 0.0
    predicted = Counter(answer_tokens(prediction))
    return max((_f1(predicted, Counter(gold)) for gold in _gold_tokens(golden_answers)), default=0.0)


def _gold_tokens(golden_answers: Iterable[str]) -> list[list[str]]:
    # A lone string is one answer, not a list of letters.
    answers = [golden_answers] if isinstance(golden_answers, str) else golden_answers
    return [answer_tokens(answer) for answer in answers if answer]


def _f1(predicted: Counter[str], gold: Counter[str]) -> float:
    size = predicted.total() + gold.total()
    # Two answers with no words left, such as the band "The The", are equal.
    return 2 * (predicted & gold).total() / size if size else 1.0


def bootstrap_interval(*groups: Sequence[float]) -> tuple[float, float]:
    """A 95% percentile interval for the mean of one group, or for the average of several groups' means.

    The same scores give the same interval, in any order. No group may be empty.
    """
    random = np.random.default_rng(0)
    means = np.zeros(_RESAMPLES)
    for group in groups:
        # Scores take few distinct values, so drawing a count for each is much faster than drawing rows.
        values, counts = np.unique(np.asarray(group, dtype=float), return_counts=True)
        drawn = random.multinomial(len(group), counts / len(group), size=_RESAMPLES)
        means += drawn @ values / len(group)
    low, high = np.percentile(means / len(groups), [2.5, 97.5])
    return float(low), float(high)
