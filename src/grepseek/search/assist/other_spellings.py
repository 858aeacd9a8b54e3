"""The other ways in which a passage may write a question's codes, figures, dates and umlauts."""

import re
from collections.abc import Iterator
from itertools import islice, product

from grepseek.text import fold, fold_in_place

Spellings = tuple[tuple[str, tuple[str, ...]], ...]
"""Some text of a question, and what else may stand for it. All of it is folded."""
_Spelled = tuple[str, list[str]]

_MOST_RESPELLED = 12
"""Each spelling is sought by itself, and a pasted table has hundreds of figures."""
_MOST_PIECES = 4
_FIGURE = re.compile(r"(?<![\w.,])(?:[1-9]\d{0,2}([,.'’\u00a0\u202f])\d{3}(?:\1\d{3})*|[1-9]\d{3,11})(?!\w)")
_YEAR = re.compile(r"1[6-9]\d\d|20\d\d")
_VERSION = re.compile(r"(?<![\w.])[vV]?(\d+(?:\.\d+)+)(?!\w)")
_WITH_SIGNS = re.compile(r"\b[A-Za-z]+\+\+|\b[A-Za-z]#|(?<![\w.])\.NET\b")
_CODE = re.compile(r"(?<![\w-])[A-Za-z\d]+(?:[-_/.][A-Za-z\d]+)*(?!\w)")
_PIECE = re.compile(r"\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MAY_BE_A_CODE = re.compile(r"[A-Za-z][-_/.]?\d|\d[-_/.]?[A-Z]|[a-z][A-Z]|\w_\w|\d-\d+-\d")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_WITH_AN_UMLAUT = re.compile(r"\b\w*[äöüøå]\w*")
# Not in "value", "does", "queen" or "Bauer".
_UMLAUT_SPELLED_OUT = re.compile(r"(?<![aeiouq])([aou])e(?![sd]?\b)")
_SHORTEST_WITH_AN_UMLAUT = 6


def other_spellings(text: str) -> Spellings:
    found = [*_with_signs(text), *_umlauts(text), *_codes(text)]
    if re.search(r"\d", text):
        found = [*_dates(text), *_figures(text), *_versions(text), *found]
    spelled: dict[str, dict[str, None]] = {}
    for written, others in found:
        spelled.setdefault(fold(written), {}).update(dict.fromkeys(map(fold, others)))
    return tuple((written, tuple(others)) for written, others in islice(spelled.items(), _MOST_RESPELLED))


def _with_signs(text: str) -> Iterator[_Spelled]:
    return ((name, []) for name in _WITH_SIGNS.findall(text))


def _versions(text: str) -> Iterator[_Spelled]:
    return ((found[0], [found[1], f"v{found[1]}"]) for found in _VERSION.finditer(text))


def _figures(text: str) -> Iterator[_Spelled]:
    for found in _FIGURE.finditer(text):
        # 3.142 is more likely a fraction than a German's thousands.
        if not (_YEAR.fullmatch(found[0]) or re.fullmatch(r"\d\.\d+", found[0])):
            grouped = format(int(re.sub(r"\D", "", found[0])), ",")
            yield found[0], [grouped.replace(",", mark) for mark in ("", ",", ".", " ", "'")]


def _codes(text: str) -> Iterator[_Spelled]:
    """Part numbers and the names in programs, whose pieces are parted in one place and joined in another."""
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


def _dates(text: str) -> Iterator[_Spelled]:
    from grepseek.text import dates_in, month_names  # Their patterns are slow to compile.

    for start, end, readings in dates_in(text, fold_in_place(text)):
        others = []
        for year, month, day in readings[:2]:
            if day:
                names = month_names(month)
                others += _in_words(year, day, names) + (_in_digits(year, month, day) if year else [])
        if others:
            yield text[start:end], others


def _in_words(year: int, day: int, names: list[str]) -> list[str]:
    ordinal = f"{day}{'th' if day in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
    english = dict.fromkeys([names[0], names[0][:3]])
    day_first = [f"{each} {name}" for name in english for each in (day, f"{day:02}", ordinal)]
    day_first += [f"{day}{mark} {name}" for name in names if name.isascii() for mark in ("", ".")]
    month_first = [f"{name} {each}" for name in english for each in (day, ordinal)]
    if not year:
        return day_first + month_first
    return [
        *(f"{each} {year}" for each in day_first),
        *(f"{each}{mark} {year}" for each in month_first for mark in (",", "")),
    ]


def _in_digits(year: int, month: int, day: int) -> list[str]:
    padded = [(f"{day:02}", f"{month:02}"), (str(day), str(month))]
    return [
        *(f"{year}{mark}{month:02}{mark}{day:02}" for mark in "-/"),
        *(mark.join([*pair, str(year)]) for pair in padded for mark in "/.-"),
        *("/".join([*reversed(pair), str(year)]) for pair in padded),
    ]
