"""Whether a claim's figure was worked out from those that a passage gives.

Enough sums of enough numbers come to anything, so only those that make sense for the units are tried, and a
small result counts only if the claim or the question speaks of working something out.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, combinations, permutations, product
from math import isclose

from grepseek.agent.evidence.clauses import content_words
from grepseek.agent.evidence.grounds import Grounds
from grepseek.agent.evidence.same_figures import is_rounded, measure_of, table_scales
from grepseek.text import DAY, MONTH, PERCENT, UNITS, YEAR, Amount, Date, Day, Figure, Time, Unit

_CHANGE = re.compile(
    r"\b(?:more|less|fewer|\w+er than|(?:in|de)creas\w+|r[io]se[ns]?|f[ae]ll\w*|gr[eo]w\w*|drop\w*|up(?! to)"
    r"|down|sav\w+|cheaper|chang\w+|differen\w+|declin\w+|reduc\w+|higher|lower|discount)\b",
    re.I,
)
_WORKING = re.compile(
    rf"{_CHANGE.pattern}|[=+×]|\b(?:total\w*|sum|(?:al)?together|combined|in all|overall|both|plus|minus"
    r"|times|remain\w*|left|rest|balance|each|average|share|percentage|extra|including|insgesamt|zusammen)\b",
    re.I,
)
_TIMING = re.compile(
    r"\b(?:aged?|old|older|younger|apart|between|later|earlier|after|before|last(?:s|ed)|for|how long"
    r"|how many|latest|deadline|notice|due|by)\b",
    re.I,
)
_MOST_OPERANDS = 24
_FEW_OPERANDS = 8
_SMALL = 100
_MOST_OFF = 0.05
_WEEK = UNITS["week"][0]
_TIMES_A_YEAR = {DAY: 365, _WEEK: 52, MONTH: 12, YEAR: 1}


def is_worked_out(claimed: Figure, claim: str, beside: Sequence[Figure], grounds: Grounds) -> bool:
    """`beside` are the answer's other figures that are sound, or that merely count."""
    is_said, is_timed, is_a_change = (
        _has(cue, claim) or _has(cue, grounds.question) for cue in (_WORKING, _TIMING, _CHANGE)
    )
    is_timed |= is_said
    named = [*beside, *grounds.asked_figures][-_MOST_OPERANDS:]
    figures = [*named, *grounds.figures[:_MOST_OPERANDS]]
    if isinstance(claimed, Date):
        return is_timed and _is_a_span_away(claimed, figures)
    if isinstance(claimed, Time):
        spans = [each.value * each.unit.size * 1440 for each in _amounts(figures, "time") if each.unit]
        starts = [minutes for each in figures if isinstance(each, Time) for minutes in each.readings]
        gaps = {abs(end - start) for end in claimed.readings for start in starts}
        return is_timed and any(round(span) in gaps for span in spans)
    is_large = claimed.value >= _SMALL or claimed.value % 1 != 0
    values = _values(claimed, figures, grounds)
    results = list(_scaled(claimed, set(values), figures, named, is_said))
    if is_said:
        results += _added(values, is_said)
    elif is_large and claimed.unit:
        # A claim about something that the passage names, with no word of a sum, must show its terms.
        is_new = not any(map(str.isalpha, content_words(f"{claim} {grounds.question}") & grounds.words))
        results += _added(values if is_new else _values(claimed, named, grounds), is_said)
    if claimed.unit == PERCENT and (is_said or claimed.bound):
        results += _ratios(figures, is_a_change)
    if is_timed and any(abs(span - claimed.value) <= slack for span, slack in _spans(claimed, figures)):
        return True
    quantity = claimed.readings[0]
    may_be_rounded = claimed.bound or quantity.step != 1 or claimed.unit == PERCENT
    return any(
        is_rounded(quantity, result, claimed.bound) and isclose(claimed.value, result, rel_tol=_MOST_OFF)
        if may_be_rounded
        else isclose(claimed.value, result)
        for result in results
    )


@lru_cache(maxsize=16)
def _has(cue: re.Pattern[str], text: str) -> bool:
    return cue.search(text) is not None


def _amounts(figures: Sequence[Figure], *measures: str) -> list[Amount]:
    amounts = (each for each in figures if isinstance(each, Amount) and not each.is_year)
    return [each for each in amounts if measure_of(each) in measures]


def _values(claimed: Amount, figures: Sequence[Figure], grounds: Grounds) -> list[float]:
    """Those that could be added to it, in its unit. A table's cells have no unit or scale of their own."""
    size, scale = claimed.unit.size if claimed.unit else 1, claimed.readings[0].scale
    is_money, is_a_table = claimed.unit and claimed.unit.is_money, "|" in grounds.text
    amounts = _amounts(figures, measure_of(claimed))
    if is_a_table or not (is_money and amounts):
        amounts = _amounts(figures, measure_of(claimed), "")
    if scale > 1 and is_a_table:
        scale = max(table_scales(grounds), default=scale)
    return [
        each.value
        * (each.unit.size / size if each.unit else 1)
        * (scale if is_a_table and each.readings[0].scale == 1 else 1)
        for each in amounts
        if not each.is_loose
    ]


def _added(values: Sequence[float], is_said: bool) -> Iterator[float]:
    for one, other in combinations(values, 2):
        # A figure that the answer repeats is not there twice.
        if one != other:
            yield from (one + other, abs(one - other)) if is_said else (one + other,)
    for start in range(len(values)):
        yield from list(accumulate(values[start:]))[1:] if is_said or not start else ()
    if is_said and len(distinct := {value for value in values if value >= 10}) <= _FEW_OPERANDS:
        yield from map(sum, combinations(distinct, 3))


def _scaled(
    claimed: Amount, values: set[float], figures: Sequence[Figure], named: Sequence[Figure], is_said: bool
) -> Iterator[float]:
    """A price for some count or period, or with a percentage taken of it."""
    if claimed.is_year:
        return
    is_counted_there = is_said and measure_of(claimed) != "time"
    counts = {
        each.value for each in _amounts(figures if is_counted_there else named, "", "time", "length", "mass")
    }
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


def _ratios(figures: Sequence[Figure], is_a_change: bool) -> Iterator[float]:
    """As percentages: how far one amount is from another, or else its share of it."""
    amounts = [each for each in figures if isinstance(each, Amount) and not (each.is_year or each.is_loose)]
    for one, other in permutations(amounts[: 2 * _FEW_OPERANDS], 2):
        if other.value and (one.unit == other.unit != PERCENT):
            share = 100 * one.value / other.value
            yield abs(share - 100) if is_a_change else share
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
