"""Filters that name files. These are never dropped: another file's text is no answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.source import Cover, Covered, FirstLines, Lines, LineSource, Lookup
from grepseek.search.assist.term import Term

_LIKE_A_PATH = re.compile(
    r'"(?:file|id)": ?"|\.(?:pdf|docx?|xlsx?|pptx?|odt|epub|rtf|eml|mbox|ipynb|md|txt|csv|tsv|html?|jsonl?)\b'
    r"|^[\w.-]+(?:/[\w .-]*)+$|^(?=.*\d)[^\W_][\w.-]*_[\w.-]+$",
    re.IGNORECASE,
)
_LINES_SAMPLED = 48


@dataclass(frozen=True, slots=True)
class ConfinedSource:
    """Only the lines of `source` that pass every one of `scope`."""

    source: LineSource
    scope: Sequence[Term]

    def first_lines(self, *queries: FirstLines) -> list[Lines]:
        return self.source.first_lines(*(one._replace(terms=[*one.terms, *self.scope]) for one in queries))

    def best_lines(self, cover: Cover) -> list[Covered]:
        return self.source.best_lines(cover._replace(terms=[*cover.terms, *self.scope]))

    def absent_words(self, lookup: Lookup) -> set[int]:
        return self.source.absent_words(lookup._replace(terms=[*lookup.terms, *self.scope]))


def names_files(term: Term, source: LineSource) -> bool:
    """Whether it is in files' names and not in their text. One that is like a path need be in neither."""
    found = [
        Candidate(line, None) for line in source.first_lines(FirstLines([term], _LINES_SAMPLED))[0].lines
    ]
    in_names = [one for one in found if term.compiled.is_in(one.passage.file.encode(errors="replace"))]
    if any(map(_LIKE_A_PATH.search, term.texts)):
        return bool(in_names) or not found or any('":' in text for text in term.texts)
    return bool(in_names) and not any(term.compiled.is_in(one.passage.text.encode()) for one in found)
