"""Reads `rg`, `grep` and `head` stages as things that the kernel can do."""

from dataclasses import dataclass

from grepseek._native import HandOver
from grepseek.search import posix_regex
from grepseek.search.options import Invocation

_SWITCHES = {
    "invert-match": "invert",
    "count": "count",
    "line-number": "number",
    "only-matching": "only_matching",
}
_NO_EFFECT = {"regexp", "no-filename", "no-heading", "no-config", "line-buffered", "no-messages"}
_SYNTAXES = {"fixed-strings", "extended-regexp", "basic-regexp"}


@dataclass(slots=True)
class LineFilter:
    """One `rg` or `grep`. Patterns are in ripgrep's syntax, unless `fixed`."""

    patterns: list[str]
    posix: bool = False
    fixed: bool = False
    ignore_case: bool = False
    smart_case: bool = False
    word: bool = False
    whole_line: bool = False
    invert: bool = False
    limit: int | None = None
    number: bool = False
    only_matching: bool = False
    count: bool = False


def read_filter(call: Invocation) -> LineFilter:
    """Raises `HandOver` for anything that the kernel might not do exactly."""
    found = LineFilter(call.values("regexp") or call.operands[:1], posix=call.program == "grep")
    if not found.patterns or call.broken:
        raise HandOver("an argument is missing")
    syntaxes = set()
    for name, value in call.options:
        if name in _SWITCHES:
            setattr(found, _SWITCHES[name], True)
        elif name in ("ignore-case", "smart-case", "case-sensitive", "no-ignore-case"):
            found.ignore_case, found.smart_case = name == "ignore-case", name == "smart-case"
        elif name in ("word-regexp", "line-regexp"):
            # In rg the last one wins; in grep -x does.
            found.whole_line = name == "line-regexp" or (found.posix and found.whole_line)
            found.word = not found.whole_line
        elif name == "no-line-number":
            found.number = False
        elif name == "max-count" and (limit := _whole_number(value)):
            found.limit = limit
        elif name in _SYNTAXES:
            syntaxes.add(name)
        elif name not in _NO_EFFECT and (name, value) != ("color", "never"):
            raise HandOver(f"the kernel does not have {name if name.startswith('-') else '--' + name}")
    bounded_grep = found.posix and (found.word or found.whole_line)
    if len(syntaxes) > 1 or (found.only_matching and (found.invert or found.count or bounded_grep)):
        raise HandOver("the kernel does not have this combination of options")
    if found.posix:
        found.patterns = [_translate(pattern, syntaxes, found.ignore_case) for pattern in found.patterns]
    elif any(
        "\udc80" <= character <= "\udcff"
        for text in found.patterns
        if not text.isascii()
        for character in text
    ):
        raise HandOver("the pattern is not UTF-8")
    else:
        found.fixed = bool(syntaxes)
    return found


def read_head(call: Invocation) -> int:
    """The lines that `head` keeps."""
    counts = [_whole_number(value) if name == "lines" else None for name, value in call.options]
    if None in counts:
        raise HandOver("the kernel's head only keeps a number of lines")
    return counts[-1] or 0 if counts else 10


def _whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdecimal() and len(text) < 19 else None


def _translate(pattern: str, syntaxes: set[str], ignore_case: bool) -> str:
    if "fixed-strings" in syntaxes:
        return posix_regex.translate_fixed(pattern)
    try:
        return posix_regex.translate(pattern, extended="extended-regexp" in syntaxes, ignore_case=ignore_case)
    except posix_regex.Untranslatable:
        raise HandOver("the pattern has syntax that only grep itself can judge") from None
