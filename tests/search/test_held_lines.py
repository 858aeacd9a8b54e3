"""`sort`, `uniq` and `tail` in the kernel, against the real programs."""

import random

import pytest

from tests.oracle import Engines
from tests.seams import sketch_geometry

SMALL_LANES = (8, 512, 2)


@pytest.mark.parametrize(
    "stages", ["sort -n", "sort -rn", "sort -ru", "sort | uniq -c | sort -rn | head", "uniq -c"]
)
def test_numbers_of_any_shape_are_ordered_alike(tmp_path, stages):
    rng = random.Random(0)
    pieces = [*"0019--..+, \tex", "9" * 30, "é"]
    lines = ("".join(rng.choices(pieces, k=rng.randint(0, 5))) for _ in range(3000))
    engines = Engines(tmp_path, "\n".join(lines).encode())
    assert engines.check(f"rg -v zebra corpus.jsonl | {stages}").route == "kernel"


@pytest.mark.parametrize("word", ["line", "sevens", "early", "absent"])
@pytest.mark.parametrize("count", [1, 3, 900])
def test_tail_has_the_last_matches_wherever_they_are(tmp_path, word, count):
    lines = (f"line {at} {'sevens' * (at % 700 == 0)} {'early' * (at < 9)}" for at in range(20_000))
    with sketch_geometry(SMALL_LANES):
        engines = Engines(tmp_path, "\n".join(lines).encode())
    for first in ("rg", "rg -n", "rg -m 5"):
        assert engines.check(f"{first} {word} corpus.jsonl | rg -v 19999 | tail -n {count}").route == "kernel"


def test_too_many_lines_to_hold_go_to_the_real_sort(tmp_path):
    engines = Engines(tmp_path, b"".join(b"%d %b\n" % (at, b"x" * 100_000) for at in range(700)))
    assert engines.check("rg x corpus.jsonl | sort -r | cut -c1-5 | head -n 2").route == "kernel+programs"


def test_a_number_with_a_byte_that_sort_skips_is_left_to_it(tmp_path):
    Engines(tmp_path, b"9\n1\x80000\n").check("rg -a '' corpus.jsonl | sort -n")
