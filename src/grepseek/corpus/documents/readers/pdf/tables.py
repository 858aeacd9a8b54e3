"""Finds a PDF's tables of figures, which the format does not mark, and the lines that head each one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

UNITS = re.compile(
    r"\b(?:in|of) (?:\S+ )?(?:thousands|millions|billions|percent)\b"
    r"|[(\[](?:\W*|[A-Z]{3} ?)(?:millions?|thousands?|m|bn|['’]?000s?)[)\]]",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[-−+($€£¥]*\.?\d[\d.,'’]*[)%xkm]*(?:\(\w\)|\*+)?|[—–-]+%?|n/?[am]", re.IGNORECASE)
_SIGN = re.compile(r"[$€£¥%)*]+")
_YEAR = re.compile(r"(?:19|20)\d\d(?:\(\w\)|\*+)?")
_PERIOD = re.compile(r"\b(?:19|20)\d\d\b|\b(?:FY|Q[1-4]) ?\d\d\b")
_DAY = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?,?$", re.IGNORECASE)
_FEWEST_ROWS = 3
_LONGEST_GAP = 6
_LONGEST_HEADER = 380
_PROSE = 85
"""A line of more characters, with no figures at its end, is no label."""


class FoundTable(NamedTuple):
    start: int
    first_row: int
    end: int


def find_tables(lines: Sequence[str], titles: set[int], *, goes_on: bool) -> list[FoundTable]:
    """`goes_on` says that the page before ended in a table, so that even one row may be the rest of it."""
    runs: list[list[int]] = []
    for at in (at for at, line in enumerate(lines) if is_row(line)):
        between = lines[runs[-1][-1] + 1 : at] if runs else []
        if not runs or _parts_tables(between) or not titles.isdisjoint(range(runs[-1][-1], at)):
            runs.append([])
        runs[-1].append(at)
    tables, end = [], 0
    for rows in runs:
        if len(rows) >= _FEWEST_ROWS or (goes_on and rows[0] < 2):
            tables.append(FoundTable(_header_start(lines, end, rows[0]), rows[0], end := rows[-1] + 1))
    return tables


def is_row(line: str) -> bool:
    """Whether it ends in figures that are not only years or a date."""
    words = line.split()
    figures = []
    while words and (_FIGURE.fullmatch(words[-1]) or _SIGN.fullmatch(words[-1])):
        figures.append(words.pop())
    if not figures or figures[0][-1] in ".," or _DAY.search(line):
        return False
    if len(figures) == 1 and len(line) > _PROSE + 20:
        return False
    if words and _DAY.search(f"{words[-1]} {figures[-1]}"):
        figures.pop()
    return any(_FIGURE.fullmatch(figure) and not _YEAR.fullmatch(figure) for figure in figures)


def names_columns(line: str) -> bool:
    """Whether it gives years or units."""
    return len(line) <= _PROSE + 40 and bool(UNITS.search(line) or _PERIOD.search(line))


def header_of(lines: Sequence[str]) -> str:
    """Without the labels of the first group of rows, such as "Assets", which do not hold for the rest."""
    end = max((at + 1 for at, line in enumerate(lines) if names_columns(line)), default=len(lines))
    rest = lines[end:]
    if len(rest) > 2 or not all(line.endswith(":") or line.count(" ") < 2 for line in rest):
        end = len(lines) - lines[-1].endswith(":")
    return " ".join(lines[:end])


def _parts_tables(lines: Sequence[str]) -> bool:
    """A row's label may take several lines and name a year, but a new table has units, or years at an end."""
    is_header = any(
        UNITS.search(line) or re.search(r"\b(19|20)\d\d (.* )?(19|20)\d\d$", line) for line in lines
    )
    is_prose = sum(len(line) > _PROSE for line in lines) > 2 or any(
        len(line) > _PROSE // 2 and line.endswith(".") for line in lines
    )
    return is_header or is_prose or len(lines) > _LONGEST_GAP


def _header_start(lines: Sequence[str], least: int, first_row: int) -> int:
    start, length = first_row, 0
    while start > least and (length := length + len(line := lines[start - 1]) + 1) <= _LONGEST_HEADER:
        if (len(line) > _PROSE and not names_columns(line)) or (
            line.endswith(".") and len(line) > _PROSE // 2
        ):
            break
        start -= 1
    return start
