"""Generated corpora and pipelines, with units and blocks so small that every line meets a seam."""

import os
import random
from collections import Counter
from contextlib import nullcontext

import pytest

from tests.generated import make_command, make_corpus
from tests.oracle import Engines, has_one_outcome
from tests.seams import TINY_GEOMETRY, scan_unit, sketch_geometry, word_index

SEEDS = range(int(os.environ.get("GREPSEEK_TEST_SEEDS", 12)))


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_pipelines_equal_the_oracle(tmp_path, seed):
    rng = random.Random(seed)
    content, words = make_corpus(rng)
    with (
        sketch_geometry(TINY_GEOMETRY),
        word_index() if seed % 2 else nullcontext(),
        scan_unit(rng.choice([1, 7, 64, 1000])),
    ):
        paths = check_generated_pipelines(Engines(tmp_path, content), rng, words)
    assert paths["kernel"] >= 10 and paths["sketch"] >= 3


def check_generated_pipelines(engines, rng, words):
    """Returns how many took each path."""
    paths = Counter()
    for _ in range(60):
        command = make_command(rng, words)
        if not has_one_outcome(command, engines.scanning):
            continue
        result = engines.check(command)
        paths.update([result.route, "sketch"] if "with the sketch" in result.explanation else [result.route])
    return paths
