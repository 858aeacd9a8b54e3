"""Collects a bounded set of lines worth ranking.

Each query takes only its first matches, so the work for a common word is bounded. Narrower
queries (filters, titles) then reach what a broad one was cut off before.
"""

import re
from collections.abc import Iterable, Sequence

from grepseek.search.assist.source import FirstLines, Line, Lines, LineSource
from grepseek.search.assist.term import WORD, Term

LINES_A_QUERY = 128
_LINES_A_WORD = 48
_SELECTIVE_LENGTH = 21
"""The sketch finds text of this length quickly in any case."""
_CAPITAL = re.compile("[A-ZÀ-ÖØ-Þ]")
_REACH = 256_000_000
"""The bytes that a search covers if the sketch can hardly narrow it."""
_EVERYDAY_WITHIN = 16_000_000
"""A word is an everyday one if this many bytes hold a full query's worth of it."""
# What follows a title in a line: "Title"\n, Title\n and Title (1999 film); then Title, Texas and a field
# of its own. Quotations end in the second kind too, so they must not crowd out the first.
_TITLE_ENDINGS = (('\\"\\n', "\\n", " ("), (", ", '",', '"}'))


class Gatherer:
    def __init__(
        self, source: LineSource, terms: Sequence[Term], keep: int, *, numbered: bool, by_word_starts: bool
    ) -> None:
        """`terms` are the subject and then its filters.

        `by_word_starts` has the slowest queries seek their terms at the starts of words, and
        inside words only if that finds no more than `keep` lines.
        """
        self._by_word_starts = by_word_starts
        self._source, self._numbered = source, numbered
        self._keep, self._limit = keep, max(LINES_A_QUERY, keep + 1)
        self._found: dict[int, Line] = {}
        self.subject, *self.filters = terms
        self.common_subject: Term | None = None
        """The subject as it was sought, if it is in too many lines to take them all."""
        self.saw_every_match = True

    def passing(self, terms: Iterable[Term]) -> list[Line]:
        """The lines so far that pass every one of `terms`."""
        lines: Iterable[Line] = self._found.values()
        for is_in in (term.compiled.is_in for term in terms):
            lines = [line for line in lines if is_in(line[0])]
        return list(lines)

    def has_subject(self) -> bool:
        return any(self.subject.compiled.is_in(line[0]) for line in self._found.values())

    def gather_subject(self) -> None:
        """Lines with the subject. For most names the first query returns them all."""
        subject = _as_a_name(self.subject)
        # One word is either rare, and the sketch finds it, or common, and the query soon has enough.
        sought = self._narrowed(subject) if " " in subject.forms[0] else subject
        (found,) = self._take(FirstLines([sought], self._limit))
        if not found.complete:
            self._take_for_a_common_subject(subject, None, found)
        elif subject != self.subject:
            is_bounded = found.span > _REACH and (found.lines or self._is_everyday(subject))
            reach = _REACH if is_bounded else None
            # With fewer capitals it is the same name only as whole words: "wolf", and not "werewolf".
            lower = self.subject._replace(word=True, folded=not self.subject.patterns)
            query = FirstLines([lower], self._limit, reach)
            # The title may have fewer capitals. With only one, the first query has seen it.
            if is_bounded and not self.subject.texts[0][1:].islower():
                (found,) = self._take_titles(self.subject, self._limit, _TITLE_ENDINGS, query)
            else:
                (found,) = self._take(query)
            if not found.complete:
                self._take_for_a_common_subject(lower, reach, None)
        if sought != subject and self.common_subject is None:
            terms = [subject, *self.filters]
            self.saw_every_match = self._take_inside_words(terms, None)
            if self.filters and not self.has_subject():  # The filters can be relaxed only among such lines.
                self._take(FirstLines([subject], self._limit))

    def _take_inside_words(self, terms: Sequence[Term], reach: int | None) -> bool:
        """Unless there are enough lines already. Returns whether every line with `terms` is now known."""
        if len(self.passing(terms)) > self._keep:
            return False
        return self._take(FirstLines(terms, self._limit, reach))[0].complete

    def _narrowed(self, term: Term) -> Term:
        return term.starting_a_word() if self._by_word_starts else term

    def _take_for_a_common_subject(self, subject: Term, reach: int | None, first: Lines | None) -> None:
        """`first` are the lines of the first query, unless they were all that it had."""
        self.common_subject = subject
        # Two or three letters are the start of too many other words for the sketch to narrow anything.
        is_short = len(subject.forms[0]) <= 3 and subject.spelled == "capitalised" and not subject.patterns
        terms = [subject._replace(word=True, folded=True) if is_short else subject, *self.filters]
        sought = list(map(self._narrowed, terms))
        queries = [FirstLines(sought, self._limit, reach)] if self.filters else []
        is_written_in = subject.compiled.is_written_in
        if first and sum(is_written_in(line[0]) for line in first.lines) < self._limit / 2:
            queries.append(FirstLines([subject.in_spelling("as written")], self._limit))
        found = self._take_titles(self.subject, self._limit, _TITLE_ENDINGS, *queries)
        is_complete = bool(self.filters) and found[0].complete
        if is_complete and sought != terms:
            is_complete = self._take_inside_words(terms, reach)
        self.saw_every_match = is_complete and not is_short
        if self.filters and subject.spelled == "capitalised" and len(found[0].lines) < self._keep:
            self._take(FirstLines([self.subject, *self.filters], self._limit, _REACH))

    def gather_single_filters(self) -> None:
        """Lines that pass any one filter, if the first lines with the subject were not all of them."""
        if self.common_subject is not None and len(self.filters) > 1:
            self._take(
                *(FirstLines([self.common_subject, term], _LINES_A_WORD, _REACH) for term in self.filters)
            )

    def gather_with(self, filters: Sequence[Term]) -> None:
        """The first lines with the subject and other filters than its own."""
        if self.common_subject is not None:
            self._take(FirstLines([self.common_subject, *filters], self._limit, _REACH))

    def _take_titles(
        self, subject: Term, limit: int, kinds: Sequence[Sequence[str]], *others: FirstLines
    ) -> list[Lines]:
        """Lines whose title is the subject, alone or qualified. Returns what `others` found meanwhile."""
        title = _titled(subject, [ending for endings in kinds for ending in endings])
        *found, titled = self._take(*others, FirstLines([title], limit))
        if not titled.complete and len(kinds) > 1:
            self._take_titles(subject, limit, kinds[:1])
        if not titled.complete and self.filters:
            self._take(FirstLines([title, *self.filters], limit))
        return found

    def _is_everyday(self, phrase: Term) -> bool:
        words = (
            Term((word,), word=True, folded=True) for form in phrase.forms for word in WORD.findall(form)
        )
        found = self._source.first_lines(
            *(FirstLines([word], _LINES_A_WORD, _EVERYDAY_WITHIN) for word in words)
        )
        return not any(lines.complete for lines in found)

    def _take(self, *queries: FirstLines) -> list[Lines]:
        if self._numbered:
            queries = tuple(query._replace(numbered=True) for query in queries)
        found = self._source.first_lines(*queries)
        for lines in found:
            self._add(lines)
        return found

    def _add(self, found: Lines) -> None:
        self._found |= {line[1]: line for line in found.lines}


def _titled(subject: Term, endings: Sequence[str]) -> Term:
    # A number that is a field of its own is an id, which the sketch leaves out of its titles.
    pairs = [
        (name, end) for name in subject.names for end in endings if not (name[:1].isdigit() and end[0] == '"')
    ]
    return Term(tuple(f'"{name}{end}' for name, end in pairs), folded=True)


def _as_a_name(term: Term) -> Term:
    """Only the spellings that have the term's capitals, if it is short enough for the sketch to need them."""
    is_name = all(len(text) < _SELECTIVE_LENGTH and _CAPITAL.search(text) for text in term.texts)
    return term.in_spelling("capitalised") if is_name and not term.ignore_case else term
