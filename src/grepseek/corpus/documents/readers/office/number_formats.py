"""A spreadsheet's numbers as its formats show them. Dates are in ISO order, which no locale can misread."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial

Display = Callable[[float], str]

BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 22: "d h", 46: "[h]:s"},
    **dict.fromkeys([5, 6, 37, 38, 41, 42], "#,##0;(#,##0)"),
    **dict.fromkeys([7, 8, 39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
    **dict.fromkeys([14, 15, 16, 17, *range(27, 32), 34, 35, 36, *range(50, 59)], "d"),
    **dict.fromkeys([18, 20, 32], "h"),
    **dict.fromkeys([19, 21, 33, 45, 47], "h:s"),
}
"""The formats that a file names by number alone. Of a date's, only which parts it shows matters."""

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|[#0?][#0?,]*(?:\.[#0?]*,*)?|\.[#0?]+|General|.', re.IGNORECASE
)
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_LONGEST_FORMAT = 255
"""As in Excel. A format is worked through for every cell that has it."""
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def display_of(code: str, *, from_1904: bool = False) -> Display:
    code = code[:_LONGEST_FORMAT]
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    letters = {token.lower() for token in sections[0] if len(token) == 1}
    if any(map(_ELAPSED.fullmatch, sections[0])):
        return _duration
    if letters & set("ymdhs") and not any(_is_digits(token) and token[0] != "." for token in sections[0]):
        has_time = bool(letters & set("hs"))
        has_date = bool(letters & set("yd")) or not has_time
        return partial(_moment, has_date, has_time, "s" in letters, from_1904)
    # Fractions, exponents and conditions are shown as plain numbers, which is never wrong.
    if letters & set("e/") or re.search(r"\[[<>=]", code):
        return plain
    positive, negative = (_number_display(tokens) for tokens in (sections * 2)[:2])
    # A format may tell a negative number by its colour alone.
    sign = "" if len(sections) > 1 and {"-", "("} & set(map(_literal, sections[1])) else "-"
    return lambda value: positive(value) if value >= 0 else sign + negative(-value)


def plain(value: float) -> str:
    """A spreadsheet keeps 15 digits, so that 0.1 + 0.2 is 0.3."""
    return f"{value:.15g}"


def _is_digits(token: str) -> bool:
    return token.lstrip(".")[:1] in ("#", "0", "?")


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*@" else token.removeprefix("\\").strip('"')


def _number_display(tokens: list[str]) -> Display:
    places = [at for at, token in enumerate(tokens) if _is_digits(token) or token.lower() == "general"]
    if not places:
        return plain
    if len(places) > 1:
        return partial(_in_groups, tokens)
    digits = tokens[places[0]]
    before, after = ("".join(map(_literal, part)) for part in (tokens[: places[0]], tokens[places[0] + 1 :]))
    if not _is_digits(digits):
        return lambda value: f"{before}{plain(value)}{after}".strip()
    # Each comma at the end divides by a thousand.
    power = 2 * tokens.count("%") - 3 * (len(digits) - len(digits.rstrip(",")))
    whole, _, decimals = digits.rstrip(",").partition(".")
    step, grouping = Decimal(1).scaleb(-len(decimals)), "," if "," in whole else ""

    def display(value: float) -> str:
        rounded = _ROUNDING.quantize(Decimal(plain(value)).scaleb(power), step)
        left, _, right = f"{rounded:{grouping}f}".partition(".")
        right = right.rstrip("0").ljust(decimals.count("0"), "0")
        return f"{before}{left.zfill(whole.count('0'))}{'.' if right else ''}{right}{after}".strip()

    return display


def _in_groups(tokens: list[str], value: float) -> str:
    """As a telephone number is shown: the digits fill the format from the right."""
    if value % 1 or any("." in token for token in tokens):
        return plain(value)
    digits, shown = str(int(value)), ""
    for token in reversed(tokens):
        if _is_digits(token):
            digits, shown = digits[: -len(token)], digits[-len(token) :].zfill(token.count("0")) + shown
        else:
            shown = _literal(token) + shown
    return plain(value) if digits else shown.strip()


def _duration(days: float) -> str:
    minutes, seconds = divmod(round(abs(days) * 86400), 60)
    return f"{'-' if days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _moment(has_date: bool, has_time: bool, has_seconds: bool, from_1904: bool, days: float) -> str:
    if not 0 <= days < 2_900_000:
        return plain(days)
    # Spreadsheets count a 29 February 1900, which there never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if days >= 60 else 31)
    date, time = (start + timedelta(seconds=round(days * 86400))).isoformat().split("T")
    time = time if has_seconds else time[:5]
    return f"{date if has_date else ''} {time if has_time else ''}".strip()
