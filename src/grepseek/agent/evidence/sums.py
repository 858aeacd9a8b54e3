"""Whether a claim's figure was worked out from those that a passage gives.

Enough sums of enough numbers come to anything, so only those that make sense for the units are tried, and a
small result counts only if the claim or the question speaks of working something out.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, permutations, product
from math import isclose

from grepseek.agent.evidence.grounds import Grounds
from grepseek.agent.evidence.same_figures import is_rounded, measure_of
from grepseek.text import DAY, MONTH, PERCENT, UNITS, YEAR, Amount, Date, Day, Figure, Time, Unit

_WORKING = re.compile(
    r"[=+×]|\b(?:total\w*|sum|(?:al)?together|combined|in all|overall|both|plus|minus|times|differen\w+|more"
    r"|less|fewer|\w+er than|(?:in|de)creas\w+|rose|rise|fell|gr[eo]w\w*|drop\w*|up|down|remain\w*|left"
    r"|sav\w+|each|average|share|percentage|aged?|old|older|younger|apart|between|later|earlier"
    r"|after|before|last(?:s|ed)|how long|latest|deadline|cheaper|extra|including|insgesamt|zusammen)\b",
    re.I,
)
_MOST_OPERANDS = 24
_FEW_OPERANDS = 8
_SMALL = 100
_WEEK = UNITS["week"][0]
_TIMES_A_YEAR = {DAY: 365, _WEEK: 52, MONTH: 12, YEAR: 1}


def is_worked_out(claimed: Figure, claim: str, beside: Sequence[Figure], grounds: Grounds) -> bool:
    """`beside` are the answer's other figures that are sound, or that merely count."""
    is_said = _WORKING.search(f"{claim} {grounds.question}") is not None
    named = [*beside, *grounds.asked_figures][-_MOST_OPERANDS:]
    figures = [*named, *grounds.figures[:_MOST_OPERANDS]]
    if isinstance(claimed, Date):
        return is_said and _is_a_span_away(claimed, figures)
    if isinstance(claimed, Time):
        spans = [each.value * each.unit.size * 1440 for each in _amounts(figures, "time") if each.unit]
        starts = [minutes for each in figures if isinstance(each, Time) for minutes in each.readings]
        gaps = {abs(end - start) for end in claimed.readings for start in starts}
        return is_said and any(round(span) in gaps for span in spans)
    is_large = claimed.value >= _SMALL or claimed.value % 1 != 0
    results = list(_scaled(claimed, figures, named, is_said))
    if is_said or (is_large and claimed.unit):
        results += _added(claimed, figures, is_said)
    if is_said:
        results += _ratios(claimed, figures)
        if any(abs(span - claimed.value) <= slack for span, slack in _spans(claimed, figures)):
            return True
    quantity = claimed.readings[0]
    may_be_rounded = claimed.bound or quantity.step != 1 or claimed.unit == PERCENT
    return any(
        is_rounded(quantity, result, claimed.bound) if may_be_rounded else isclose(claimed.value, result)
        for result in results
    )


def _amounts(figures: Sequence[Figure], *measures: str) -> list[Amount]:
    amounts = (each for each in figures if isinstance(each, Amount) and not each.is_year)
    return [each for each in amounts if measure_of(each) in measures]


def _values(claimed: Amount, figures: Sequence[Figure]) -> list[float]:
    """Those that could be added to it, in its unit. A table's cells have no unit of their own."""
    size = claimed.unit.size if claimed.unit else 1
    amounts = _amounts(figures, measure_of(claimed)) or _amounts(figures, "")
    values = [
        each.value * (each.unit.size / size if each.unit else 1) for each in amounts if not each.is_loose
    ]
    scale = claimed.readings[0].scale
    return (
        [value * scale for value in values]
        if all(each.readings[0].scale == 1 for each in amounts) and scale > max(values, default=0)
        else values
    )


def _added(claimed: Amount, figures: Sequence[Figure], is_said: bool) -> Iterator[float]:
    values = _values(claimed, figures)
    for one, other in combinations(values, 2):
        # A figure that the answer repeats is not there twice.
        if one != other:
            yield from (one + other, abs(one - other)) if is_said else (one + other,)
    for start in range(len(values)):
        yield from list(accumulate(values[start:]))[1:] if is_said or not start else ()
    if is_said and len(distinct := set(values)) <= _FEW_OPERANDS:
        yield from map(sum, combinations(distinct, 3))


