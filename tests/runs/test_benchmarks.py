import pytest

from grepseek import GrepSeekError
from grepseek.runs.benchmarks import (
    BENCHMARKS,
    PAPER_MICRO_EM,
    PAPER_MICRO_F1,
    REPOSITORY,
    benchmark_names,
    load_benchmark,
)
from grepseek.runs.questions import Question


def test_the_papers_figures_pool_to_its_micro_average():
    sets = BENCHMARKS.values()
    assert sum(each.rows for each in sets) == 51_713
    assert sum(each.rows * each.paper_em for each in sets) / 51_713 == pytest.approx(PAPER_MICRO_EM, abs=1e-4)
    assert sum(each.rows * each.paper_f1 for each in sets) / 51_713 == pytest.approx(PAPER_MICRO_F1, abs=1e-4)


def test_names():
    assert len(benchmark_names("ALL")) == 7
    assert benchmark_names("NQ, musique,nq") == ["nq", "musique"]
    for bad in ("nq,squad", ","):
        with pytest.raises(GrepSeekError, match="is not a benchmark"):
            benchmark_names(bad)


def test_a_benchmark_is_fetched_once(hub):
    row = b'{"id": "dev_0", "question": "Who?", "golden_answers": ["Ada"], "metadata": {"level": "hard"}}\n'
    hub.add(REPOSITORY, "hotpotqa/dev.jsonl", row)
    expected = [Question("hotpotqa_dev_0", "Who?", ("Ada",), {"level": "hard"})]
    assert load_benchmark("hotpotqa") == expected
    hub.requests.clear()
    assert load_benchmark("hotpotqa") == expected
    assert hub.requests == []


def test_a_missing_split_says_what_to_do(hub):
    with pytest.raises(
        GrepSeekError, match=r"cannot fetch bamboogle/train\.jsonl .*404.* pass it as `questions`$"
    ):
        load_benchmark("bamboogle", "train")
