"""Reads a pipeline as subjects, filters, a number of lines, and the stages that then take those."""

import re
from contextlib import suppress
from dataclasses import dataclass

from grepseek import _native
from grepseek._native import HandOver
from grepseek.search.assist.term import Term
from grepseek.search.filters import LineFilter, read_filter
from grepseek.search.inputs import read_input
from grepseek.search.options import Invocation
from grepseek.search.passage import PLACES
from grepseek.search.plan import is_plain_cat
from grepseek.search.stages import FirstBytes, LineRange, read_stage

MOST_LINES = 1000
"""A command that asks for more stays exact. One without `head` gets this many."""

FILE_FIELD = '"file": "'

_ON_A_PLACE = re.compile(rf'"(?:file|{"|".join(PLACES)})": ["\d(\[]')
_MOST_TERMS = 12
_MOST_CONTEXT = 20
_REGEX_SYNTAX = re.compile(r"[\\.+*?()|\[\]{}^$]")
_BYTES_A_LINE = 100
"""Few passages are shorter, so `head -c` is seldom left wanting."""
_COUNTS = "it counts or lists"


class StaysExact(Exception):
    """The message completes "because ..."."""


@dataclass(frozen=True, slots=True)
class Request:
    subjects: tuple[Term, ...]
    """One for each branch of the first filter."""
    filters: tuple[Term, ...]
    scope: tuple[Term, ...]
    """The filters on the fields that give a file or a place in it."""
    keep: int
    needs_every_line: bool
    """A later stage picks from all the matches, so the best few would mislead it."""
    printing: LineFilter
    """The first filter, whose options say how lines are printed."""
    later: list[Invocation]


def read_request(calls: list[Invocation]) -> Request:
    """Raises `StaysExact`."""
    chain = _leading_filters(calls)
    later = calls[is_plain_cat(calls[0]) + len(chain) :]
    scope = [term for call, found in chain if (term := _read_scope(call, found))]
    searches = [(call, found) for call, found in chain if not _read_scope(call, found)]
    subjects = read_branches(*searches[0]) if searches else None
    if not subjects:
        raise StaysExact("its pattern is not plain text or a simple regex")
    filters = [_as_filter(call, found) for call, found in searches[1:]]
    if sum(len(term.texts) for term in (*subjects, *filters)) > _MOST_TERMS:
        raise StaysExact(f"it has more than {_MOST_TERMS} terms")
    first = chain[0][1]
    keep, needs_every_line = _lines_wanted(chain[-1][1].limit, first.context, later)
    if not 0 < keep <= MOST_LINES or max(first.context or [0]) > _MOST_CONTEXT:
        raise StaysExact("it asks for too many lines, or none")
    return Request(tuple(subjects), tuple(filters), tuple(scope), keep, needs_every_line, first, later)


def read_branches(call: Invocation, found: LineFilter) -> list[Term] | None:
    """What each branch of a filter looks for. None if that is not text that could be respelled."""
    texts = _written(call)
    if found.invert or found.whole_line:
        return None
    branches: list[tuple[str, str | None, bool]] = []
    for text, pattern in zip(texts, found.patterns, strict=True):
        if call.has("fixed-strings") or not _REGEX_SYNTAX.search(text):
            branches.append((text, None, False))
        elif more := _native.branches(pattern, found.posix):
            branches += more
        else:
            return None
    ignore_case = found.ignore_case or (found.smart_case and all(map(str.islower, texts)))
    terms = [
        Term((text,), ignore_case, found.word or word, patterns=(pattern,) if pattern else ())
        for text, pattern, word in dict.fromkeys(branches)
    ]
    return terms if all(term.texts[0].isprintable() and term.forms[0].strip() for term in terms) else None


def _leading_filters(calls: list[Invocation]) -> list[tuple[Invocation, LineFilter]]:
    chain: list[tuple[Invocation, LineFilter]] = []
    why = "it does not start with rg or grep"
    try:
        for index, call in enumerate(calls):
            source = read_input(call, first=index == 0)
            if index == 0 and is_plain_cat(call):
                continue
            if call.program not in ("rg", "grep"):
                break
            found = read_filter(call, source)
            if found.output != "lines":
                why = "it prints only the matching parts" if found.output == "matches" else _COUNTS
                break
            if chain and (found.number or found.label or found.context or found.max_columns):
                break
            chain.append((call, found))
            if found.limit or found.context:
                break
    except HandOver:
        why = "of its options or its input"
    if not chain:
        raise StaysExact(why)
    return chain


def _written(call: Invocation) -> list[str]:
    return call.values("regexp") or call.operands[:1]


def _read_scope(call: Invocation, found: LineFilter) -> Term | None:
    return _rigid(call, found) if not found.invert and all(map(_ON_A_PLACE.match, _written(call))) else None


def _as_filter(call: Invocation, found: LineFilter) -> Term:
    branches = read_branches(call, found)
    if not branches or len({branch.word for branch in branches}) > 1:
        return _rigid(call, found)
    if len(branches) == 1:
        return branches[0]
    whole = branches[0]._replace(texts=tuple(branch.texts[0] for branch in branches))
    if any(branch.patterns for branch in branches):
        return whole._replace(patterns=tuple(found.patterns), posix=found.posix)
    return whole


def _rigid(call: Invocation, found: LineFilter) -> Term:
    texts = _written(call)
    return Term(
        tuple(text.encode(errors="replace").decode() for text in texts),
        found.ignore_case or (found.smart_case and all(map(str.islower, texts))),
        found.word,
        patterns=() if found.fixed else tuple(found.patterns),
        posix=found.posix,
        rigid=True,
        invert=found.invert,
        whole_line=found.whole_line,
    )


def _lines_wanted(
    limit: int | None, context: tuple[int, int] | None, later: list[Invocation]
) -> tuple[int, bool]:
    """How many matches the later stages can use, and whether those must be all that there are."""
    for call in later:
        stage = None
        with suppress(HandOver):
            stage = read_stage(call, read_input(call, first=False))
        if isinstance(stage, FirstBytes):
            stage = LineRange(1, -(-stage.count // _BYTES_A_LINE))
        if isinstance(stage, LineRange) and stage.last is not None:
            group = sum(context) + 2 if context else 1
            return min(-(-stage.last // group), limit or stage.last), False
        if call.program in ("cut", "tr", "cat"):
            continue
        if limit is not None:
            break
        if (
            call.program == "wc"
            or call.has("count-matches")
            or (call.program != "uniq" and call.has("count"))
        ):
            raise StaysExact(_COUNTS)
        return MOST_LINES, True
    return limit or MOST_LINES, False
