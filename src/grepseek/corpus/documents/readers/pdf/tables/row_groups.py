"""The labels above a table's rows, such as "Current assets:" or a year, that tell like rows apart."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grepseek.corpus.documents.readers.pdf.tables.cells import names_a_period

_ONLY_A_DATE = re.compile(
    r"(?:\W|\d|\b(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|as|at|of|for|the|to|fy|q\d"
    r"|fiscal|years?|quarters?|months?|ended|ending)\b)++",
    re.IGNORECASE,
)
_SAME_INDENT = 1.5
_OPENING_BALANCE = re.compile(r"^balances?\b|\b(?:beginning|start) of\b", re.IGNORECASE)
_A_SHARE = re.compile(r"(?:as a )?(?:%|percent)", re.IGNORECASE)


class RowLabel(NamedTuple):
    text: str
    left: float
    has_values: bool


@dataclass(slots=True)
class _Group:
    text: str
    left: float
    is_period: bool
    has_indented_rows: bool = False


def full_labels(labels: Sequence[RowLabel]) -> Iterator[str]:
    """Each after the period that it is under, and, if another row has the same, with its other groups
    or else the balance that it follows."""
    counts, groups, above = Counter(each.text for each in labels), list[_Group](), ""
    opening = ""
    for text, left, has_values in labels:
        is_period = not has_values and names_a_period(text) and _ONLY_A_DATE.fullmatch(text) is not None
        if text:
            groups = [each for each in groups if _holds(each, left, is_period, has_values)]
        if not has_values:
            groups.append(_Group(text.rstrip(":"), left, is_period))
            yield text
            continue
        is_repeated, is_total = counts[text] > 1, text.lower().startswith("total")
        wanted = [each.text for each in groups if text and (is_repeated or each.is_period)]
        if is_total and text.lower().rstrip(":") != "total":
            wanted = [each.text for each in groups if each.is_period]  # It may add up several groups.
        if is_total and not is_repeated:
            wanted = []
        if is_share := _A_SHARE.match(text):
            wanted += [above] if is_repeated else []
        is_opening = _OPENING_BALANCE.search(text) is not None
        after = (
            f" (after {opening})" if text and opening and is_repeated and not (wanted or is_opening) else ""
        )
        yield ": ".join(filter(None, [*wanted, text])) + after
        opening = text if is_opening and not is_repeated else "" if is_opening else opening
        above = above if is_share else text
        if is_total:
            groups = [each for each in groups if each.is_period or each.has_indented_rows]


def _holds(group: _Group, left: float, is_period: bool, has_values: bool) -> bool:
    """Whether a group goes on over a row whose label starts there."""
    if group.is_period:
        return not is_period
    if left > group.left + _SAME_INDENT:
        group.has_indented_rows = True
        return True
    return has_values and not group.has_indented_rows and left > group.left - _SAME_INDENT
