"""The other ways in which a passage may write a question's codes, figures, dates and umlauts."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise, product

from grepseek.text import fold, fold_in_place

Spellings = tuple[tuple[str, tuple[str, ...]], ...]
"""Some text of a question, and what else may stand for it. All of it is folded."""
_Spelled = tuple[str, list[str]]

_MOST_RESPELLED = 12
"""Each spelling is sought by itself, and a pasted table has hundreds of figures."""
_LONGEST_RESPELLED, _MOST_PIECES = 64, 4
_FIGURE = re.compile(
    r"(?<![\w.,])(?:[1-9]\d{0,2}([,.'’\u00a0\u202f])\d{3}(?:\1\d{3}){0,4}|[1-9]\d{3,11})(?!\w)"
)
_YEAR = re.compile(r"1[6-9]\d\d|20\d\d")
_FRACTION = re.compile(r"\d\.\d+")
"""3.142 is more likely that than thousands, unless it is money."""
_VERSION = re.compile(r"(?<![\w.])[vV]?(\d+(?:\.\d+)+)(?!\w)")
_WITH_SIGNS = re.compile(r"\b[A-Za-z]+\+\+|\b[A-Za-z]#|(?<![\w.])\.NET\b")
_CODE = re.compile(r"(?<![\w-])[A-Za-z\d]+(?:[-_/.][A-Za-z\d]+)*(?!\w)")
_SPACED_CODE = re.compile(r"\b[A-Z]{2,4} \d{2,}(?: [A-Z])?\b")
_LONG_NUMBER = re.compile(r"\b([A-Za-z]{0,4})(\d{7,12})\b")
_PIECE = re.compile(r"\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MAY_BE_A_CODE = re.compile(r"[A-Za-z][-_/.]?\d|\d[-_/.]?[A-Z]|[a-z][A-Z]|\w_\w|\d-\d+-\d")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_WITH_AN_UMLAUT = re.compile(r"\b\w*[äöüøå]\w*")
# Not in "value", "does", "queen", "Michael" or "Bauer".
_UMLAUT_SPELLED_OUT = re.compile(r"(?<![aeiouq])([aou])e(?![sdl]?\b)")
_SHORTEST_WITH_AN_UMLAUT = 6


@lru_cache(64)
def other_spellings(text: str, *, unusual: bool) -> Spellings:
    """The `unusual` ones are many, and each takes its time in a large corpus."""
    found = [*_with_signs(text), *_umlauts(text), *_codes(text)]
    if re.search(r"\d", text):
        found = [*_dates(text, unusual), *_figures(text, unusual), *_versions(text), *found]
        found += _in_groups(text) if unusual else []
    spelled: dict[str, dict[str, None]] = {}
    for written, others in (one for one in found if len(one[0]) <= _LONGEST_RESPELLED):
        spelled.setdefault(fold(written), {}).update(dict.fromkeys(map(fold, others)))
    return tuple((written, tuple(others)) for written, others in islice(spelled.items(), _MOST_RESPELLED))


def _with_signs(text: str) -> Iterator[_Spelled]:
    return ((name, []) for name in _WITH_SIGNS.findall(text))


def _versions(text: str) -> Iterator[_Spelled]:
    return ((found[0], [found[1], f"v{found[1]}"]) for found in _VERSION.finditer(text))


def _figures(text: str, unusual: bool) -> Iterator[_Spelled]:
    for found in _FIGURE.finditer(text):
        grouped = format(int(re.sub(r"\D", "", found[0])), ",")
        if _YEAR.fullmatch(found[0]):
            yield from [(found[0], [grouped])] if unusual else []
        elif not _FRACTION.fullmatch(found[0]):
            dotted = grouped.replace(",", ".")
            as_money = [f"{dotted}{end}" for end in (",00", " €", " eur", " euro")]
            others = [grouped.replace(",", mark) for mark in ("", ",", " ", "'")]
            yield found[0], others + (as_money if _FRACTION.fullmatch(dotted) else [dotted])


def _in_groups(text: str) -> Iterator[_Spelled]:
    """A telephone's or an invoice's number that was typed in one piece."""
    for found in _LONG_NUMBER.finditer(text):
        letters, digits = found.groups()
        inner = range(2, len(digits) - 1)
        cuts = [*zip(inner), *((one, other) for one in inner[1:] for other in inner[:-1] if other - one > 2)]
        grouped = [" ".join(digits[slice(*part)] for part in pairwise([0, *each, None])) for each in cuts]
        yield found[0], [f"{letters}{gap}{each}".strip() for each in grouped for gap in ("", " ")]


def _codes(text: str) -> Iterator[_Spelled]:
    """Part numbers and the names in programs, whose pieces are parted in one place and joined in another."""
    yield from ((code, [code.replace(" ", "")]) for code in _SPACED_CODE.findall(text))
    for code in _CODE.findall(text) if _MAY_BE_A_CODE.search(text) else ():
        pieces = _PIECE.findall(code)
        if not _MAY_BE_A_CODE.search(code) or _VERSION.fullmatch(code) or len(pieces) < 2:
            continue
        if code.isalpha() or "_" in code:
            yield code, [mark.join(pieces) for mark in ("", " ", "_")]
        elif len("".join(pieces)) > 3:  # "S 3" is not "S3".
            joints = product(("", " "), repeat=len(pieces) - 1) if len(pieces) <= _MOST_PIECES else ()
            mixed = ["".join(map(str.__add__, pieces, (*each, ""))) for each in joints]
            yield code, [*mixed, "".join(pieces), " ".join(pieces), re.sub(r"[\W_]", "", code)]


def _umlauts(text: str) -> Iterator[_Spelled]:
    lower = text.lower()
    if not lower.isascii():
        yield from ((word, [word.translate(_UMLAUTS)]) for word in _WITH_AN_UMLAUT.findall(lower))
    for word in re.findall(r"\b[a-z]+\b", lower) if _UMLAUT_SPELLED_OUT.search(lower) else ():
        if len(word) >= _SHORTEST_WITH_AN_UMLAUT and (bare := _UMLAUT_SPELLED_OUT.sub(r"\1", word)) != word:
            yield word, [bare]


def _dates(text: str, unusual: bool) -> Iterator[_Spelled]:
    from grepseek.text import dates_in, month_names  # Their patterns are slow to compile.

    for start, end, readings in dates_in(text, fold_in_place(text)):
        others = []
        for year, month, day in readings[:2]:
            names = month_names(month)
            if day:
                others += _in_words(year, day, names, unusual)
                others += _in_digits(year, month, day, unusual) if year else [f"{month:02}-{day:02}"]
            elif year and unusual:
                others += [
                    f"{year}-{month:02}",
                    f"{month:02}/{year}",
                    f"{names[0]} {year}",
                    f"{names[0][:3]} {year}",
                ]
        if others:
            yield text[start:end], others


def _in_words(year: int, day: int, names: list[str], unusual: bool) -> list[str]:
    month, short = names[0], names[0][:3]
    ordinal = f"{day}{'th' if day in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
    if not unusual:
        plain = [each for name in (month, short) for each in (f"{day} {name}", f"{name} {day},")]
        plain += [f"{ordinal} {month}", f"{month} {ordinal},", f"{day:02} {short}"]
        return [f"{each} {year}" if year else each.rstrip(",") for each in plain]
    pairs = list(product((day, f"{day:02}", ordinal), (month, short)))
    english = [*(f"{one} {name}" for one, name in pairs), *(f"{name} {one}" for one, name in pairs)]
    english += [f"{ordinal} of {month}", f"{short}. {day}"]
    forms = [f"{day}{mark} {name}" for name in names for mark in ("", ".") if name.isascii() or not mark]
    forms += [f"{day} de {name} de" for name in names if name.endswith(("o", "re", "il"))]
    if not year:
        return [*english, *(each.removesuffix(" de") for each in forms)]
    return [f"{each} {year}" for each in (*english, *(f"{each}," for each in english), *forms)]


def _in_digits(year: int, month: int, day: int, unusual: bool) -> list[str]:
    standard = [f"{year}-{month:02}-{day:02}"]
    if not unusual:
        return [
            *standard,
            f"{day:02}/{month:02}/{year}",
            f"{day:02}.{month:02}.{year}",
            f"{month}/{day}/{year}",
        ]
    pairs, years = [(f"{day:02}", f"{month:02}"), (str(day), str(month))], (str(year), f"{year % 100:02}")
    return [
        *standard,
        f"{year}/{month:02}/{day:02}",
        *(f"{first}-{second}-{year}" for first, second in pairs),
        *(mark.join([*pair, each]) for pair in pairs for each in years for mark in "/."),
        *("/".join([*reversed(pair), each]) for pair in pairs for each in years),
    ]
