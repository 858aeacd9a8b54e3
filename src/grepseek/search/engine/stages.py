"""The stages that the kernel has, read from the programs that they stand for."""

import re
import sys
from dataclasses import dataclass

from grepseek import _native
from grepseek._native import HandOver
from grepseek.search.command.options import Invocation, whole_number
from grepseek.search.engine.filters import LineFilter, read_filter
from grepseek.search.engine.inputs import Input

_NUMBER = "[1-9][0-9]{0,17}"
_PRINT_LINES = re.compile(rf" *({_NUMBER})(?:,({_NUMBER}|\$))? *p;? *")
_PRINT_FIELD = re.compile(r" *\{ *print +\$([1-9][0-9]{0,2}) *;? *\} *")
_PLAIN_SEPARATORS = frozenset("\"',:;=/\t")
"""Every awk takes one of these for itself, and not for a regex."""
_COLUMNS = re.compile(rf"({_NUMBER})|({_NUMBER})?-({_NUMBER})?")


@dataclass(frozen=True, slots=True)
class LineRange:
    """`head -n` or `sed -n A,Bp`. Lines count from 1."""

    first: int
    last: int | None


@dataclass(frozen=True, slots=True)
class FirstBytes:
    count: int


@dataclass(frozen=True, slots=True)
class CutCharacters:
    ranges: list[tuple[int, int]]
    """The bytes kept of each line, as slices, in order and apart."""


@dataclass(frozen=True, slots=True)
class CountLines:
    suffix: str


@dataclass(frozen=True, slots=True)
class Field:
    """`awk -F SEPARATOR '{print $NUMBER}'`"""

    separator: str
    number: int


@dataclass(frozen=True, slots=True)
class Sort:
    numeric: bool
    reverse: bool
    unique: bool


@dataclass(frozen=True, slots=True)
class Uniq:
    counted: bool


@dataclass(frozen=True, slots=True)
class LastLines:
    count: int


HoldingStage = Sort | Uniq | LastLines
"""These print a line only once they have seen later ones."""
KernelStage = LineFilter | LineRange | FirstBytes | CutCharacters | CountLines | Field | HoldingStage


def read_stage(call: Invocation, source: Input) -> KernelStage:
    """Raises `HandOver` for anything that the kernel might not do exactly."""
    if call.program in ("rg", "grep"):
        return read_filter(call, source)
    found: KernelStage | None = None
    if call.broken:
        raise HandOver("an option lacks its value, or has one too many")
    match call.program, call.options:
        case "head", _:
            found = _read_head(call)
        case "wc", [("lines", None)] if call.operands != ["-"]:
            found = CountLines("".join(f" {name}" for name in call.operands))
        case "cut", [("characters" | "bytes", str(columns))]:
            found = _read_cut(columns)
        case "sed", [("quiet", None)] if call.operands:
            found = _read_sed(call.operands[0])
        case "sed", [("quiet", None), ("expression", str(script))]:
            found = _read_sed(script)
        case "awk", [("field-separator", str(separator))] if call.operands:
            found = _read_awk(separator, call.operands[0])
        case "sort", _:
            found = _read_sort(call)
        # Other systems pad the counts otherwise.
        case "uniq", [] | [("count", None)] if sys.platform == "linux":
            found = Uniq(call.has("count"))
        case "tail", [] | [("lines", _)] if count := whole_number([*call.values("lines"), "10"][0]):
            found = LastLines(count)
    if found is None:
        raise HandOver("the kernel does not have this use of the program")
    return found


def compile_stage(stage: KernelStage) -> _native.Stage:
    """Raises `HandOver` for a pattern that only the real program can judge."""
    match stage:
        case LineFilter():
            return _native.Stage.filter(stage)
        case LineRange():
            return _native.Stage.lines(stage.first, stage.last)
        case FirstBytes():
            return _native.Stage.first_bytes(stage.count)
        case CutCharacters():
            return _native.Stage.cut(stage.ranges)
        case CountLines():
            return _native.Stage.count_lines(stage.suffix)
        case Field():
            return _native.Stage.field(ord(stage.separator), stage.number)
        case Sort():
            return _native.Stage.sort(stage.numeric, stage.reverse, stage.unique)
        case Uniq():
            return _native.Stage.uniq(stage.counted)
        case LastLines():
            return _native.Stage.last_lines(stage.count)


def _read_awk(separator: str, program: str) -> Field | None:
    found = _PRINT_FIELD.fullmatch(program)
    return Field(separator, int(found[1])) if found and separator in _PLAIN_SEPARATORS else None


def _read_sort(call: Invocation) -> Sort | None:
    stage = Sort(call.has("numeric-sort"), call.has("reverse"), call.has("unique"))
    is_known = all(name in ("numeric-sort", "reverse", "unique") for name, _ in call.options)
    # Of lines with equal numbers, -u keeps the one that came first.
    return stage if is_known and not (stage.numeric and stage.unique) else None


def _read_head(call: Invocation) -> LineRange | FirstBytes | None:
    found: LineRange | FirstBytes = LineRange(1, 10)
    for name, value in call.options:
        if name not in ("lines", "bytes") or (count := whole_number(value)) is None:
            return None
        found = LineRange(1, count) if name == "lines" else FirstBytes(count)
    return found


def _read_sed(script: str) -> LineRange | None:
    if not (found := _PRINT_LINES.fullmatch(script)):
        return None
    first = int(found[1])
    # A range that ends before it starts still has its first line.
    return LineRange(first, None if found[2] == "$" else max(first, int(found[2] or 0)))


def _read_cut(columns: str) -> CutCharacters | None:
    ranges = []
    for item in columns.split(","):
        if item == "-" or not (found := _COLUMNS.fullmatch(item)):
            return None
        ranges.append((int(found[1] or found[2] or 1) - 1, int(found[1] or found[3] or sys.maxsize)))
    merged: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if start >= end:
            return None
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return CutCharacters(merged)
