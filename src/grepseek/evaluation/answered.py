"""How many questions get an answer, and how often that is right."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

RIGHT_F1 = 0.5
"""The least F1 of an answer that counts as right."""
_POINTS = 200


class Guess(NamedTuple):
    """The best guess at a question that is scored."""

    is_given: bool
    is_right: bool
    confidence: float | None


@dataclass(frozen=True, slots=True)
class Answered:
    share: float
    right: float | None
    """The share of the answers that are right. None if there are none."""

    @classmethod
    def of(cls, guesses: Sequence[Guess]) -> "Answered":
        given = [guess.is_right for guess in guesses if guess.is_given]
        return cls(len(given) / len(guesses), sum(given) / len(given) if given else None)


def at_each_threshold(guesses: Sequence[Guess]) -> list[Answered]:
    """As it would be if only the surest so many were given. Empty unless some have a confidence."""
    rated = sorted(
        ((guess.confidence, guess.is_right) for guess in guesses if guess.confidence), reverse=True
    )
    rights = list(accumulate(is_right for _, is_right in rated))
    # No threshold parts two guesses of the same confidence.
    counts = [at + 1 for at in range(len(rated)) if at + 1 == len(rated) or rated[at][0] > rated[at + 1][0]]
    drawn = counts[:: -max(1, len(counts) // _POINTS)][::-1]
    return [Answered(count / len(guesses), rights[count - 1] / count) for count in drawn]
