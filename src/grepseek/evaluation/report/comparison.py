"""Two runs, compared on the questions that both scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from grepseek.evaluation.summary import Score

# Five changes that all go one way are still chance one time in sixteen, whatever a bootstrap says.
_FEWEST_CHANGES = 6


class Outcome(NamedTuple):
    """What the page's list shows of one run's row. The page reads it by position."""

    position: int
    prediction: str | None
    em: bool | None
    f1: float | None
    stop_reason: str
    commands: list[str]
    seconds: float


class ComparedQuestion(NamedTuple):
    """One question, with its outcome in each run that asked it."""

    set_name: str
    id: str
    question: str
    gold: list[str]
    outcomes: list[Outcome | None]


@dataclass(frozen=True, slots=True)
class Difference:
    name: str
    n: int
    first_f1: float
    second_f1: float
    f1: Score
    """The second run less the first, with an interval from resampling the pairs."""
    em: Score
    gained: int
    lost: int
    changed: int
    """Questions whose F1 differs."""

    @property
    def direction(self) -> int:
        """1 if the second run's F1 is clearly higher, -1 if it is clearly lower, or else 0."""
        low, high = self.f1.interval
        return (low > 0) - (high < 0) if self.changed >= _FEWEST_CHANGES else 0


def differences(entries: Sequence[ComparedQuestion]) -> list[Difference]:
    """One for each set, then one for all if there are several."""
    groups: dict[str, list[tuple[float, float, int]]] = {}
    for entry in entries:
        match entry.outcomes:
            case [Outcome(em=first_em, f1=float(first)), Outcome(em=second_em, f1=float(second))]:
                pair = (first, second, bool(second_em) - bool(first_em))
                groups.setdefault(entry.set_name, []).append(pair)
    named = list(groups.items())
    if len(groups) > 1:
        named.append(("micro", [pair for pairs in groups.values() for pair in pairs]))
    return [_difference(name, pairs) for name, pairs in named]


def _difference(name: str, pairs: list[tuple[float, float, int]]) -> Difference:
    first, second, flips = zip(*pairs, strict=True)
    changes = [after - before for before, after, _ in pairs]
    return Difference(
        name,
        len(pairs),
        fmean(first),
        fmean(second),
        Score.of(changes),
        Score.of(flips),
        flips.count(1),
        flips.count(-1),
        len(changes) - changes.count(0),
    )
