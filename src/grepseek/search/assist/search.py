"""Answers a request with the best lines, and says what was changed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import pairwise, zip_longest

from grepseek.base import OutOfTime
from grepseek.search.assist.by_meaning import feedback_for, lines_in_other_words, notice_of_meaning
from grepseek.search.assist.by_words import WordSearch
from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.confined import ConfinedSource, names_files
from grepseek.search.assist.defining import Names, defining_lines
from grepseek.search.assist.gather import Gatherer
from grepseek.search.assist.order import Ordered, best_first
from grepseek.search.assist.per_file import best_of_each, fitted, gather_by_file
from grepseek.search.assist.rank import Pool
from grepseek.search.assist.request import AssistedRequest, StaysExact
from grepseek.search.assist.respelled import respelled
from grepseek.search.assist.show import show
from grepseek.search.assist.source import FirstLines, Line, LineSource
from grepseek.search.assist.term import Term
from grepseek.search.assist.typos import corrected, corrections_of, notice_of
from grepseek.search.assist.wording import Wording, words_of
from grepseek.search.engine.execute import Execution
from grepseek.search.file.sketch_file import LARGEST_WITHOUT_WORDS
from grepseek.search.query import Focus
from grepseek.search.result import SHORTENED, Result

_BEST_FIRST = "The best lines are first."
_FEWEST_FOR_A_NEAR_MISS = 3
"""A command that keeps fewer lines has no place to spare."""
_MOST_LOOKED_PAST = 200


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
    order: Ordered = field(default_factory=Ordered)
    """It says how they were reranked."""
    absent_words: tuple[str, ...] = ()


@dataclass(slots=True)
class _Search:
    source: LineSource
    request: AssistedRequest
    execution: Execution
    focus: Focus

    @property
    def enough(self) -> int:
        """So many lines have `keep` new ones among them."""
        return self.request.keep + min(len(self.focus.shown), _MOST_LOOKED_PAST)

    def wording(self, terms: Sequence[Term]) -> Wording:
        return Wording.of(self.focus.question, terms).weighed_in(self.execution)

    def by_words(self, wording: Wording, terms: Sequence[Term]) -> WordSearch:
        size, numbered = self.execution.snapshot.size, self.request.numbered
        return WordSearch(self.source, wording, terms, self.enough, size, numbered)

    def by_subject(self, subject: Term) -> WordSearch:
        return self.by_words(Wording.of(subject.texts[0], []), [])

    def more_by_words(self, wording: Wording, terms: Sequence[Term]) -> list[Line]:
        return replace(self.by_words(wording, terms), beside_others=True).best_lines()

    def with_definitions(self, lines: list[Line], names: Names, terms: Sequence[Term]) -> list[Line]:
        more = defining_lines(self.source, names, lines, terms, numbered=self.request.numbered)
        return list(dict.fromkeys([*lines, *more])) if more else lines

    def in_order(self, pool: Pool) -> Ordered:
        if self.request.needs_every_line:
            return Ordered(sorted(pool.lines, key=lambda line: line[1]))
        per_file = bool(self.request.per_file)
        return best_first(pool, self.request.keep, self.focus, self.execution.deadline, per_file=per_file)

    def candidates(self, lines: Sequence[Line], wording: Wording) -> list[Candidate]:
        return [Candidate(line, wording if self.request.shortens else None) for line in lines]


def assisted_search(
    source: LineSource, request: AssistedRequest, execution: Execution, focus: Focus
) -> Result:
    """Raises `StaysExact` if a later stage needs more lines than can be ranked."""
    search = _Search(source, request, execution, focus)
    choices = [_choose(search, [subject, *request.filters], request.scope) for subject in request.subjects]
    choice = (
        _share(choices, search) if len(choices) > 1 else choices[0] if choices else _choose_by_words(search)
    )
    if request.needs_every_line and (choice.more_matched or _Fit.NOTHING < choice.fit < _Fit.EVERY_FILTER):
        raise StaysExact("a later stage needs every line that matches")
    if choice.more_matched:
        choice.notices.append(f"More lines matched; these are the best {len(choice.lines)}.")
    if any(candidate.shortened for candidate in choice.lines):
        choice.notices.append(SHORTENED)
    result = show(choice.lines, request, execution)
    if choice.lines and not (result.stdout or result.stderr or result.truncated):
        choice.notices.append("The later stages, which match only as written, left none of the lines found.")
    return replace(
        result,
        notice=" ".join(choice.notices),
        route="assisted",
        explanation=f"assisted search ranked {choice.gathered} lines",
        reranker=choice.order.reranker,
        rerank_failure=choice.order.rerank_failure,
        line_numbers=tuple(one.number for one in choice.lines)
        if request.numbered and not request.subjects
        else (),
        absent_words=choice.absent_words,
        absent_in_part=bool(choice.absent_words and request.scope),
    )


def _share(choices: list[_Choice], search: _Search) -> _Choice:
    """The branches of an alternation take turns. One that had to be relaxed gives way to the others."""
    request, fit = search.request, max(choice.fit for choice in choices)
    best = [choice for choice in choices if choice.fit == fit]
    gathered = sum(choice.gathered for choice in choices)
    turns = zip_longest(*(choice.lines for choice in best))
    lines = list({one.identity: one for turn in turns for one in turn if one is not None}.values())
    lines.sort(key=lambda one: one.passage.key in search.focus.shown)
    if request.needs_every_line:
        lines = [
            one for _, one in sorted({one.offset: one for choice in best for one in choice.lines}.items())
        ]
    notices = list(dict.fromkeys(notice for choice in best for notice in choice.notices))
    if absent := [term for term, choice in zip(request.subjects, choices, strict=True) if choice.fit < fit]:
        notices.append(f"No line matched {_listed(absent)}{' and the filters' if request.filters else ''}.")
    more = fit >= _Fit.SUBJECT and (len(lines) > request.keep or any(choice.more_matched for choice in best))
    if sum(bool(choice.lines) for choice in best) > 1 and not request.needs_every_line:
        notices = [
            *(one for one in notices if one != _BEST_FIRST),
            "Each pattern has its share of the lines.",
        ]
    orders = [choice.order for choice in best]
    order = Ordered([], [], max(one.reranker for one in orders), max(one.rerank_failure for one in orders))
    return _Choice(fit, lines[: request.keep], notices, more, gathered, order)


def _choose_by_words(search: _Search) -> _Choice:
    """There is no command, so the question alone chooses."""
    by_words = search.by_words(search.wording([]), search.request.scope)
    lines, absent_words, notices = by_words.best_lines_and_absent_words()
    absent, near = by_words.absent_as_written(absent_words), []
    # The lines so far are worth more than any that these would add.
    with suppress(OutOfTime):
        if corrections := corrections_of(absent, by_words, lines):
            meant = Wording(corrected(by_words.wording.question, corrections))
            by_meant = replace(by_words, wording=meant.weighed_in(search.execution))
            lines, by_words, notices = by_meant.best_lines(), by_meant, [*notices, notice_of(corrections)]
        near = lines_in_other_words(by_words, lines)
    wording, names = by_words.wording, Names.asked_in(by_words.wording.question)
    if per_file := search.request.per_file:
        choice = _choose_in_each_file(search, by_words, lines or near, names, per_file)
    else:
        feedback = feedback_for(by_words, lines)
        lines = search.with_definitions([*lines, *near], names, search.request.scope)
        ordered = search.in_order(Pool(lines, wording, names=names, feedback=feedback))
        shown = search.candidates(ordered.lines[: search.request.keep], wording)
        choice = _Choice(_Fit.EVERY_FILTER, shown, ordered.notices, False, len(lines), ordered)
    if near:
        notices = [*notices, *notice_of_meaning(wording, [one.line for one in choice.lines])]
    return replace(choice, notices=[*notices, *choice.notices], absent_words=tuple(absent))


def _choose_in_each_file(
    search: _Search, by_words: WordSearch, found: list[Line], names: Names, per_file: int
) -> _Choice:
    request, wording, room = search.request, by_words.wording, search.execution.max_bytes
    lines, has_more_files = gather_by_file(by_words, found, per_file, request.keep)
    lines = search.with_definitions(lines, names, request.scope)
    ordered = search.in_order(Pool(lines, wording, names=names))
    best, left_out_files = best_of_each(ordered.lines, per_file, request.keep)
    chosen = search.candidates(best, wording)
    shown = fitted(chosen, wording, room) if request.shortens else chosen
    files, notices = len({one.passage.file for one in shown}), list(ordered.notices)
    if len(shown) < len(chosen):
        notices.append(
            f"More files or passages fit than {room:,} bytes hold; these are from the best {files:,}. "
            "Name other files to see theirs."
        )
    elif has_more_files or left_out_files:
        notices.append(
            f"More files fit; these are the best {files:,}. Ask for more passages, or name other files."
        )
    return _Choice(_Fit.EVERY_FILTER, shown, notices, False, len(lines), ordered)


def _choose(search: _Search, terms: Sequence[Term], scope: Sequence[Term]) -> _Choice:
    source, request = search.source, search.request
    confined = replace(search, source=ConfinedSource(source, scope)) if scope else search
    by_word_starts = search.execution.snapshot.size > LARGEST_WITHOUT_WORDS and not request.needs_every_line
    gatherer = Gatherer(
        confined.source, terms, search.enough, numbered=request.numbered, by_word_starts=by_word_starts
    )
    gatherer.gather_subject()
    if gatherer.has_subject():
        choice = _lines_with_subject(gatherer, confined)
    elif not terms[0].folded and (other := respelled(terms[0], confined.by_subject(terms[0]))):
        choice = _choose(search, [other, *terms[1:]], scope)
        choice.notices.insert(0, f"No line holds {terms[0]}, so {other} was sought.")
        # A stage that needs every match must not be given other lines.
        return replace(choice, fit=min(choice.fit, _Fit.SOME_WORDS)) if request.needs_every_line else choice
    else:
        choice = _lines_with_words(gatherer.subject, gatherer.filters, confined)
    if any(candidate.passage.file for candidate in choice.lines):
        relaxed = [term for term in terms if not all(one.passes(term) for one in choice.lines)]
        if paths := [term for term in relaxed if not term.invert and names_files(term, source)]:
            others, scope = [term for term in terms if term not in paths], (*scope, *paths)
            if others and not others[0].rigid:
                return _choose(search, others, scope)
            choice = _Choice()
    if scope and not choice.lines:
        found = source.first_lines(*(FirstLines([term], 1) for term in scope))
        absent = [term for term, lines in zip(scope, found, strict=True) if not lines.lines]
        choice.notices = [
            f"No file or place matches {_listed(absent)}." if absent else "Nothing matches in those files."
        ]
    return choice


def _lines_with_subject(gatherer: Gatherer, search: _Search) -> _Choice:
    keep, question = search.request.keep, search.focus.question
    subject, filters = gatherer.subject, gatherer.filters
    terms = [subject, *filters]
    # With no question, every candidate has the same words, and their rarity would tell nothing.
    wording = search.wording(terms) if question else Wording.of("", terms)
    kept, loosened = filters, list[Term]()
    lines = gatherer.passing(reversed(terms))
    if emptied := not lines:
        kept, loosened = _relax(gatherer)
        lines = gatherer.passing([subject, *kept])
    if question and gatherer.common_subject and (emptied or not gatherer.saw_every_match):
        lines = list(dict.fromkeys([*lines, *search.more_by_words(wording, [subject, *kept])]))
    names = Names.asked_in(subject.texts[0])
    if not gatherer.saw_every_match:
        lines = search.with_definitions(lines, names, [subject, *kept])
    may_add = question and keep >= _FEWEST_FOR_A_NEAR_MISS and search.request.shortens and not emptied
    is_only_subject = len(search.request.subjects) == 1
    near = _near_misses(gatherer, search, wording) if may_add and is_only_subject else set()
    ordered = search.in_order(Pool([*lines, *near], wording, subject, filters, names))
    ranked, notices = [line for line in ordered.lines if line not in near], ordered.notices
    added = search.candidates([line for line in ordered.lines[:1] if line in near], wording)
    best, is_written_in = ranked[: keep - len(added)], subject.compiled.is_written_in
    # An article whose title is another spelling must not displace every exact match.
    is_bare = not (question or search.focus.shown)
    exact = next((line for line in ranked if is_written_in(line[0])), None) if is_bare else None
    if exact and exact not in best:
        best[-1] = exact
    shown = search.candidates(best, wording)
    if emptied:
        failed = [term for term in filters if not all(one.passes(term) for one in shown)]
        changes = [
            f"{change} {_listed(changed)}"
            for change, changed in (
                ("took the words in any order for", [term for term in failed if term in loosened]),
                ("dropped", [term for term in failed if term not in loosened]),
            )
            if changed
        ]
        notices.insert(0, f"No line with {subject} passed every filter; {' and '.join(changes)}.")
    typed = [term for term in terms if not term.folded]
    if spelled := [t for t in typed if any(not one.has_as_written(t) and one.passes(t) for one in shown)]:
        notices.append(f"Other spellings of {_listed(spelled)} were matched too.")
    more_matched = len(ranked) > len(best) or not gatherer.saw_every_match
    if not (more_matched or search.request.needs_every_line):
        if is_bare:
            shown.sort(key=lambda one: not all(map(one.has_as_written, terms)))
        if len(shown) < len(lines):
            notices.append("Repeated passages are shown once.")
        elif not notices and any(one.offset > later.offset for one, later in pairwise(shown)):
            notices.append(_BEST_FIRST)
    for one in added:
        lacked = _listed([term for term in filters if not one.passes(term)])
        notices.append(f"The last line is no match, since it lacks {lacked}, but it fits the question best.")
        shown.append(one)
    fit = _Fit.SUBJECT if emptied else _Fit.EVERY_FILTER
    return _Choice(fit, shown, notices, more_matched, len(lines), ordered)


def _near_misses(gatherer: Gatherer, search: _Search, wording: Wording) -> set[Line]:
    """Lines that fail only filters that guess at the wording. A name, a number or a regex is no guess."""
    guesses = [
        term
        for term in gatherer.filters
        if not (term.rigid or term.patterns) and all(map(_is_plain, term.texts))
    ]
    if not guesses:
        return set()
    required = [gatherer.subject, *(term for term in gatherer.filters if term not in guesses)]
    lines = {
        *gatherer.passing(required),
        *(search.more_by_words(wording, required) if gatherer.common_subject else ()),
    }
    return {
        line for is_in in (term.compiled.is_in for term in guesses) for line in lines if not is_in(line[0])
    }


def _is_plain(text: str) -> bool:
    return text.islower() and text.replace(" ", "").isalpha()


def _relax(gatherer: Gatherer) -> tuple[list[Term], list[Term]]:
    """For filters that no line passes: what is still asked of a line, and the phrases that were loosened."""
    phrases = {term: words for term in gatherer.filters if len(term.texts) == 1 and (words := words_of(term))}
    loose = {phrase: [Term((word,), folded=True) for word in words] for phrase, words in phrases.items()}
    # First with the other filters, and then without them.
    with_others = [word for term in gatherer.filters for word in loose.get(term, [term])]
    alone = [word for words in loose.values() for word in words]
    for kept in dict.fromkeys([tuple(with_others), tuple(alone)] if loose else []):
        gatherer.gather_with(kept)
        if gatherer.passing([gatherer.subject, *kept]):
            return list(kept), list(loose)
    gatherer.gather_single_filters()
    return [], []


def _lines_with_words(subject: Term, filters: Sequence[Term], search: _Search) -> _Choice:
    if not (words := words_of(subject)):
        return _Choice()
    wording = search.wording([subject, *filters])
    lines = search.by_words(wording, [Term(tuple(words), word=True, folded=True)]).best_lines()
    if not lines:
        return _Choice()
    ordered = search.in_order(Pool(lines, wording, None, filters))
    shown, notices = search.candidates(ordered.lines[: search.request.keep], wording), ordered.notices
    each = [Term((word,), word=True, folded=True) for word in words]
    used = [word for word in each if any(one.passes(word) for one in shown)]
    notices.insert(0, f"No line holds {subject}; these hold some of its words: {_listed(used)}.")
    if "|" in subject.texts[0]:
        notices.append("Its | was taken as text. For alternatives, give each after -e.")
    if dropped := [term for term in filters if not all(one.passes(term) for one in shown)]:
        notices.append(f"Also dropped {_listed(dropped)}.")
    return _Choice(_Fit.SOME_WORDS, shown, notices, False, len(lines), ordered)


def _listed(terms: Sequence[Term]) -> str:
    return ", ".join(map(str, terms))
