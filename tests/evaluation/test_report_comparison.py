import pytest

from grepseek.evaluation.report.comparison import ComparedQuestion, Outcome, differences


def entry(set_name, *scores):
    outcomes = [None if f1 is None else Outcome(0, "", f1 == 1, float(f1), "answer", [], 0) for f1 in scores]
    return ComparedQuestion(set_name, "", "", [], outcomes)


@pytest.mark.parametrize(("gained", "lost", "direction"), [(10, 0, 1), (0, 10, -1), (10, 9, 0), (5, 0, 0)])
def test_a_difference_is_called_only_when_it_is_clear(gained, lost, direction):
    entries = [entry("a", 0, 1)] * gained + [entry("a", 1, 0)] * lost + [entry("a", 1, 1)] * 10
    [difference] = differences(entries)
    assert (difference.gained, difference.lost, difference.direction) == (gained, lost, direction)


def test_only_pairs_count_and_sets_are_pooled():
    entries = [entry("a", 0, 0.5), entry("a", 1, None), entry("b", 0.5, 1), entry("b", 1, 1)]
    found = [(each.name, each.n, each.f1.mean, each.em.mean) for each in differences(entries)]
    assert found == [("a", 1, 0.5, 0), ("b", 2, 0.25, 0.5), ("micro", 3, 1 / 3, 1 / 3)]