def _scaled(
    claimed: Amount, figures: Sequence[Figure], named: Sequence[Figure], is_said: bool
) -> Iterator[float]:
    """A price for some count or period, or with a percentage taken of it."""
    if claimed.is_year:
        return
    counts = {each.value for each in _amounts(figures if is_said else named, "", "time", "length", "mass")}
    values = set(_values(claimed, figures))
    if not claimed.unit and claimed.value < _SMALL and not is_said:
        return
    for value, count in product(values, counts - {0, 1}):
        if value != count:
            yield from (value * count, value / count)
    asked_counts = {each.value for each in _amounts(named, "", "time")} - {0, 1}
    if len(values) <= _FEW_OPERANDS:
        yield from (one * count + other for one, other in permutations(values, 2) for count in asked_counts)
    for value, share in product(values, _amounts(figures, "percent") if claimed.unit != PERCENT else ()):
        part = value * share.value / 100
        yield from (part, value + part, value - part)
    periods = (
        [claimed.per] if claimed.per else [each.unit for each in _amounts(named, "time") if each.value == 1]
    )
    for each in _amounts(figures, measure_of(claimed)):
        for period in periods:
            if period in _TIMES_A_YEAR and period and (per := each.per or MONTH) in _TIMES_A_YEAR:
                yield each.value * _TIMES_A_YEAR[per] / _TIMES_A_YEAR[period]


def _ratios(claimed: Amount, figures: Sequence[Figure]) -> Iterator[float]:
    if claimed.unit != PERCENT:
        return
    amounts = [each for each in figures if isinstance(each, Amount) and not (each.is_year or each.is_loose)]
    for one, other in permutations(amounts[: 2 * _FEW_OPERANDS], 2):
        if other.value and one.unit == other.unit != PERCENT:
            yield from (100 * one.value / other.value, 100 * abs(one.value / other.value - 1))
    yield from (100 - each.value for each in _amounts(figures, "percent"))


def _spans(claimed: Amount, figures: Sequence[Figure]) -> Iterator[tuple[float, float]]:
    """The times between two years, dates or times of day, in its unit, and how far off each may be."""
    unit = claimed.unit or YEAR
    if unit.measures != "time":
        return
    days = [each.readings[0] for each in figures if isinstance(each, Date)]
    years = [each.value for each in figures if isinstance(each, Amount) and each.is_year]
    if claimed.is_year:
        lengths = [each.value for each in _amounts(figures, "time") if each.unit == YEAR]
        starts = [*years, *(day.year for day in days)]
        yield from ((start + sign * length, 0) for start in starts for length in lengths for sign in (1, -1))
        return
    if unit == YEAR:
        pairs = combinations([*years, *(day.year for day in days if day.year)], 2)
        yield from ((abs(one - other), 0) for one, other in pairs)
    for first, last in combinations(days, 2):
        span = _days_between(first, last) / unit.size
        # An age is rounded down, and a stay may count both its first day and its last.
        yield (int(span), 0) if unit == YEAR else (span, 1 if unit == DAY else 0.2)
    times = [each.readings[0] for each in figures if isinstance(each, Time)]
    yield from ((abs(one - other) / 1440 / unit.size, 0.01) for one, other in combinations(times, 2))


def _is_a_span_away(claimed: Date, figures: Sequence[Figure]) -> bool:
    """As a deadline is that falls two months before the end of a lease."""
    spans = [(each.value * each.unit.size, each.unit) for each in _amounts(figures, "time") if each.unit]
    starts = [day for each in figures if isinstance(each, Date) for day in each.readings]
    return any(
        length >= 2 and abs(_days_between(start, end) - length) <= _slack(unit)
        for (length, unit), start, end in product(spans, starts, claimed.readings)
    )


def _slack(unit: Unit) -> float:
    return 2.5 if unit.size >= MONTH.size else 0.5


def _days_between(one: Day, other: Day) -> int:
    from datetime import date  # Few answers need it.

    year = one.year or other.year or 2001
    first, last = (date(each.year or year, each.month, 1).toordinal() + each.day for each in (one, other))
    return abs(last - first)
