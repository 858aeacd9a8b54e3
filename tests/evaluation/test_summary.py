import pytest

from grepseek.corpus.wiki18 import WIKI18
from grepseek.evaluation.summary import Scores, Tally, spread
from grepseek.runs.benchmarks import BENCHMARKS


def tally(count):
    result = Tally([{"question": "?", "finish_reason": "parse_error", "em": False, "f1": 0.5}])
    result.em, result.f1 = result.em * count, result.f1 * count
    return result


def scores(size=WIKI18.corpus.size, split=None, rows=None):
    sets = {name: {"split": split or benchmark.split} for name, benchmark in BENCHMARKS.items()}
    tallies = {name: tally(rows or benchmark.rows) for name, benchmark in BENCHMARKS.items()}
    return Scores.of(tallies, {"corpus": {"bytes": size}, "sets": sets})


def test_the_papers_figures_stand_beside_a_run_of_its_sets_on_its_corpus():
    lines = [line.split() for line in scores().table().splitlines()]
    assert lines[1] == [
        "nq",
        "3,610",
        "0.0000",
        "(0.000-0.000)",
        "0.5000",
        "(0.500-0.500)",
        "0.0%",
        "0.4047",
        "0.5223",
    ]
    assert (lines[8][:2], lines[8][-2:]) == (["micro", "51,713"], ["0.4948", "0.5691"])
    assert lines[-1] == ["stop", "reasons:", "malformed_turn", "7"]


def test_a_sample_has_the_papers_figures_for_each_set_but_not_pooled():
    sampled = scores(rows=100)
    assert all(line.paper for line in sampled.sets)
    assert sampled.micro.paper is None


@pytest.mark.parametrize("other", [{"size": 33_000_000}, {"split": "train"}])
def test_another_corpus_or_split_has_none(other):
    assert "paper" not in scores(**other).table()


def test_percentiles_are_by_rank():
    expected = {"sum": 45, "mean": 4.5, "median": 5, "p90": 9, "p99": 9, "min": 0, "max": 9}
    assert spread([9, 8, 7, 6, 5, 4, 3, 2, 1, 0]) == expected


def test_an_answer_with_a_flaw_in_its_format_is_scored_but_not_valid():
    turns = ["<think>a</think><answer>b</answer>", "<answer>b</answer>", "<think>a</think>"]
    rows = [
        {
            "question": "?",
            "finish_reason": "answer",
            "f1": 1,
            "messages": [{"role": "assistant", "content": t}],
        }
        for t in turns
    ]
    assert "valid format: 1 of 3" in Scores.of({"set": Tally(rows)}, {}).table()
