"""Filters that name files. These are never dropped: another file's text is no answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grepseek.search.assist.candidate import Candidate
from grepseek.search.assist.request import Term
from grepseek.search.assist.source import Lines, LineSource
from grepseek.search.spelling import fold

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

    def first_lines(self, terms: Sequence[Term], limit: int, within: int | None = None) -> Lines:
        return self.source.first_lines([*terms, *self.scope], limit, within)


def names_files(term: Term, source: LineSource) -> bool:
    """Whether it is in files' names and not in their text. One that is like a path need be in neither."""
    found = [Candidate(line, [term]) for line in source.first_lines([term], _LINES_SAMPLED).lines]
    in_names = [one for one in found if term.is_in(one.passage.file, fold(one.passage.file))]
    if any(map(_LIKE_A_PATH.search, term.texts)):
        return bool(in_names) or not found or any('":' in text for text in term.texts)
    return bool(in_names) and not any(term.is_in(one.passage.text, one.text) for one in found)
