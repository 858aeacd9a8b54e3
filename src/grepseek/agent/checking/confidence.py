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


def confidence(signs: Signs) -> float:
    logit = 0.0
    for tree in _trees():
        while isinstance(tree, list):
            name, limit, up_to, beyond = tree
            tree = up_to if signs[name] <= limit else beyond
        logit += tree
    return 1 / (1 + math.exp(-logit))


@cache
def _trees() -> list[Any]:
    return list(json.loads(TREES.read_bytes()))
