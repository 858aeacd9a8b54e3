"""Reads a pipeline as subjects, filters, a number of lines, and the stages that then take those."""

import re
from contextlib import suppress
from dataclasses import dataclass

from grepseek import _native
from grepseek._native import HandOver
from grepseek.search.assist.term import Term
from grepseek.search.command.options import Invocation
from grepseek.search.engine.filters import LineFilter, read_filter
from grepseek.search.engine.inputs import read_input
from grepseek.search.engine.plan import is_plain_cat
from grepseek.search.engine.stages import FirstBytes, LineRange, read_stage
from grepseek.search.query import MOST_RANKED, BestPassages
from grepseek.text import PLACES

_ON_A_PLACE = re.compile(rf'"(?:file|{"|".join(PLACES)})": ["\d(\[]')
_MOST_TERMS = 12
_MOST_CONTEXT = 20
_REGEX_SYNTAX = re.compile(r"[\\.+*?()|\[\]{}^$]")
_SUBSTITUTION = re.compile(r"s(\W).*\1.*\1[gI]*")
_BYTES_A_LINE = 100
"""Few passages are shorter, so `head -c` is seldom left wanting."""
_COUNTS = "it counts or lists"


class StaysExact(Exception):
    """The message completes "because ..."."""


@dataclass(slots=True)
class AssistedRequest:
    subjects: tuple[Term, ...]
    """One for each branch of the first filter. A search in plain words has none."""
    filters: tuple[Term, ...]
    scope: tuple[Term, ...]
    """The filters on the fields that give a file or a place in it."""
    keep: int
    needs_every_line: bool
    """A later stage picks from all the matches, so it gets them as the file has them, repeats and all."""
    shortens: bool
    """No later stage looks at the text, so a long passage can be cut down to its match."""
    printing: LineFilter
    """The first filter, whose options say how lines are printed."""
    later: list[Invocation]
    numbered: bool
    """Each line's number in the corpus is needed."""
    per_file: int | None = None
    """Of a search in plain words: how many of the lines each file has."""


def request_in_words(
    asked: BestPassages, scope: tuple[Term, ...], later: list[Invocation]
) -> AssistedRequest:
    """Raises `StaysExact` if the `later` stages would count the best lines, or need all that there are."""
    has_head = bool(later) and later[0].program == "head"
    keep, needs_every_line = _lines_wanted(None, None, later) if has_head else (asked.top, False)
    if needs_every_line or any(map(_counts, later)) or not 0 < keep <= MOST_RANKED:
        raise StaysExact(_COUNTS)
    return AssistedRequest(
        (), (), scope, keep, False, _shortens(later), LineFilter([]), later, asked.numbered, asked.per_file
    )


def read_request(calls: list[Invocation]) -> AssistedRequest:
    """Raises `StaysExact`."""
    chain, why_no_more = _leading_filters(calls)
    later = calls[is_plain_cat(calls[0]) + len(chain) :]
    scope = [_rigid(call, found) for call, found in chain if is_scope(call)]
    searches = [(call, found) for call, found in chain if not is_scope(call)]
    if not searches:
        raise StaysExact(why_no_more)
    if not (subjects := read_branches(*searches[0])):
        raise StaysExact("its pattern is not plain text or a simple regex")
    filters = [as_filter(call, found) for call, found in searches[1:]]
    if len(subjects) + len(filters) > _MOST_TERMS:
        raise StaysExact(f"it has more than {_MOST_TERMS} terms")
    first = searches[0][1] if searches[0][1].context or searches[0][1].max_columns else chain[0][1]
    if any(map(_counts, later)):
        raise StaysExact(_COUNTS)
    keep, needs_every_line = _lines_wanted(chain[-1][1].limit, first.context, later)
    if not 0 < keep <= MOST_RANKED or max(first.context or [0]) > _MOST_CONTEXT:
        raise StaysExact("it asks for too many lines, or none")
    return AssistedRequest(
        tuple(subjects),
        tuple(filters),
        tuple(scope),
        keep,
        needs_every_line,
        _shortens(later),
        first,
        later,
        first.number,
    )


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
    if len(terms) == 1 and terms[0].texts != tuple(texts):
        terms = [terms[0]._replace(shown=texts[0])]
    return terms if all(term.texts[0].isprintable() and term.forms[0].strip() for term in terms) else None


def _leading_filters(calls: list[Invocation]) -> tuple[list[tuple[Invocation, LineFilter]], str]:
    """Those that only choose lines, and why the next stage is not one."""
    chain: list[tuple[Invocation, LineFilter]] = []
    why = "it does not start with a search for text"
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
            is_subject = all(is_scope(earlier) for earlier, _ in chain)
            if chain and (
                found.number or found.label or (not is_subject and (found.context or found.max_columns))
            ):
                break
            chain.append((call, found))
            if found.limit or found.context:
                break
    except HandOver:
        why = "of its options or its input"
    return chain, why


def _written(call: Invocation) -> list[str]:
    return call.values("regexp") or call.operands[:1]


def is_scope(call: Invocation) -> bool:
    return not call.has("invert-match") and all(map(_ON_A_PLACE.match, _written(call)))


def as_filter(call: Invocation, found: LineFilter) -> Term:
    branches = read_branches(call, found)
    if not branches or len(branches) > _MOST_TERMS or len({branch.word for branch in branches}) > 1:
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
        if (wanted := _line_range(call)) and wanted.last is not None:
            group = sum(context) + 2 if context else 1
            return min(-(-wanted.last // group), limit or wanted.last), False
        is_substitution = (
            call.program == "sed"
            and not call.has("quiet")
            and _SUBSTITUTION.fullmatch("".join(call.operands))
        )
        if not (call.program in ("cut", "tr", "cat") or is_substitution):
            return limit or MOST_RANKED, limit is None
    return limit or MOST_RANKED, False


def _line_range(call: Invocation) -> LineRange | None:
    if call.program in ("head", "sed"):
        with suppress(HandOver):
            stage = read_stage(call, read_input(call, first=False))
            if isinstance(stage, FirstBytes):
                return LineRange(1, -(-stage.count // _BYTES_A_LINE))
            return stage if isinstance(stage, LineRange) else None
    return None


def _shortens(later: list[Invocation]) -> bool:
    return all(call.program in ("head", "cat") or _line_range(call) for call in later)


def _counts(call: Invocation) -> bool:
    return call.program == "wc" or (call.program in ("rg", "grep") and call.has("count", "count-matches"))
