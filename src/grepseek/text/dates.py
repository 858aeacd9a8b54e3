"""Dates and times of day, as the commonest languages write them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from grepseek.text.spelling import fold_in_place


class Day(NamedTuple):
    """A part that is not written is 0."""

    year: int
    month: int
    day: int


class Date(NamedTuple):
    start: int
    end: int
    readings: tuple[Day, ...]
    """03/04/2027 has two."""


class Time(NamedTuple):
    start: int
    end: int
    readings: tuple[int, ...]
    """In minutes since midnight. 7:30 has two."""


def _numbered(*lines: str) -> dict[str, int]:
    return {name: at for at, line in enumerate(lines, 1) for name in fold_in_place(line).split()}


_MONTHS = _numbered(
    "january jan januar janvier enero gennaio janeiro januari январь января январе يناير",
    "february feb februar février febrero febbraio fevereiro februari февраль февраля феврале فبراير",
    "march mar märz mars marzo março maart март марта марте مارس",
    "april apr avril abril aprile апрель апреля апреле أبريل",
    "may mai mayo maggio maio mei май мая мае مايو",
    "june jun juni juin junio giugno junho июнь июня июне يونيو",
    "july jul juli juillet julio luglio julho июль июля июле يوليو",
    "august aug août agosto augustus август августа августе أغسطس",
    "september sep sept septembre septiembre settembre setembro сентябрь сентября сентябре سبتمبر",
    "october oct okt oktober octobre octubre ottobre outubro октябрь октября октябре أكتوبر",
    "november nov novembre noviembre novembro ноябрь ноября ноябре نوفمبر",
    "december dec dez dezember décembre diciembre dicembre dezembro декабрь декабря декабре ديسمبر",
)
_ALSO_NAMES = frozenset("mars mayo julio augustus janeiro".split())
_WEEKDAYS = _numbered(
    "monday mon montag lundi lunes",
    "tuesday tue tues dienstag mardi martes",
    "wednesday wed mittwoch mercredi miércoles",
    "thursday thu thurs donnerstag jeudi jueves",
    "friday fri freitag vendredi viernes",
    "saturday sat samstag samedi sábado",
    "sunday sun sonntag dimanche domingo",
)

_START, _END = r"(?<![\da-z])(?<!\d[.,:/])", r"(?!\d|[.,:]\d)"
_YEAR = rf"(?:1\d|20|21)\d\d{_END}"
_DAY = rf"(?:3[01]|[12]\d|0?[1-9]){_END}(?:st|nd|rd|th|er)?(?![^\W\d]|%)"
_TO = r"\.?(?: ?- ?| (?:to|and|until|through|bis|und|au|al) (?:the )?)"
_IN_DIGITS = re.compile(
    rf"{_START}(?:(?P<y>\d{{4}})([-/.])(?P<m>\d\d?)\2(?P<d>\d\d?)"
    r"|(?P<a>\d\d?)([-/.])(?P<b>\d\d?)\6(?P<c>\d{4}|(?<=/)\d\d|(?<=\d\d\.\d\d\.)\d\d))(?!\d|\.\d)"
    r"|(?<!\d)(?:(?P<cy>\d{4}) ?[年년] ?)?(?P<cm>\d\d?) ?[月월](?: ?(?P<cd>\d\d?) ?[日号일])?"
    r"|(?:(?<!\d)(?P<vd>\d\d?) )?thang (?P<vm>\d\d?)(?!\d)(?:,? (?:nam )?(?P<vy>\d{4}))?"
)
_YEAR_AND_MONTH = re.compile(
    rf"{_START}(?:(?P<y>{_YEAR})-(?P<m>0[1-9]|1[0-2])(?![\d-])|(?P<first>0?[1-9]|1[0-2])/(?P<last>{_YEAR}))"
)
_DAYS_BEFORE = re.compile(rf"{_START}(?:({_DAY}){_TO})?({_DAY})(?:\.? |-| (?:day )?of | de )$")
_DAYS_AFTER = re.compile(rf"\.? (?:the )?({_DAY})(?:{_TO}({_DAY})(?! [a-z]{{3}}))?")
_YEARS_AFTER = re.compile(rf"(?:\.? ?,? |-|,| of | de )({_YEAR})((?:(?:,? and |, | \| | ){_YEAR}){{0,5}})")
_TIME = re.compile(
    r"(?<![\d.:$€£])(?P<period>午前|午後|上午|下午|晚上)?(?P<hour>2[0-4]|[01]?\d)"
    r"(?:(?::(?P<minute>[0-5]\d)(?::[0-5]\d)?|\.(?P<dotted>[0-5]\d))?"
    r" ?(?P<half>[ap]\.m\b\.?|[ap]m\b|uhr\b|o'clock)"
    r"|[:h](?P<plain>[0-5]\d)(?::[0-5]\d)?(?!\d)"
    r"|(?P<sign>時(?!間)|[时点])(?:(?P<thirty>半)|(?P<counted>[0-5]?\d)分)?)"
    r"|\b(?P<word>noon|midday|midnight)\b"
)


def month_names(month: int) -> list[str]:
    """Folded, and the English one first."""
    return [name for name, number in _MONTHS.items() if number == month]


def weekday_of(word: str) -> int | None:
    """From 1 for Monday, for a folded word."""
    return _WEEKDAYS.get(word) or _WEEKDAYS.get(word.removesuffix("s"))


def dates_in(text: str, folded: str) -> Iterator[Date]:
    """Each end of a range of days is a date of its own. `folded` is the text as `fold_in_place` gives it."""
    for found in _IN_DIGITS.finditer(folded):
        if days := tuple(day for day in _readings(found) if 1 <= day.month <= 12 and day.day <= 31):
            yield Date(*found.span(), days)
    for found in _YEAR_AND_MONTH.finditer(folded):
        day = Day(int(found["y"] or found["last"]), int(found["m"] or found["first"]), 0)
        # 2011-12 is more likely a season.
        if not found["y"] or day.month != day.year % 100 + 1:
            yield Date(*found.span(), (day,))
    done = 0
    for word in re.finditer(r"[^\W\d_]{3,}", folded):
        if word[0] in _MONTHS:
            for date in _around_a_month(text, folded, word, done):
                done = date.end
                yield date


def times_in(folded: str) -> Iterator[Time]:
    for found in _TIME.finditer(folded):
        if found["word"]:
            yield Time(*found.span(), (0 if found["word"] == "midnight" else 720,))
            continue
        hour, half = int(found["hour"]), (found["half"] or found["period"] or " ")
        minute = found["minute"] or found["dotted"] or found["plain"] or found["counted"] or 0
        minutes = 60 * hour + (30 if found["thirty"] else int(minute))
        if half[0] == "a" or half in ("午前", "上午"):
            readings = [minutes % 720]
        elif half[0] == "p" or found["period"]:
            readings = [minutes % 720 + 720]
        elif hour > 12 or found["hour"][0] == "0" or half == "uhr" or found["sign"] == "時":
            readings = [minutes % 1440]
        else:
            readings = [minutes % 720, minutes % 720 + 720]
        yield Time(*found.span(), tuple(readings))


def _readings(found: re.Match[str]) -> list[Day]:
    if found["a"]:
        first, second, year = int(found["a"]), int(found["b"]), int(found["c"])
        years = [year] if year > 99 else [2000 + year, 1900 + year]
        orders = [(second, first)] if "." in found[0] else [(second, first), (first, second)]
        return [Day(year, month, day) for year in years for month, day in orders]
    parts = (found[part] or found[f"c{part}"] or found[f"v{part}"] or 0 for part in "ymd")
    return [Day(*map(int, parts))]


def _around_a_month(text: str, folded: str, word: re.Match[str], done: int) -> Iterator[Date]:
    start, end = word.span()
    if word[0] in ("may", "march", "mar") and text[start].islower() and not _YEARS_AFTER.match(folded, end):
        return
    days = _DAYS_BEFORE.search(folded, max(done, start - 30), start)
    after = _DAYS_AFTER.match(folded, end)
    # In "Table 2 May 5, 2020" the day is the one that the year follows.
    if after and (not days or _YEARS_AFTER.match(folded, after.end())):
        days, end = after, after.end()
    elif days:
        start = days.start()
    years = [0]
    if written := _YEARS_AFTER.match(folded, end):
        # A table's heading may give one day for several years.
        years, end = list(map(int, re.findall(r"\d{4}", written[0]))), written.end(1)
    if days or written or _is_a_month_alone(text, word):
        for day in [re.sub(r"\D", "", each) for each in days.groups() if each] if days else ["0"]:
            yield Date(start, end, tuple(Day(year, _MONTHS[word[0]], int(day)) for year in years))


def _is_a_month_alone(text: str, word: re.Match[str]) -> bool:
    before, after = text[max(0, word.start() - 12) : word.start()], text[word.end() : word.end() + 2]
    if word[0] in _ALSO_NAMES or re.fullmatch(" [A-Z]", after):
        return False
    if word[0] == "may":
        return (
            not re.fullmatch(" [a-z]", after) or re.search(r"\b[a-z]+[ -]$|\b[IB][ny] $", before) is not None
        )
    return len(word[0]) > 3 or text[word.start()].isupper()
