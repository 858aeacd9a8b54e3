"""Puts lines in order, best first. Their text decides, and never their ids or their places in the file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal, NamedTuple

from grepseek import _native
from grepseek.search.assist.defining import NO_NAMES, Names
from grepseek.search.assist.source import Line
from grepseek.search.assist.term import Term
from grepseek.search.assist.wording import Wording
from grepseek.text import FILE_FIELD

RankedBy = Literal["words", "command", "command and question"]
"""What there is to rank by. `benchmarks/ranking/fit.py` fits weights to each, and apart for documents."""

_FILE_FIELD = FILE_FIELD.encode()
_REPEAT_COSTS = {"documents": 1.5, "passages": 0.7}
"""What each further passage of one article, file or page loses, so that a few lines cover several."""
_MOST_REPEATS = 4
POINTS_OF_FEEDBACK = 2.0
"""Among the best, a passage counts for less by a factor of e with each so many points that it is behind."""


class Scored(NamedTuple):
    score: float
    """The logarithm of the odds that it is the passage sought, but for a constant."""
    line: Line
    group: int
    """The same for the passages of one article, one file, or one page of a file."""
    is_on_a_bridge: bool
    """Its title is a subject that the question does not name, as in the later hops of a question."""


@dataclass
class Pool:
    """Candidates, and what they are ranked by."""

    lines: list[Line]
    wording: Wording
    subject: Term | None = None
    filters: Sequence[Term] = ()
    names: Names = NO_NAMES
    """The lines of source code that define these come first."""
    feedback: float = 0.0
    """What likeness to the best lines is worth, beside likeness to the question."""

    @property
    def kind(self) -> RankedBy:
        if self.subject is None:
            return "words"
        return "command and question" if self.wording.question else "command"

    @cached_property
    def sort(self) -> str:
        return "documents" if _FILE_FIELD in b"".join([line[0] for line in self.lines]) else "passages"

    def scored(self) -> list[Scored]:
        """Best first. Lines that differ only in their ids count once."""
        weights = _weights(self.sort, self.kind)
        feedback = self.feedback * weights[feature_names().index("similar")]
        ranked = self.wording.compiled.rank(*self._arguments(), weights, (feedback, POINTS_OF_FEEDBACK))
        return [Scored(score, self.lines[at], group, bridge) for score, at, group, bridge in ranked]

    def features(self) -> list[tuple[Line, list[float]]]:
        """What the weights multiply, in the order of `feature_names`."""
        described = self.wording.compiled.features(*self._arguments())
        return [(self.lines[index], values) for index, values in described]

    def _arguments(self) -> tuple[list[bytes], _native.Term | None, list[_native.Term]]:
        subject = None if self.subject is None else self.subject.compiled
        return [line[0] for line in self.lines], subject, [term.compiled for term in self.filters]


@cache
def feature_names() -> list[str]:
    return _native.feature_names()


def spread_out(ranked: Sequence[Scored], sort: str) -> list[Scored]:
    """`ranked` is best first. The scores stay as they are."""
    earlier: dict[int, int] = {}

    def cost(one: Scored) -> float:
        repeats = earlier[one.group] = earlier.get(one.group, -1) + 1
        return _REPEAT_COSTS[sort] * min(repeats, _MOST_REPEATS) - one.score

    return sorted(ranked, key=cost)


@cache
def _weights(sort: str, kind: RankedBy) -> list[float]:
    stored = json.loads(files(__package__).joinpath("weights.json").read_bytes())[sort][kind]
    return [stored.get(name, 0.0) for name in feature_names()]
