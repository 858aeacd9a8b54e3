"""Whether a claim's figure is one that a passage gives, in whatever form."""

import re
from math import isclose

from grepseek.agent.evidence.grounds import Grounds
from grepseek.text import Amount, Date, Day, Figure, Quantity, Time

_TABLE_SCALE = re.compile(
    r"(?i)(?<![\d.] )\b(?:(thousands|000s)|(millions)|(billions))\b|[$€£](?:(k)|(m)|(bn))\b"
)
_SCALES = (1e3, 1e6, 1e9)
_MOST_ROUNDING = 0.05
_MOST_ROUNDING_IF_SAID = 0.15
"""Where the claim says "about" or "over"."""


def is_given(claimed: Figure, grounds: Grounds) -> bool:
    return any(is_same(claimed, given, grounds) for given in grounds.figures)


def is_same(claimed: Figure, given: Figure, grounds: Grounds) -> bool:
    if isinstance(claimed, Date):
        days = given.readings if isinstance(given, Date) else ()
        return any(_is_that_day(one, other, grounds) for one in claimed.readings for other in days)
    if isinstance(claimed, Time):
        if isinstance(given, Amount):
            # As the 9 of "9 to 5 pm" is, or 9.30.
            minutes = 60 * int(given.value) + round(given.value % 1 * 100)
            return not given.unit and any(each % 720 == minutes % 720 for each in claimed.readings)
        return isinstance(given, Time) and not set(claimed.readings).isdisjoint(given.readings)
    if claimed.noun == "century" and not isinstance(given, Time) and _is_of_the_calendar(given):
        year = given.readings[0].year if isinstance(given, Date) else given.value
        return year // 100 + 1 == claimed.value
    if isinstance(given, Date):
        is_a_day = not claimed.unit and any(claimed.value == day.day for day in given.readings)
        return is_a_day or (
            claimed.is_year and any(_is_that_year(claimed, day.year) for day in given.readings)
        )
    if isinstance(given, Time):
        return is_same(given, claimed, grounds)
    if claimed.is_year and given.is_year:
        return _is_that_year(claimed, given.value)
    # The "third" of "third quarter" is not 3%.
    if claimed.unit and given.is_loose and len(given.readings) == 1 and not given.unit:
        return False
    if claimed.per and given.per and claimed.per != given.per:
        return False
    return claimed.value in given.parts or any(
        _is_that_quantity(one, other, claimed.bound if given.bound in ("", "about") else "", grounds)
        for one in claimed.readings
        for other in given.readings
    )


def is_of_a_kind(one: Figure, other: Figure) -> bool:
    """Whether the one could be mistaken for the other."""
    if not (isinstance(one, Amount) and isinstance(other, Amount)):
        return all(map(_is_of_the_calendar, (one, other))) or type(one) is type(other)
    return not other.is_loose and one.is_year == other.is_year and measure_of(one) == measure_of(other)


def measure_of(amount: Amount) -> str:
    return amount.unit.measures if amount.unit else ""


def is_rounded(claimed: Quantity, exact: float, bound: str) -> bool:
    """Whether it is `exact`, or a fair rounding of that."""
    error = abs(claimed.value - exact)
    if not bound:
        return error <= min(claimed.step * 0.5001, _MOST_ROUNDING * exact)
    step = claimed.step
    while claimed.value and round(claimed.value / step) % 10 == 0:
        step *= 10
    is_on_that_side = bound == "about" or (exact >= claimed.value) == (bound == "over") or not error
    return is_on_that_side and error <= min(step, _MOST_ROUNDING_IF_SAID * exact)


def table_scales(grounds: Grounds) -> set[float]:
    """Those that a heading such as "in millions" gives to the figures under it."""
    return {_SCALES[((found.lastindex or 1) - 1) % 3] for found in _TABLE_SCALE.finditer(grounds.text)}


def _is_of_the_calendar(figure: Figure) -> bool:
    return isinstance(figure, Date) or (isinstance(figure, Amount) and figure.is_year)


def _is_that_year(claimed: Amount, year: float) -> bool:
    is_a_decade = claimed.end - claimed.start > 4 and claimed.value % 10 == 0
    return claimed.value == (year // 10 * 10 if is_a_decade else year)


def _is_that_day(claimed: Day, given: Day, grounds: Grounds) -> bool:
    if claimed.month != given.month or claimed.day not in (0, given.day):
        return False
    if claimed.year in (0, given.year):
        return True
    # A passage often gives the year once, for all of its dates.
    years = {
        year
        for each in (*grounds.figures, *grounds.asked_figures)
        if not isinstance(each, Time)
        for year in ([day.year for day in each.readings] if isinstance(each, Date) else [each.value])
        if 1000 <= year <= 2200
    }
    return not given.year and (not years or claimed.year in years)


def _is_that_quantity(claimed: Quantity, given: Quantity, bound: str, grounds: Grounds) -> bool:
    value = given.value
    if claimed.unit and given.unit and claimed.unit != given.unit:
        if claimed.unit.measures != given.unit.measures:
            return False
        value *= given.unit.size / claimed.unit.size
        # A month is commonly called 30 days.
        return is_rounded(claimed, value, bound) or isclose(claimed.value, value, rel_tol=0.02)
    if isclose(claimed.value, value) or (
        (bound or claimed.step > given.step) and is_rounded(claimed, value, bound)
    ):
        return bool(given.unit) or not _is_in_another_currency(claimed, grounds)
    if given.scale > 1 or claimed.value < 100 * value:
        return False
    # A table says once that its figures are in millions, and that may be in another passage.
    fitting = [scale for scale in _SCALES if is_rounded(claimed, value * scale, bound)]
    if not fitting:
        return False
    said = table_scales(grounds)
    return fitting[0] in said if said else claimed.scale > 1 and "|" in grounds.text


def _is_in_another_currency(claimed: Quantity, grounds: Grounds) -> bool:
    if not (claimed.unit and claimed.unit.is_money):
        return False
    return bool(grounds.currencies) and claimed.unit.measures not in grounds.currencies
