"""Numbers with their scales and units, such as "about $1.2 billion a year"."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from grepseek.text.number_words import (
    CARDINALS,
    CHINESE_NUMERALS,
    LOOSE_NUMBERS,
    ORDINALS,
    SCALES,
    chinese_number,
    english_number,
)
from grepseek.text.units import DAY, MONTH, PERCENT, UNITS, YEAR, Unit
from grepseek.text.words import UNSPACED

Bound = Literal["", "about", "over", "under"]


class Quantity(NamedTuple):
    value: float
    step: float
    """The worth of its last digit, to which it may have been rounded."""
    unit: Unit | None = None
    scale: float = 1
    """What a word such as "million" multiplied it by."""


class Amount(NamedTuple):
    start: int
    end: int
    readings: tuple[Quantity, ...]
    """The likeliest comes first. "1.200" has two, and so has "5 pounds"."""
    bound: Bound = ""
    per: Unit | None = None
    """The month of "$900 a month"."""
    noun: str = ""
    """The folded word after it."""
    is_loose: bool = False
    """It is a word that need not be meant as a number, such as "one" or "first"."""
    is_year: bool = False
    parts: tuple[float, ...] = ()
    """ "100 200" may be one number, or these two."""

    @property
    def value(self) -> float:
        return self.readings[0].value

    @property
    def unit(self) -> Unit | None:
        return self.readings[0].unit


_NUMBER = re.compile(
    r"(?<![\da-z])(?<!\d\.)(?P<sign>(?:usd|eur|gbp|chf|jpy|cny|inr|rmb) ?|[$€£¥₹₽₩] ?\(?|fy ?)?"
    r"(?P<digits>[1-9]\d{0,2}(?P<gap>[,.' ٬])\d{3}(?:(?P=gap)\d{3}){0,5}(?:(?!(?P=gap))[.,]\d{1,9})?"
    r"|[1-9]\d?(?:,\d\d){1,4},\d{3}|\d{1,30}(?:[.,٫]\d{1,20})?|(?<![\w.])\.\d{1,9})"
    r"(?!\d|\.\d|[a-z]{1,9}\d)(?P<ending>(?:st|nd|rd|th|'?s)\b)?"
    rf"|(?P<chinese>[{CHINESE_NUMERALS}]{{1,12}})|(?P<word>[^\W\d_{UNSPACED}]+)"
)
_UNSPACED_NAMES = sorted((name for name in [*UNITS, *SCALES] if re.match(f"[{UNSPACED}]", name)), key=len)
_NEXT = re.compile(
    rf"\)?[ -]?(km/h|per cent\b|° ?[cf]\b|{'|'.join(reversed(_UNSPACED_NAMES))}|[%٪$€£¥₹₽¢℃℉]"
    rf"|[^\W\d_{UNSPACED}]{{1,30}})"
)
_BEFORE_A_UNIT = frozenset(
    "calendar business working full consecutive more extra degrees us metric de".split()
)
_PER = re.compile(r"(?:\.? (?:per|an?|each|every|pro|im|par|por|al) (?:calendar )?| ?/ ?| )([a-z]+)")
_PERIODS = {"daily": DAY, "nightly": DAY, "weekly": UNITS["week"][0], "hourly": UNITS["hour"][0]}
_PERIODS |= {"monthly": MONTH, "pcm": MONTH, "yearly": YEAR, "annual": YEAR, "annually": YEAR}
_PERIOD_BEFORE = re.compile(rf"\b({'|'.join(_PERIODS)})(?: [a-z]+){{1,3}}:? \**$")
_BOUND = re.compile(
    r"(?:\b(?P<no>not? (?:be )?)?(?:(?P<over>over|above|(?:more|greater) than|exceed(?:s|ed|ing)?|at least"
    r"|minimum of|uber|mehr als|mindestens|более)|(?P<under>under|below|(?:less|fewer) than|at most"
    r"|maximum of|bis zu|менее)|about|around|roughly|approx(?:imately|\.)?|nearly|almost|some|circa|close to"
    r"|rund|etwa|ca\.|knapp|environ|cerca de|около) |[~≈约約] ?)\**$"
)
_RANGE = re.compile(r" ?[-/] ?| (?:to|and|or|bis) ")
_WORDS = re.compile(r"[a-z]+(?:[ -][a-z]+){0,9}")


def amounts_in(folded: str) -> list[Amount]:
    """In a text as `fold_in_place` gives it."""
    amounts: list[Amount] = []
    for amount in _each_alone(folded):
        if amounts and _RANGE.fullmatch(folded, amounts[-1].end, amount.start):
            amounts[-1], amount = _as_a_range(amounts[-1], amount)
        amounts.append(amount)
    return amounts


def _each_alone(folded: str) -> Iterator[Amount]:
    done = 0
    for found in _NUMBER.finditer(folded):
        if found.start() < done or not (amount := _bare(found)):
            continue
        if not found["ending"]:
            amount = _with_its_unit(amount, folded, (found["sign"] or "").strip(" ("))
        if found["word"] in ("a", "an") and not amount.unit and amount.value == 1:
            continue
        # Before a unit, a word such as "zwei" is surely a number.
        if amount.unit and amount.value > 1 and found["word"] not in ORDINALS:
            amount = amount._replace(is_loose=False)
        done, following = amount.end, _NEXT.match(folded, amount.end)
        yield amount._replace(bound=_bound(folded, amount.start), noun=following[1] if following else "")


def _bare(found: re.Match[str]) -> Amount | None:
    start, end = found.span()
    if digits := found["digits"]:
        is_year = re.fullmatch(r"(?:1\d|20)\d\d", digits) is not None
        readings = _readings(digits, found["gap"])
        if (found["sign"] or "").startswith("fy") and len(digits) == 2:
            readings, is_year = (Quantity(2000 + int(digits), 1),), True
        parts = tuple(float(part.replace(",", ".")) for part in digits.split()) if found["gap"] == " " else ()
        return Amount(start, end, readings, is_year=is_year, parts=parts)
    word, is_loose = found["word"], True
    if found["chinese"]:
        value: float = chinese_number(found["chinese"])
    elif word in CARDINALS and (words := _WORDS.match(found.string, start, start + 120)):
        each = re.split("[ -]", words[0])
        value, taken = english_number(each)
        end, is_loose = start + len(" ".join(each[:taken])), value <= 1
    elif word in ORDINALS or word in LOOSE_NUMBERS:
        value = ORDINALS.get(word) or LOOSE_NUMBERS[word]
    else:
        return None
    readings = (Quantity(value, 1), Quantity(50, 1, PERCENT)) if word == "half" else (Quantity(value, 1),)
    return Amount(start, end, readings, is_loose=is_loose)


def _readings(digits: str, gap: str | None) -> tuple[Quantity, ...]:
    if digits.count(",") > 1:
        gap = gap or ","
    whole, _, decimals = re.sub("[,٫]", ".", digits.replace(gap, "") if gap else digits).partition(".")
    grouped = Quantity(float(f"{whole or 0}.{decimals or 0}"), 10.0 ** -len(decimals))
    if gap == "." and digits.count(".") == 1 and not decimals:
        return Quantity(float(digits), 0.001), grouped
    return (grouped,)


def _with_its_unit(amount: Amount, folded: str, sign: str) -> Amount:
    units, end, scale = UNITS.get(sign, ()), amount.end, 1.0
    word = _NEXT.match(folded, end)
    letters = {"m": 1e6, "mm": 1e6, "b": 1e9} if units else {}
    while word and scale < 1e6 and (factor := letters.get(word[1]) or SCALES.get(word[1])):
        scale, end = scale * factor, word.end()
        word = _NEXT.match(folded, end)
    if word and word[1] in _BEFORE_A_UNIT:
        word = _NEXT.match(folded, word.end())
    name = word[1].replace(" ", "") if word else ""
    # In a row of a table, a currency's sign belongs to the number after it.
    is_of_the_next = (
        word is not None and len(name) == 1 and re.match(r" ?\(?\d", folded[word.end() : word.end() + 3])
    )
    if word and not units and name in UNITS and not (is_of_the_next and UNITS[name][0].is_money):
        units, end = UNITS[name], word.end()
    readings = [
        Quantity(each.value * scale, each.step * scale, unit or each.unit, scale)
        for each in amount.readings
        for unit in units or [None]
    ]
    if name in ("m", "b") and scale == 1 and word and word.start(1) == amount.end:
        factor = 1e6 if name == "m" else 1e9
        readings += [
            Quantity(each.value * factor, each.step * factor, None, factor) for each in amount.readings
        ]
    return amount._replace(
        end=end,
        readings=tuple(readings),
        per=_per(folded, amount.start, end) if units and units[0].is_money else None,
        is_year=amount.is_year and not units and scale == 1,
    )


def _per(folded: str, start: int, end: int) -> Unit | None:
    if after := _PER.match(folded, end):
        if after[1] in _PERIODS:
            return _PERIODS[after[1]]
        if after[0] != f" {after[1]}" and after[1] in UNITS:
            return UNITS[after[1]][0]
    before = _PERIOD_BEFORE.search(folded, max(0, start - 40), start)
    return _PERIODS[before[1]] if before else None


def _bound(folded: str, start: int) -> Bound:
    if not (found := _BOUND.search(folded, max(0, start - 24), start)):
        return ""
    if found["over"] or found["under"]:
        return "over" if bool(found["over"]) != bool(found["no"]) else "under"
    return "about"


def _as_a_range(first: Amount, last: Amount) -> tuple[Amount, Amount]:
    """The 5 of "5 to 10 million" may be millions too, and the 12 of "2011-12" is 2012."""
    if first.is_year and last.value < 100 and not last.unit:
        year = Quantity(first.value // 100 * 100 + last.value, 1)
        return first, last._replace(readings=(*last.readings, year))
    low, high = first.readings[0], last.readings[0]
    if low.scale == 1 and high.scale > 1 and not first.is_year:
        scaled = Quantity(low.value * high.scale, low.step * high.scale, low.unit or high.unit, high.scale)
        first = first._replace(readings=(scaled, *first.readings))
    return first, last
