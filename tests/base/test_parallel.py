from itertools import count
from threading import Barrier, Event

import pytest

from grepseek.base.parallel import map_unordered


def test_the_calls_really_overlap():
    together = Barrier(200, timeout=600)

    def double(number):
        together.wait()
        return 2 * number

    assert sorted(map_unordered(double, range(400), 200)) == list(range(0, 800, 2))


def test_items_are_read_only_as_outcomes_are_taken():
    items = count()
    outcomes = map_unordered(str, items, 3)
    for _ in range(5):
        next(outcomes)
    assert next(items) == 3 + 4


def test_an_error_is_raised_without_waiting_for_the_slow_call():
    release = Event()
    with pytest.raises(ZeroDivisionError):
        list(map_unordered(lambda call: call(), [release.wait, lambda: 1 / 0], 2))
    release.set()
