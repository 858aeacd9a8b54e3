"""Collects a bounded set of lines worth ranking.

Each query takes only its first matches, so the work for a common word is bounded. Narrower
queries (filters, titles) then reach what a broad one was cut off before. Text as written is asked
for first, since the sketch finds that fastest and it ranks first.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.request import Request, Term
from grepseek.search.assist.source import Lines, LineSource

LINES_A_QUERY = 128
_LINES_A_WORD = 48
_MOST_WORDS = 6
# The sketch narrows a search for any spelling less well than one for a name as written: hardly, for
# everyday words, and not at all for three letters. These bound the bytes that such searches cover.
_REACH = 2_000_000_000
_SHORT_REACH = 128_000_000
_EVERYDAY_WITHIN = 16_000_000
"""A word is an everyday one if this many bytes hold a full query's worth of it."""
# What follows a title in a line: "Title"\n, Title\n and Title (1999 film); then, slower to find,
# Title, Texas and a field of its own.
_TITLE_ENDINGS = ('\\"\\n', "\\n", " (")
_SLOWER_TITLE_ENDINGS = (", ", '",', '"}')
_WORD = re.compile(r"\w+(?:['’.\\]\w+)*")


class Gatherer:
    def __init__(self, source: LineSource, request: Request, *, spelling: bool) -> None:
        self._source, self._spelling = source, spelling
        self._keep, self._limit = request.keep, max(LINES_A_QUERY, request.keep + 1)
        self._found: dict[bytes, Candidate] = {}
        self.subject = replace(request.subject, exact=not spelling)
        self.filters = [replace(term, exact=not spelling) for term in request.filters]
        self._terms = [self.subject, *self.filters]
        self._common_subject: Term | None = None
        self.saw_every_match = True

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._found.values())

    def gather_subject(self) -> None:
        """Lines with the subject. For most names the first query or two return them all."""
        written = replace(self.subject, exact=True)
        found = as_written = self._take([written])
        subject, reach, saw_every_spelling = written, None, False
        if self._spelling and as_written.complete:
            subject = self.subject
            bounded = as_written.span > _REACH and (as_written.lines or self._is_everyday(subject))
            reach = _reach([subject]) or (_REACH if bounded else None)
            found = self._take([subject], within=reach)
            saw_every_spelling = found.complete and found.span == as_written.span
        if not found.complete:
            self._common_subject = subject
            self.saw_every_match = bool(self.filters) and self._take_filtered(subject, reach)
        if not saw_every_spelling:
            self._take_titles(self.subject, self._limit)

    def _take_filtered(self, subject: Term, reach: int | None) -> bool:
        """Lines that pass every filter. Returns whether those were all."""
        found = self._take([subject, *self.filters], within=reach)
        if subject != self.subject and len(found.lines) < self._keep:
            self._take(self._terms, within=_reach(self._terms) or _REACH)
        return found.complete

    def gather_single_filters(self) -> None:
        """Lines that pass any one filter, if the first lines with the subject were not all of them."""
        if self._common_subject is not None and len(self.filters) > 1:
            for term in self.filters:
                self._take([self._common_subject, term], _LINES_A_WORD, _REACH)

    def gather_words(self) -> dict[Term, float]:
        """For a phrase that is absent: lines with its rarer words. Returns each term's rarity."""
        written = [word for text in self.subject.texts for word in _WORD.findall(text)]
        if len(written) < 2:
            return {}
        longest = sorted(dict.fromkeys(written), key=len, reverse=True)[:_MOST_WORDS]
        words = [Term((word,), word=True, exact=not self._spelling) for word in longest if len(word) > 1]
        self._terms = [term for term in (*words, *self.filters) if term.forms[0].strip()]
        found = {term: self._first_lines_of_word(term) for term in self._terms}
        rarity = {
            t: math.log(1 + lines.span / 1000 / len(lines.lines))
            for t, (_, lines) in found.items()
            if lines.lines
        }
        common = sorted(
            (term for term in rarity if not found[term][1].complete), key=lambda term: -rarity[term]
        )
        for term in rarity:
            if found[term][1].complete or term in common[:1]:
                self._add(found[term][1])
        queries = [found[term][0] for term in common]
        for group in [*combinations(queries[:3], 2), *[queries[:4]] * (len(queries) > 2)]:
            self._take(group, _LINES_A_WORD)
        # A title may be part of the phrase, as in "city was Barbara Engel".
        spans = [
            written[start : start + size] for size in (3, 2, 1) for start in range(len(written) - size + 1)
        ]
        if names := [" ".join(span) for span in spans if span[0][0].isupper()][:6]:
            self._take_titles(Term(tuple(names)), _LINES_A_WORD)
        return rarity

    def _take_titles(self, subject: Term, limit: int) -> None:
        """Lines whose title is the subject, alone or qualified."""

        def titled(
            names: Sequence[str], endings: Sequence[str] = _TITLE_ENDINGS, exact: bool = False
        ) -> Term:
            return Term(tuple(f'"{name}{ending}' for name in names for ending in endings), exact=exact)

        short = [name for name in subject.names if len(name.encode()) <= 3]
        for titles, reach in [
            (titled([name for name in subject.names if name not in short]), None),
            (titled(short), _SHORT_REACH),
            (titled(subject.names if self._common_subject else [], _SLOWER_TITLE_ENDINGS), _SHORT_REACH),
            (titled([text for text in subject.texts if 1 < len(text) <= 3], exact=True), None),
        ]:
            if titles.texts and not self._take([titles], limit, reach).complete and self.filters:
                self._take([titles, *self.filters], limit, reach)

    def _is_everyday(self, phrase: Term) -> bool:
        words = (Term((word,), word=True) for form in phrase.forms for word in _WORD.findall(form))
        return not any(
            self._source.first_lines([word], _LINES_A_WORD, _EVERYDAY_WITHIN).complete for word in words
        )

    def _first_lines_of_word(self, term: Term) -> tuple[Term, Lines]:
        """The query that stands for a word, and its lines. A name is respelled only if it is absent."""
        if not term.ignore_case and term.texts[0][0].isupper():
            written = replace(term, exact=True)
            lines = self._source.first_lines([written], _LINES_A_WORD)
            if lines.lines:
                return written, lines
        return term, self._source.first_lines([term], _LINES_A_WORD, _reach([term]))

    def _take(self, terms: Sequence[Term], limit: int | None = None, within: int | None = None) -> Lines:
        return self._add(self._source.first_lines(terms, limit or self._limit, within))

    def _add(self, found: Lines) -> Lines:
        for line in found.lines:
            if line not in self._found:
                self._found[line] = Candidate(line, self._terms)
        return found


def _reach(terms: Sequence[Term]) -> int | None:
    short = all(min(len(form.encode()) for form in term.forms) <= 3 for term in terms)
    return _SHORT_REACH if short else None
