"""Refuses awk programs that write, run commands or open files.

Only code counts: `/system/` and `"a > b"` are harmless. But awks disagree on where some regexes
start and end, so every reading of the program is checked.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from grepseek.search.command.parsing import Refusal

_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*"?|[A-Za-z_]\w*|0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\+\+|--|\|\||[<>]=|\S|\n""",
    re.ASCII,
)
_REGEX_BODY = re.compile(r"(?:[^/\\]|\\.)*/")
_OPEN_BRACKET = re.compile(r"\[(?!\^?[^\]\[\\^][^\]\[\\]*\])")
_STARTS_EXPRESSION = {"print", "printf", "return", "else", "do", "case", "exit", "in"}
_FORBIDDEN = {
    "system": "system() runs other programs",
    "|": "a | inside awk runs other programs",
    "@": "@ loads other code",
    **dict.fromkeys(["ARGV", "SYMTAB", "extension"], "changing awk's arguments opens other files"),
}


class _Reading(NamedTuple):
    position: int = 0
    previous: str = ";"
    depth: int = 0
    """Of parentheses and brackets."""
    condition_depth: int | None = None
    """Of the parenthesis after `if`, `while` or `for`. Only after that one can a regex start."""
    print_depth: int | None = None
    after_getline: bool = False


def check_awk_program(program: str) -> None:
    if re.search(r"\\\s*\n", program):
        _refuse("awks differ on a backslash at the end of a line")
    waiting, seen = [_Reading()], set()
    while waiting:
        reading = waiting.pop()
        if reading not in seen:
            seen.add(reading)
            waiting += _continuations(program, reading)
        if len(seen) > 50_000:
            _refuse("it is too intricate to check")


def _refuse(reason: str) -> None:
    raise Refusal(f"this awk program is not available: {reason}. Only read the input and print.")


def _continuations(program: str, reading: _Reading) -> Iterator[_Reading]:
    found = _TOKEN.search(program, reading.position)
    if found is None:
        return
    if found[0] == "#":
        if (end := program.find("\n", found.end())) >= 0:
            yield reading._replace(position=end)
        return
    token, previous = found[0], reading.previous
    reading = reading._replace(position=found.end(), previous=token)
    if token in _FORBIDDEN:
        _refuse(_FORBIDDEN[token])
    if token in (">", ">=") and reading.print_depth == reading.depth:
        _refuse("> after print writes a file. Put a comparison in parentheses")
    if token == "<" and reading.after_getline:
        _refuse("getline < reads a file")
    if token == "/":
        operand = (previous[-1].isalnum() or previous[-1] in '_."])') and previous not in _STARTS_EXPRESSION
        unsure = previous in ("condition", "\n", "++", "--", "$", "length", "getline", *_STARTS_EXPRESSION)
        if unsure or not operand:
            yield from (
                reading._replace(position=end, previous="]") for end in _regex_ends(program, found.end())
            )
        if not (unsure or operand):
            return
    elif token in ("if", "while", "for"):
        reading = reading._replace(condition_depth=reading.depth)
    elif token in ("(", "[", ")", "]"):
        reading = reading._replace(depth=reading.depth + (1 if token in "([" else -1))
        if token == ")" and reading.depth == reading.condition_depth:
            reading = reading._replace(previous="condition", condition_depth=None)
    elif token in ("print", "printf"):
        reading = reading._replace(print_depth=reading.depth)
    elif token == "getline":
        reading = reading._replace(after_getline=True)
    elif token in ";{}":
        reading = reading._replace(print_depth=None, after_getline=False)
    yield reading


def _regex_ends(program: str, start: int) -> Iterator[int]:
    """A slash inside [...] ends the regex for some awks and not for others."""
    end = start
    while body := _REGEX_BODY.match(program, end):
        end = body.end()
        yield end
        if not _OPEN_BRACKET.search(re.sub(r"\[:\w+:\]", "x", program[start:end])):
            return
