"""The chance that a candidate is right, from decision trees that `benchmarks/reader/fit.py` writes."""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any

from grepseek.agent.checking.signs import Signs

LEAST_CONFIDENCE = 0.67
"""That of an answer that is given. It was chosen on the questions that the trees were fitted to."""
TREES = Path(__file__).with_name("confidence.json")
"""Each tree is a logit, or else a sign's name, a limit, and the trees for up to it and beyond it."""
SHIFTS = Path(__file__).with_name("shifts.json")
"""What is added to the logit on a small and on a large folder: each is its size in bytes, and the shift."""


def confidence(signs: Signs, shift: float) -> float:
    logit = shift
    for tree in _trees():
        while isinstance(tree, list):
            name, limit, up_to, beyond = tree
            tree = up_to if signs[name] <= limit else beyond
        logit += tree
    return 1 / (1 + math.exp(-logit))


def shift_for_folder(size: int) -> float:
    """The more documents there are, the likelier it is that one only looks like the answer."""
    (small, on_small), (large, on_large) = json.loads(SHIFTS.read_bytes())
    share = math.log(min(max(size, small), large) / small) / math.log(large / small)
    return float(on_small + share * (on_large - on_small))


@cache
def _trees() -> list[Any]:
    return list(json.loads(TREES.read_bytes()))
