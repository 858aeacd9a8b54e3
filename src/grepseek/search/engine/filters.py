"""Reads an `rg` or `grep` stage as something that the kernel can do."""

from dataclasses import dataclass
from typing import Literal

from grepseek._native import HandOver
from grepseek.search.command.options import Invocation, whole_number
from grepseek.search.engine import posix_regex
from grepseek.search.engine.inputs import Input

Output = Literal["lines", "matches", "count", "count matches", "name", "nothing"]

MOST_CONTEXT = 1000

_SETTINGS: dict[str | tuple[str, str | None], dict[str, bool]] = {
    "invert-match": {"invert": True},
    "text": {"as_text": True},
    "line-number": {"number": True},
    "no-line-number": {"number": False},
    "ignore-case": {"ignore_case": True, "smart_case": False},
    "smart-case": {"ignore_case": False, "smart_case": True},
    "case-sensitive": {"ignore_case": False, "smart_case": False},
    "no-ignore-case": {"ignore_case": False},
    "line-regexp": {"whole_line": True, "word": False},
    "heading": {"heading": True},
    "no-heading": {"heading": False},
    "pretty": {"heading": True, "number": True, "colour": True},
    "max-columns-preview": {"preview": True},
    "no-max-columns-preview": {"preview": False},
    ("binary-files", "text"): {"as_text": True},
    ("color", "always"): {"colour": True},
    **{("color", when): {"colour": False} for when in ("never", "auto", None)},
    **{name: {} for name in ("regexp", "no-config", "line-buffered", "no-messages")},
    # These choose among files, and leave the one that there is.
    **{name: {} for name in ("recursive", "dereference-recursive", "hidden", "no-ignore", "follow")},
    **{(name, glob): {} for name in ("glob", "include") for glob in ("*", "*.jsonl", "corpus.jsonl")},
    ("sort", "path"): {},
}
_SYNTAXES = {"fixed-strings", "extended-regexp", "basic-regexp"}
_OUTPUTS: dict[str, Output] = {
    "only-matching": "matches",
    "count": "count",
    "count-matches": "count matches",
    "files-with-matches": "name",
    "quiet": "nothing",
}
_NUMBERS = {"max-count", "max-columns", "context", "before-context", "after-context"}
_NO_SUCH_MIXTURE = "the kernel does not have this combination of options"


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
    output: Output = "lines"
    context: tuple[int, int] | None = None
    """Lines before and after."""
    as_text: bool = False
    label: str | None = None
    """The file's name, if it is printed."""
    heading: bool = False
    number: bool = False
    colour: bool = False
    max_columns: int | None = None
    preview: bool = False


def read_filter(call: Invocation, source: Input) -> LineFilter:
    """Raises `HandOver` for anything that the kernel might not do exactly."""
    found = LineFilter(call.values("regexp") or call.operands[:1], posix=call.program == "grep")
    if not found.patterns or call.broken:
        raise HandOver("an argument is missing")
    if "\n" in "".join(found.patterns):
        raise HandOver("a pattern has several lines")
    syntaxes, outputs, numbers, named = set(), set(), {}, source.in_folder
    for name, value in call.options:
        if name in _SYNTAXES:
            syntaxes.add(name)
        elif (settings := _SETTINGS.get(name, _SETTINGS.get((name, value)))) is not None:
            for field, setting in settings.items():
                setattr(found, field, setting)
        elif name == "word-regexp":
            # In rg the last one wins; in grep -x does.
            found.whole_line &= found.posix
            found.word = not found.whole_line
        elif name in ("with-filename", "no-filename"):
            named = name == "with-filename"
        elif name in _OUTPUTS:
            outputs.add(_OUTPUTS[name])
        elif name in _NUMBERS and (number := whole_number(value)) is not None:
            numbers[name] = number
        elif found.posix and "context" not in numbers and (number := whole_number(name[1:])) is not None:
            numbers["context"] = number
        else:
            raise HandOver(f"the kernel does not have {name if name.startswith('-') else '--' + name}")
    if len(syntaxes) > 1:
        raise HandOver(_NO_SUCH_MIXTURE)
    _choose_output(found, outputs, numbers)
    found.label = source.name if named or found.output == "name" else None
    found.heading &= named
    if found.posix:
        found.patterns = [_translate(pattern, syntaxes, found.ignore_case) for pattern in found.patterns]
    elif any("\udc80" <= one <= "\udcff" for text in found.patterns if not text.isascii() for one in text):
        raise HandOver("the pattern is not UTF-8")
    else:
        found.fixed = bool(syntaxes)
    return found


def _choose_output(found: LineFilter, outputs: set[Output], numbers: dict[str, int]) -> None:
    if outputs == {"matches", "count"}:
        outputs = {"count" if found.posix else "count matches"}
    found.output = outputs.pop() if outputs else "lines"
    found.limit, found.max_columns = numbers.get("max-count"), numbers.get("max-columns") or None
    both = numbers.get("context")
    before, after = numbers.get("before-context", both), numbers.get("after-context", both)
    # grep parts its groups even when it is asked for no lines around them.
    if before or after or (found.posix and (before, after) != (None, None)):
        found.context = before or 0, after or 0
    # ripgrep counts the matches in the context after the last one that -m allows.
    if found.output not in ("lines", "matches") and not (found.context and found.limit):
        found.context, found.number, found.max_columns = None, False, None
    shows_matches = found.colour or found.output in ("matches", "count matches")
    is_bounded_grep = found.posix and (found.word or found.whole_line)
    if (
        outputs
        or found.limit == 0
        or (shows_matches and (found.invert or found.max_columns or is_bounded_grep))
        or (found.context and (found.output != "lines" or max(found.context) > MOST_CONTEXT))
        or (found.context and found.invert and found.limit)
    ):
        raise HandOver(_NO_SUCH_MIXTURE)
    if found.output in ("name", "nothing"):
        found.limit = 1


def _translate(pattern: str, syntaxes: set[str], ignore_case: bool) -> str:
    if "fixed-strings" in syntaxes:
        return posix_regex.translate_fixed(pattern)
    try:
        return posix_regex.translate(pattern, extended="extended-regexp" in syntaxes, ignore_case=ignore_case)
    except posix_regex.Untranslatable:
        raise HandOver("the pattern has syntax that only grep itself can judge") from None
