import random

import numpy as np
import pytest

from grepseek.evaluation.scoring import bootstrap_interval, exact_match, token_f1


@pytest.mark.parametrize(
    ("prediction", "gold", "em", "f1"),
    [
        ("The  Eiffel Tower.", ["eiffel tower"], True, 1),
        ("Tower Eiffel", ["Eiffel Tower"], False, 1),
        ("Paris", ["London", "Paris, France", "Paris Texas USA"], False, 2 / 3),
        ("new new york", ["new york"], False, 0.8),
        ("U.S.A.", ["usa"], True, 1),
        ("Jean-Paul", ["Jean Paul"], False, 0),
        ("1914–1918", ["1914-1918"], False, 0),
        ("Zurich", ["Zürich"], False, 0),
        ("yes it is", ["yes"], False, 0.5),
        ("theatre", ["atre"], False, 0),
        ("The The", ["the the"], True, 1),
        ("the", ["Paris"], False, 0),
        ("the", [""], False, 0),
        ("", ["The The"], False, 0),
        (None, ["Paris"], False, 0),
        ("Paris", [], False, 0),
        ("Paris", "Paris", True, 1),
    ],
)
def test_scores(prediction, gold, em, f1):
    assert exact_match(prediction, gold) is em
    assert token_f1(prediction, gold) == pytest.approx(f1)


def test_interval_agrees_with_the_normal_approximation():
    scores = random.Random(1).choices([0, 0.4, 2 / 3, 1], k=2000)
    margin = 1.96 * np.std(scores) / len(scores) ** 0.5
    mean = np.mean(scores)
    assert bootstrap_interval(scores) == pytest.approx((mean - margin, mean + margin), abs=margin / 10)
    assert bootstrap_interval(scores) == bootstrap_interval(sorted(scores))


def test_groups_weigh_the_same_whatever_their_size():
    assert bootstrap_interval([1.0] * 1000, [0.0]) == (0.5, 0.5)
