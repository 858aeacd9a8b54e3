"""The histogram of time taken by each question."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_BINS = 36


@dataclass(frozen=True, slots=True)
class Histogram:
    """On a log scale, since latency has a long tail. Runs share the bins, so they can be compared."""

    edges: list[float]
    counts: list[list[int]]
    """For each run, the number of questions in each bin."""
    heights: list[list[float]]
    """From 0 to 1, by share of the run's questions."""
    ticks: list[tuple[float, float]]
    """Round numbers of seconds, each with its place from 0 to 1."""

    @classmethod
    def of(cls, runs: Sequence[Sequence[float]]) -> "Histogram | None":
        timed = [[seconds for seconds in run if 0 < seconds < math.inf] for run in runs]
        if not any(timed):
            return None
        low = min(min(run) for run in timed if run) / 1.5
        high = max(max(run) for run in timed if run) * 1.5
        edges = np.geomspace(low, high, _BINS + 1)
        counts = np.array([np.histogram(run, edges)[0] for run in timed])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        decades = math.log10(high / low)
        ticks = [
            (seconds, math.log10(seconds / low) / decades)
            for power in range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
            for step in ((1, 2, 5) if decades < 2.5 else (1,))
            if low <= (seconds := step * 10.0**power) <= high
        ]
        return cls(edges.tolist(), counts.tolist(), (shares / shares.max()).tolist(), ticks)


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 999 else f"{seconds:,.0f} s"
