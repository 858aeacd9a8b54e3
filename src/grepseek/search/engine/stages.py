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


KernelStage = LineFilter | LineRange | FirstBytes | CutCharacters | CountLines


def read_stage(call: Invocation, source: Input) -> KernelStage:
    """Raises `HandOver` for anything that the kernel might not do exactly."""
    if call.program in ("rg", "grep"):
        return read_filter(call, source)
    found: KernelStage | None = None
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
