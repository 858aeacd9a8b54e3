"""Which row of a table, if any, names its columns.

Nothing in a CSV file or a sheet says so. A value that is taken for a name mislabels every record, whereas
names that are taken for values lose only labels, so a row has to show that it is a header.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from statistics import median_high, mode

from grepseek.corpus.documents.readers.markup import STRUCK
from grepseek.search import are_password_columns

LONGEST_NAME = 60
_KINDS = re.compile(
    r"(?P<year>(1[89]|2[01])\d\d)"
    r"|(?P<date>\d{1,4}([-/.])\d\d?(\4\d{1,4})([ T]\d.*)?|\d{4}-\d\d|\d\d?:\d\d.{0,9}"
    r"|(\d\d?[ -])?(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ -](\d\d?, )?\d{2,4})"
    r"|(?P<number>[-+−(]*([$€£¥] ?)?-?\.?\d[\d.,'’\s-]*([eE][-+]?\d+)?(\s?[%$€£¥])?\)?)"
    r"|(?P<amount>\d[\d.,]*\s?[^\W\d]{1,3}|[A-Z]{3}\s\d[\d.,]*)"
    r"|(?P<address>\S+@\S+\.\S+|https?://\S+)"
    r"|(?P<truth>(?i:true|false|yes))"
    r"|(?P<code>[A-Z]{1,5}[-_]?\d[A-Z\d-]*)"
    r"|(?P<blank>(?i:n[/.]?[adm]\.?|nan|null|none|tb[acd]|absent|missing|pending|unknown|[-–—?]*))"
)
_FIGURE = re.compile(r"(?!(?:1[89]|2[01])\d\d$)[-+−($€£¥~ ]*+\.?\d[\d.,'’ ]*+[%$€£¥)~]*")
_PERIOD = re.compile(
    r"(?i:(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
    r"(r?uary|ch|il|e|y|ust|t?ember|ober|(s|nes|rs|ur)?day)?|spring|summer|autumn|fall|winter"
    r"|(q|h|fy|week|year) ?\d+)([ /-]\d+)?"
)
_STAND_IN = re.compile(
    r"#[A-Z]|(?i:(not?|see|out of|sold out|on|to be) \w|sold out|(nil|free|closed|included|varies"
    r"|discontinued|cancell?ed|withdrawn|withheld|unavailable|error|x)$)"
)
_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£¥]|°[CF]|[kmcµ]?[gmls]|USD|EUR|GBP|CHF|JPY")
_UNIT_IN_WORDS = re.compile(
    r"(?i)pence|cents|pounds|dollars|euros?|francs|yen|rupees|feet|inches|acres|ton(ne)?s|seconds|degrees"
    r"|(kilo|centi|milli)?(grams|met(re|er)s|lit(re|er)s)"
)
_IDENTIFIER = re.compile(r"[^\W\d][^\W_]*+_\w+|[a-z]+([A-Z][a-z]*)+")
_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])")
_USUAL_NAMES = frozenset(
    """
    id key code no number name title subject heading description summary text body content message comment
    note remark detail definition meaning term word phrase translation question query answer prompt response
    input output label tag type kind category class group status state priority value amount price cost total
    quantity unit size colour color date time year month day author owner user username person customer client
    supplier vendor company organisation organization department team role position email phone address street
    city town country region location place language url link file path source target item product task topic
    field column parameter setting reason result action step contact manager employee surname capital genre
    salary wage pay rate fee balance revenue sale profit budget actual expense income tax qty count score age
    weight height length width hour stock sold staff job site website login password account reference version
    population points votes goals miles km minute percent percentage share frequency rank rating grade sum
    average mean duration distance volume area temperature visit order spend spent paid headcount turnover
    depth diameter radius mass speed energy power pressure rainfall yield growth margin interest discount
    anzahl menge stück betrag preis kosten summe wert punkte alter gehalt umsatz einwohner stunden gewicht
    quantité qté montant prix coût valeur âge salaire vente heure poids cantidad importe precio coste costo
    valor puntuación punto edad salario sueldo venta hora peso población цена количество сумма
    nom prénom titre ville pays nombre título descripción ciudad país nome città vorname titel beschreibung
    stadt ort naam имя название описание город 名称 姓名 标题 描述 名前 氏名 이름
    """.split()
)


def header_index(
    rows: Sequence[Sequence[str]], known: frozenset[str] = frozenset(), *, by_values_only: bool = False
) -> int | None:
    """`rows` are a table's first, and `known` the names, in folded case, that the user says it has.

    With `by_values_only`, a header has to stand above numbers, dates or the like.
    """
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = median_high(filled or [0])
    best: tuple[float, int] | None = None
    is_first = True
    for at, cells in enumerate(rows[:-1]):
        # Titles, notes and group names fill fewer cells. A column or two may have no name.
        is_narrow = filled[at] < max(min(2, usual), usual - max(1, usual // 3))
        is_note = is_narrow and not _lacks_only_its_corner(cells, rows[at + 1 :], usual)
        if is_note or _look_like_units(cells):
            continue
        # Files that were joined repeat their header.
        below = [row for row in rows[at + 1 :] if row != cells and not _look_like_units(row)]
        columns = [(top, rest) for top, *rest in zip_longest(cells, *below, fillvalue="") if top]
        if any(_is_value(top, rest) for top, rest in columns):
            # Details of an export, such as its date, may be above the header, in fewer cells than it has.
            if filled[at] < usual:
                continue
            break
        likeness = sum(1 if top.casefold() in known else _likeness(top, rest) for top, rest in columns)
        # A header that is in force gives way only to a row that is clearly another.
        if _stands_out(columns) and (likeness or not by_values_only or _stands_out(columns[2:])):
            score = likeness + filled[at] + 1
        elif (by_values_only and likeness < filled[at]) or likeness < (
            max(1, min(2, filled[at] / 2)) if is_first else filled[at]
        ):
            score = len(known.intersection(map(str.casefold, cells)))
        else:
            score = likeness + filled[at]
        if score and (best is None or score > best[0]):
            best = score, at
        is_first = is_first and filled[at] < usual
        if best and best[0] >= 1.5 * max(filled):
            break
    return best[1] if best else None


def _lacks_only_its_corner(cells: Sequence[str], below: Sequence[Sequence[str]], width: int) -> bool:
    """The columns of labels at the left often have no names."""
    filled = [at for at, cell in enumerate(cells) if cell]
    if len(filled) < 2 or has_figure(cells):
        return False
    corner = column_kinds([row[: filled[0]] for row in below])
    return len(filled) + [*corner.values()].count("text") >= width


def has_figure(cells: Sequence[str]) -> bool:
    """Whether a row has a number that is no year, as headers seldom do."""
    return any(map(_FIGURE.fullmatch, cells))


def is_usual_name(cell: str) -> bool:
    """Whether it is short, and starts or ends with a word that columns are often called by."""
    words = [word.casefold() for word in _WORD.findall(cell)] if len(cell) <= LONGEST_NAME else []
    ends = words[:1] + words[-1:] if len(words) <= 4 else []
    return any(word in _USUAL_NAMES or word.removesuffix("s") in _USUAL_NAMES for word in ends)


def has_unit(cell: str) -> bool:
    """As kg, Mass (kg), Rent in EUR and Pence have."""
    return any(_UNIT.fullmatch(end) or _UNIT_IN_WORDS.fullmatch(end) for end in [cell, *cell.split()[-1:]])


def names_passwords(cells: Sequence[str]) -> bool:
    # Every row of a table of words comes here, and most need no sifting.
    if len(line := "".join(cells)) < 4 * LONGEST_NAME and line.isascii() and not are_password_columns(cells):
        return False
    return are_password_columns([cell for cell in cells if len(cell) < LONGEST_NAME and cell.isprintable()])


def is_period(cell: str) -> bool:
    return _kind(cell) in ("year", "date") or _PERIOD.fullmatch(cell) is not None


def are_years(cells: Sequence[str]) -> bool:
    """Whether its years run on, as those of a header do. Other numbers may look like years by chance."""
    years = {int(cell) for cell in cells if cell.isdecimal() and _kind(cell) == "year"}
    return len(years) > 1 and max(years) - min(years) < len(years)


def kind_of(cell: str) -> str:
    """One of figure, date, address, text and blank. A remark that stands in for a figure is blank."""
    kind = _kind(cell)
    if kind in ("year", "number", "amount"):
        return "figure"
    return kind if kind in ("date", "address", "blank") else "blank" if _STAND_IN.match(cell) else "text"


def column_kinds(rows: Sequence[Sequence[str]]) -> dict[int, str]:
    """Of each column that is not blank: the kind of three quarters of its cells, or else "mixed"."""
    found = {}
    for at, cells in enumerate(zip_longest(*rows, fillvalue="")):
        if kinds := [kind for cell in cells if cell and (kind := kind_of(cell)) != "blank"]:
            usual = mode(kinds)
            found[at] = usual if 4 * kinds.count(usual) >= 3 * len(kinds) else "mixed"
    return found


def _kind(cell: str) -> str:
    return _kind_of_short(cell) if len(cell) < 200 else "text"


@lru_cache(maxsize=4096)
def _kind_of_short(cell: str) -> str:
    found = _KINDS.fullmatch(cell.replace(STRUCK, ""))
    return str(found.lastgroup) if found else "text"


def _kinds(cells: Sequence[str]) -> list[str]:
    return [kind for kind in map(_kind, cells) if kind != "blank"]


def are_units(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A unit stands above figures. Above text, EUR or m is a value."""
    columns = [(top, rest) for top, *rest in zip_longest(cells, *below, fillvalue="") if top.strip("-")]
    return _look_like_units(cells) and all(_are_values(rest) for _, rest in columns)


