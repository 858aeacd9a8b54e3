"""Answers a request with the best lines, and says what was changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import pairwise, zip_longest

from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.confined import ConfinedSource, names_files
from grepseek.search.assist.gather import Gatherer
from grepseek.search.assist.rank import rank_by_subject, rank_by_words
from grepseek.search.assist.request import Request, StaysExact
from grepseek.search.assist.show import show
from grepseek.search.assist.source import LineSource, Query
from grepseek.search.assist.term import Term
from grepseek.search.execute import Execution
from grepseek.search.result import Result

_BEST_FIRST = "The best lines are first."


@dataclass(frozen=True, slots=True)
class Parts:
    """What assisted search does. Only the benchmark turns one off, to measure its worth."""

    spelling: bool = True
    ranking: bool = True
    relaxing: bool = True


class _Fit(IntEnum):
    NOTHING = 0
    SOME_WORDS = 1
    SUBJECT = 2
    EVERY_FILTER = 3


@dataclass(slots=True)
class _Choice:
    """The lines for one subject."""

    fit: _Fit = _Fit.NOTHING
    lines: list[Candidate] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    more_matched: bool = False
    gathered: int = 0


def assisted_search(
    source: LineSource, request: Request, execution: Execution, parts: Parts | None = None
) -> Result:
    """Raises `StaysExact` if a later stage needs more lines than can be ranked."""
    choices = [
        _choose(source, request, [subject, *request.filters], request.scope, parts or Parts())
        for subject in request.subjects
    ]
    choice = choices[0] if len(choices) == 1 else _share(choices, request)
    if request.needs_every_line and (choice.more_matched or _Fit.NOTHING < choice.fit < _Fit.EVERY_FILTER):
        raise StaysExact("a later stage needs every line that matches")
    if choice.more_matched:
        choice.notices.append(f"More lines matched; these are the best {len(choice.lines)}.")
    if any(candidate.shortened for candidate in choice.lines):
        choice.notices.append("Long passages show only the part around the match.")
    result = show(choice.lines, request, execution)
    if choice.lines and not (result.stdout or result.stderr or result.truncated):
        choice.notices.append("The later stages, which match only as written, left none of the lines found.")
    return replace(
        result,
        notice=" ".join(choice.notices),
        route="assisted",
        explanation=f"assisted search ranked {choice.gathered} lines",
    )


def _share(choices: list[_Choice], request: Request) -> _Choice:
    """The branches of an alternation take turns. One that had to be relaxed gives way to the others."""
    fit = max(choice.fit for choice in choices)
    best = [choice for choice in choices if choice.fit == fit]
    gathered = sum(choice.gathered for choice in choices)
    turns = zip_longest(*(choice.lines for choice in best))
    lines = list({one.identity: one for turn in turns for one in turn if one is not None}.values())
    if request.needs_every_line:
        lines = [
            one for _, one in sorted({one.offset: one for choice in best for one in choice.lines}.items())
        ]
    notices = list(dict.fromkeys(notice for choice in best for notice in choice.notices))
    if absent := [term for term, choice in zip(request.subjects, choices, strict=True) if choice.fit < fit]:
        notices.append(f"No line matched {_listed(absent)}{' and the filters' * bool(request.filters)}.")
    more = fit >= _Fit.SUBJECT and (len(lines) > request.keep or any(choice.more_matched for choice in best))
    if sum(bool(choice.lines) for choice in best) > 1 and not request.needs_every_line:
        notices = [
            *(one for one in notices if one != _BEST_FIRST),
            "Each pattern has its share of the lines.",
        ]
    return _Choice(fit, lines[: request.keep], notices, more, gathered)


def _choose(
    source: LineSource, request: Request, terms: Sequence[Term], scope: Sequence[Term], parts: Parts
) -> _Choice:
    confined = ConfinedSource(source, scope) if scope else source
    gatherer = Gatherer(
        confined, terms, request.keep, numbered=request.printing.number, spelling=parts.spelling
    )
    gatherer.gather_subject()
    if gatherer.has_subject():
        choice = _lines_with_subject(gatherer, request, parts)
    else:
        choice = _lines_with_words(gatherer, request, parts) if parts.relaxing else _Choice()
    if any(candidate.passage.file for candidate in choice.lines):
        relaxed = [term for term in terms if not all(one.passes(term) for one in choice.lines)]
        if paths := [term for term in relaxed if not term.invert and names_files(term, source)]:
            others, scope = [term for term in terms if term not in paths], (*scope, *paths)
            if others and not others[0].rigid:
                return _choose(source, request, others, scope, parts)
            choice = _Choice()
    if scope and not choice.lines:
        found = source.first_lines(*(Query([term], 1) for term in scope))
        absent = [term for term, lines in zip(scope, found, strict=True) if not lines.lines]
        choice.notices = [
            f"No file or place matches {_listed(absent)}." if absent else "Nothing matches in those files."
        ]
    choice.gathered = len(gatherer)
    return choice


def _lines_with_subject(gatherer: Gatherer, request: Request, parts: Parts) -> _Choice:
    keep = request.keep
    subject, filters, notices = gatherer.subject, gatherer.filters, []
    terms = [subject, *filters]
    pool = gatherer.passing(reversed(terms))
    if emptied := not pool and parts.relaxing:
        gatherer.gather_single_filters()
        pool = gatherer.passing([subject])
    fit = _Fit.SUBJECT if emptied else _Fit.EVERY_FILTER
    in_file_order = request.needs_every_line or not parts.ranking
    ranked = (
        sorted(pool, key=lambda line: line[1]) if in_file_order else rank_by_subject(pool, subject, filters)
    )
    best, is_written_in = ranked[:keep], subject.compiled.is_written_in
    # An article whose title is another spelling must not displace every exact match.
    if (exact := next((line for line in ranked if is_written_in(line[0])), None)) and exact not in best:
        best[-1] = exact
    shown = [Candidate(line, terms if request.shortens else None) for line in best]
    if emptied:
        dropped = [term for term in filters if not all(one.passes(term) for one in shown)]
        notices.append(f"No line with {subject} passed every filter; dropped {_listed(dropped)}.")
    if respelled := [t for t in terms if any(not one.has_as_written(t) and one.passes(t) for one in shown)]:
        notices.append(f"Other spellings of {_listed(respelled)} were matched too.")
    more_matched = len(ranked) > keep or not gatherer.saw_every_match
    if not (more_matched or in_file_order):
        shown.sort(key=lambda one: not all(map(one.has_as_written, terms)))
        if len(shown) < len(pool):
            notices.append("Repeated passages are shown once.")
        elif not notices and any(one.offset > later.offset for one, later in pairwise(shown)):
            notices.append(_BEST_FIRST)
    return _Choice(fit, shown, notices, more_matched)


def _lines_with_words(gatherer: Gatherer, request: Request, parts: Parts) -> _Choice:
    keep = request.keep
    rarity = gatherer.gather_words()
    words = sorted((term for term in rarity if term not in gatherer.filters), key=lambda term: -rarity[term])
    pool = [line for line in gatherer.passing([]) if any(word.compiled.is_in(line[0]) for word in words)]
    if not pool:
        return _Choice()
    ranked = rank_by_words(pool, gatherer.subject, rarity) if parts.ranking else pool
    shown = [Candidate(line, list(rarity) if request.shortens else None) for line in ranked[:keep]]
    used = [word for word in words if any(one.passes(word) for one in shown)]
    notices = [f"No line holds {gatherer.subject}; these hold some of its words: {_listed(used)}."]
    if "|" in gatherer.subject.texts[0]:
        notices.append("Its | was taken as text. For alternatives, give each after -e.")
    if dropped := [term for term in gatherer.filters if not all(one.passes(term) for one in shown)]:
        notices.append(f"Also dropped {_listed(dropped)}.")
    return _Choice(_Fit.SOME_WORDS, shown, notices)


def _listed(terms: Sequence[Term]) -> str:
    return ", ".join(map(str, terms))
