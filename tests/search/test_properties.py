"""Generated corpora and pipelines, with units and blocks so small that every line meets a seam."""

import os
import random
import shlex
from collections import Counter

import pytest

from tests.oracle import Engines
from tests.seams import TINY_GEOMETRY, scan_unit, sketch_geometry

SEEDS = range(int(os.environ.get("GREPSEEK_TEST_SEEDS", 12)))
WORDS = [
    *"Paris paris PARIS Parisian Seine seine river River kiss Kiss sky a I of the 1999 2024 42 x_y".split(),
    *"Éric éric ÉRIC Σίσυφος ΣΊΣΥΦΟΣ straße STRAẞE İzmir ızmir Москва москва 東京都 \u212aiss ſky".split(),
    *r'a.b a+b (x) [y] a|b $5 ^up back\slash \u00e9 "quoted" co-op -dash {1,2} * ?'.split(),
]
RG_PIECES = [
    *r". .* .+ \w+ \W \d{2,4} \s \b \B ^ $ [a-p] [^a-p] [Pp] (?i) (?-u:\xC3) (?-u:.) \p{Greek}".split(),
    *r"x? (|a) .{0,9} (Paris|Seine) (river)? (?:ki|s)+ \A \z \n ( [ \< \b{end}".split(),
]
GREP_PIECES = [
    *r". .* * \+ + \? ? \| | \( \) ( ) \{1,2\} {1,2} {,2} { ^ $ \w \W \s \b \B \< \> \1 \. \d".split(),
    *r"[a-p] [^a-p] [A-z] []a] [a-] [\w] [[:upper:]] [^[:alpha:]] [[:digit:]]* [:alpha:] [é] [".split(),
    *r"\(a\|ab\) (Par|Paris) (s|sk)(y|ky)? .\{0,9\}".split(),
]
OTHER_STAGES = [
    *(
        "head",
        "head -n 0",
        "head -1",
        "head -n 3",
        "head --lines=40",
        "head -n -1",
        "head -c 30",
        "wc -l",
        "wc -l",
    ),
    *(
        "sort",
        "uniq -c",
        "tail -n 2",
        "cut -c 2-9",
        "tr a-z A-Z",
        "sed -n '2,5p'",
        "awk '{print $2}'",
        "cat -n",
    ),
]


def make_corpus(rng):
    words = rng.sample(WORDS, rng.randint(8, len(WORDS)))
    ending = rng.choice([b"\n", b"\n", b"\r\n"])
    lines = []
    for _ in range(rng.choice([3, 60, 400])):
        length = rng.choice([0, 1, 2, 3, 5, 8, 40])
        line = rng.choice([" ", " ", "", ", "]).join(rng.choices(words, k=length)).encode()
        if rng.random() < 0.03:
            cut = rng.randint(0, len(line))
            line = line[:cut] + rng.choice([b"\xe9", b"\xc3", b"\xa9"]) + line[cut:]
        lines.append(line + ending)
    return b"".join(lines).removesuffix(rng.choice([b"", b"\n"])), words


def make_pattern(rng, words, pieces):
    parts = []
    for _ in range(rng.choice([1, 1, 1, 2, 3, 4])):
        word = rng.choice(words)
        if pieces and rng.random() < 0.45:
            parts.append(rng.choice(pieces))
        else:
            parts.append(rng.choice([word, word, word.swapcase(), word[1:], word[:4], word + " "]))
    return "".join(parts)


def make_filter(rng, words):
    program = rng.choice(["rg", "rg", "grep"])
    syntax = rng.choice(["-F", "-F", "", "-E" * (program == "grep")])
    chances = {"-i": 0.35, "-w": 0.15, "-v": 0.1, "-c": 0.08, "-n": 0.15, "-o": 0.15, "-x": 0.04}
    chances |= {f"-m{rng.choice([0, 1, 2, 30])}": 0.15, "-S" if program == "rg" else "-h": 0.05}
    options = [syntax, *(option for option, chance in chances.items() if rng.random() < chance)]
    pieces = [] if syntax == "-F" else RG_PIECES if program == "rg" else GREP_PIECES
    options += [
        f"-e {shlex.quote(make_pattern(rng, words, pieces))}" for _ in range(rng.choice([1, 1, 1, 2, 3]))
    ]
    rng.shuffle(options)
    return " ".join([program, *options])


def make_command(rng, words):
    first = rng.choice([make_filter(rng, words)] * 8 + ["cat", "head -n 50"])
    stages = [f"{first} corpus.jsonl"]
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        stages.append(make_filter(rng, words) if rng.random() < 0.5 else rng.choice(OTHER_STAGES))
    return " | ".join(stages)


def complains(engines, command):
    return bool(engines.scanning.run(command).stderr)


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_pipelines_equal_the_oracle(tmp_path, seed):
    rng = random.Random(seed)
    content, words = make_corpus(rng)
    with sketch_geometry(TINY_GEOMETRY), scan_unit(rng.choice([1, 7, 64, 1000])):
        paths = check_generated_pipelines(Engines(tmp_path, content), rng, words)
    assert paths["kernel"] >= 10 and paths["sketch"] >= 3


def check_generated_pipelines(engines, rng, words):
    """Returns how many took each path."""
    paths = Counter()
    for _ in range(60):
        command = make_command(rng, words)
        # When two stages both complain, even the oracle's order varies from run to run.
        if (
            complains(engines, command)
            and sum(complains(engines, stage) for stage in command.split(" | ")) > 1
        ):
            continue
        result = engines.check(command)
        paths.update([result.route, "sketch"] if "with the sketch" in result.explanation else [result.route])
    return paths