def _are_values(cells: Sequence[str]) -> bool:
    return bool(kinds := _kinds(cells)) and 4 * kinds.count("text") <= len(kinds)


def _look_like_units(cells: Sequence[str]) -> bool:
    return all(_UNIT.fullmatch(cell) for cell in cells if cell.strip("-")) and len(cells) > 1


def _is_value(top: str, below: Sequence[str]) -> bool:
    """A year or a date may name a column, though not one of its like."""
    kind, kinds = _kind(top), _kinds(below)
    if kind in ("text", "blank"):
        return kind == "text" and top in below and top.casefold() not in _USUAL_NAMES
    return kind in ("number", "address") or 2 * kinds.count(kind) > len(kinds)


def _stands_out(columns: Sequence[tuple[str, Sequence[str]]]) -> bool:
    """Whether some cell is above values of another kind. One year alone may be just another number."""
    above_values = [_kind(top) for top, below in columns if _are_values(below)]
    return bool(set(above_values) - {"year", "blank", "amount"}) or above_values.count("year") > 1


def _likeness(top: str, below: Sequence[str]) -> float:
    """How much a cell looks like the name of the text below it, from 0 to 1."""
    words = [word.casefold() for word in _WORD.findall(top)]
    is_usual = bool(words) and not _USUAL_NAMES.isdisjoint([words[-1], words[-1].removesuffix("s")])
    if is_usual and len(words) == 1:
        return 1
    if _kind(top) == "blank":
        return 0
    below = [cell for cell in below if cell]
    for style in (_IDENTIFIER.fullmatch, str.islower, str.isupper):
        if style(top) and below and not any(map(style, below)):
            return 1 if is_usual or style is not str.isupper else 0.5
    is_short = len(below) > 1 and all(len(cell) > 3 * len(top) for cell in below)
    return 0.5 * (is_usual and len(words) <= 3) + 0.5 * is_short
