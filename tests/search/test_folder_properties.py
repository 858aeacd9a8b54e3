"""Generated folders that change between commands, with seams in every file."""

import os
import random
from collections import Counter

import pytest

from grepseek.search.tree.folder import Folder
from tests.generated_trees import GeneratedTree, in_path_order
from tests.oracle import oracle, outcome
from tests.seams import TINY_GEOMETRY, files_in_a_unit, sketch_geometry

SEEDS = range(int(os.environ.get("GREPSEEK_TEST_SEEDS", 10)))


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_commands_equal_the_oracle_as_the_folder_changes(tmp_path, seed):
    rng = random.Random(seed)
    tree, paths = GeneratedTree(tmp_path / "tree", rng), Counter()
    with (
        sketch_geometry(TINY_GEOMETRY),
        files_in_a_unit(rng.choice([1, 3, 64])),
        Folder(tree.root) as watched,
    ):
        watched.build_sketch()
        for _ in range(12):
            files, copy = tree.files(), tree.copy_of_what_is_searched(tmp_path / "copy")
            assert os.fsdecode(watched.run("rg --files").stdout).splitlines() == files
            counts = oracle("rg --sort=path --hidden --no-ignore -c e", copy)
            assert outcome(watched.run("rg -c e")) == counts
            for _ in range(5):
                paths.update(check(tree.command(), watched, copy))
            for _ in range(rng.choice([1, 1, 4])):
                tree.change()
            if rng.random() < 0.15:
                watched.build_sketch()
    assert paths["kernel"] >= 15 and paths["sketch"] >= 3


def check(command, watched, copy):
    """Returns the paths that it took."""
    if not (ordered := in_path_order(command, copy)):
        return []
    result, expected = watched.run(command), oracle(ordered, copy)
    results = {"watched": result}
    for sketch in (True, False):
        with Folder(watched.path, sketch=sketch) as opened_anew:
            results[f"{sketch=}"] = opened_anew.run(command)
    for way, one in results.items():
        is_a_race = (
            "|" in command and one.route != "kernel" and (expected[1] or one.stderr or b"\0" in one.stdout)
        )
        assert is_a_race or outcome(one) == expected, f"{command} ({way}: {one.explanation})"
    return [result.route, *["sketch"] * ("with the sketch" in result.explanation)]
