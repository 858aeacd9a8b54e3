"""Answers a request with the best lines, and says what was changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.confined import ConfinedSource, names_files
from grepseek.search.assist.gather import Gatherer
from grepseek.search.assist.rank import best_first, subject_scorer, words_scorer
from grepseek.search.assist.request import Request, Term
from grepseek.search.assist.source import LineSource
from grepseek.search.result import Result


@dataclass(frozen=True, slots=True)
class Parts:
    """What assisted search does. Only the benchmark turns one off, to measure its worth."""

    spelling: bool = True
    ranking: bool = True
    relaxing: bool = True


def assisted_search(
    source: LineSource, request: Request, max_bytes: int, parts: Parts | None = None
) -> Result:
    parts = parts or Parts()
    confined = ConfinedSource(source, request.scope) if request.scope else source
    gatherer = Gatherer(confined, request, spelling=parts.spelling)
    gatherer.gather_subject()
    if any(candidate.passes(gatherer.subject) for candidate in gatherer.candidates):
        shown, notices = _lines_with_subject(gatherer, request.keep, parts)
    elif parts.relaxing:
        shown, notices = _lines_with_words(gatherer, request.keep, parts)
    else:
        shown, notices = [], []
    if any(candidate.passage.file for candidate in shown):
        terms = [request.subject, *request.filters]
        relaxed = [term for term in terms if not all(one.passes(term) for one in shown)]
        if paths := [term for term in relaxed if names_files(term, source)]:
            if others := [term for term in terms if term not in paths]:
                narrower = replace(
                    request, subject=others[0], filters=tuple(others[1:]), scope=(*request.scope, *paths)
                )
                return assisted_search(source, narrower, max_bytes, parts)
            request, shown, notices = replace(request, scope=(*request.scope, *paths)), [], []
    if request.scope and not shown:
        absent = [term for term in request.scope if not source.first_lines([term], 1).lines]
        notices = [
            f"No file or place matches {_listed(absent)}." if absent else "Nothing matches in those files."
        ]
    if any(candidate.shortened for candidate in shown):
        notices.append("Long passages show only the part around the match.")
    stdout = b"".join(candidate.render() for candidate in shown)
    truncated = len(stdout) > max_bytes
    if truncated:
        stdout = stdout[: stdout.rfind(b"\n", 0, max_bytes) + 1 or max_bytes]
    return Result(
        stdout,
        exit_code=0 if shown or request.ends_in_head else 1,
        truncated=truncated,
        notice=" ".join(notices),
        route="assisted",
        explanation=f"assisted search ranked {len(gatherer.candidates)} lines",
    )


def _lines_with_subject(gatherer: Gatherer, keep: int, parts: Parts) -> tuple[list[Candidate], list[str]]:
    subject, filters, notices = gatherer.subject, gatherer.filters, []
    matches = _passing(gatherer.candidates, [subject, *filters])
    emptied = not matches and parts.relaxing
    if emptied:
        gatherer.gather_single_filters()
    pool = _passing(gatherer.candidates, [subject]) if emptied else matches
    if not parts.ranking:
        return pool[:keep], []
    ranked = best_first(pool, subject_scorer(subject, filters))
    shown = ranked[:keep]
    # An article whose title is another spelling must not displace every exact match.
    if (
        exact := next((one for one in ranked if subject.is_written_in(one.line)), None)
    ) and exact not in shown:
        shown[-1] = exact
    if emptied:
        dropped = [term for term in filters if not all(one.passes(term) for one in shown)]
        notices.append(f"No line with {subject} passed every filter; dropped {_listed(dropped)}.")
    terms = [subject, *filters]
    if respelled := [
        t for t in terms if any(one.passes(t) and not t.is_written_in(one.line) for one in shown)
    ]:
        notices.append(f"Other spellings of {_listed(respelled)} were matched too.")
    if len(ranked) > keep or not gatherer.saw_every_match:
        notices.append(f"More lines matched; these are the best {len(shown)}.")
    else:
        shown.sort(key=lambda one: not all(term.is_written_in(one.line) for term in terms))
        if len(shown) < len(pool):
            notices.append("Repeated passages are shown once.")
        elif not notices and shown != pool:
            notices.append("The best lines are first.")
    return shown, notices


def _lines_with_words(gatherer: Gatherer, keep: int, parts: Parts) -> tuple[list[Candidate], list[str]]:
    rarity = gatherer.gather_words()
    words = sorted((term for term in rarity if term not in gatherer.filters), key=lambda term: -rarity[term])
    pool = [one for one in gatherer.candidates if any(one.passes(word) for word in words)]
    if not pool:
        return [], []
    shown = (best_first(pool, words_scorer(gatherer.subject, rarity)) if parts.ranking else pool)[:keep]
    used = [word for word in words if any(one.passes(word) for one in shown)]
    notices = [f"No line holds {gatherer.subject}; these hold some of its words: {_listed(used)}."]
    if dropped := [term for term in gatherer.filters if not all(one.passes(term) for one in shown)]:
        notices.append(f"Also dropped {_listed(dropped)}.")
    return shown, notices


def _passing(candidates: list[Candidate], terms: Sequence[Term]) -> list[Candidate]:
    return [candidate for candidate in candidates if all(map(candidate.passes, terms))]


def _listed(terms: Sequence[Term]) -> str:
    return ", ".join(map(str, terms))
