"""A file that has matches and, far into it, a NUL."""

import os
import random

import pytest

from grepseek.search.tree import execution
from grepseek.search.tree.folder import Folder
from tests.folders import write_folder
from tests.oracle import oracle, outcome

BUFFER = 64 << 10
OPTIONS = [
    *("", "-n", "-l", "-c", "-q", "-o", "--count-matches", "--heading -n", "-I", "-v -c", "-v -l", "-M 9"),
    *("-n -C2", "-A3", "-B 90", "-m1", "-m3 -n", "-c -m2", "-m2 -A1", "-v -m 5000", "-n -g '!a'"),
]


def make_file(rng):
    lines = [b"x" * rng.randrange(40) for _ in range(rng.choice([3, 2_000, 7_000, 20_000]))]
    for _ in range(rng.choice([0, 1, 4, 200])):
        lines[rng.randrange(len(lines))] = b"a needle"
    if rng.random() < 0.4:  # A long line makes ripgrep's buffer grow, for the later files too.
        length = rng.choice([BUFFER - 1, BUFFER, BUFFER - 5_000, 2 * BUFFER, 3 * BUFFER])
        lines[rng.choice([0, rng.randrange(len(lines))])] = b"y" * length
    text = rng.choice([b"", b"", b"\n", b"\xef\xbb\xbf"]) + b"\n".join(lines)
    at = rng.choice([rng.randrange(len(text) + 1), len(text), BUFFER + rng.randrange(-1, 5)])
    return text[:at] + b"\0" + text[at:] if rng.random() < 0.6 else text


@pytest.mark.parametrize("seed", range(int(os.environ.get("GREPSEEK_TEST_SEEDS", 10))))
def test_the_kernel_stops_where_ripgrep_does(tmp_path, seed):
    rng = random.Random(seed)
    write_folder(tmp_path, {name: make_file(rng) for name in ("a", "b", "sub/c", "sub/d")})
    with Folder(tmp_path) as folder:
        if seed % 2:
            folder.build_sketch()
        for options in OPTIONS:
            command = (
                f"rg --sort=path {options} needle {rng.choice(['', 'sub', '. | tail -n 3', '. | wc -l'])}"
            )
            result = folder.run(command)
            assert outcome(result) == oracle(command, tmp_path), command
            may_hand_over = "-m" in options or options in ("-v -l", "-B 90")
            assert result.route != "programs" or may_hand_over, f"{command}: {result.explanation}"


@pytest.mark.parametrize("options", ["-rn", "-rnI", "-rlI"])
def test_the_real_grep_is_given_only_the_files_that_match(tmp_path, monkeypatch, options):
    write_folder(tmp_path, {"a": "no\n", "b": "needle\n" + "x\n" * 100_000 + "\0", "c": "needle\n"})
    run_programs, given = execution.run_programs, []

    def note_and_run(calls, *arguments):
        given.extend(calls[0].operands)
        return run_programs(calls, *arguments)

    monkeypatch.setattr(execution, "run_programs", note_and_run)
    with Folder(tmp_path) as folder:
        assert outcome(folder.run(f"grep {options} needle")) == oracle(
            f"grep {options} needle a b c", tmp_path
        )
    assert given == ["needle", "b", "c"]
