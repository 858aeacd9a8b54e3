"""Orders lines by the kernel's scores, which go by their text alone."""

from collections.abc import Mapping, Sequence
from functools import partial

from grepseek import _native
from grepseek.search.assist.candidate import LONGEST_TEXT, Candidate
from grepseek.search.assist.source import Line
from grepseek.search.assist.term import Term


def rank_by_subject(lines: list[Line], subject: Term, filters: Sequence[Term]) -> list[Line]:
    read, terms = partial(_read, lines, [subject, *filters]), [term.compiled for term in filters]
    order = _native.rank_by_subject([line[0] for line in lines], LONGEST_TEXT, read, subject.compiled, terms)
    return [lines[index] for index in order]


def rank_by_words(lines: list[Line], phrase: Term, rarity: Mapping[Term, float]) -> list[Line]:
    """For a phrase that is absent."""
    read, words = partial(_read, lines, list(rarity)), [(term.compiled, rarity[term]) for term in rarity]
    order = _native.rank_by_words([line[0] for line in lines], LONGEST_TEXT, read, phrase.compiled, words)
    return [lines[index] for index in order]


def _read(lines: list[Line], terms: Sequence[Term], index: int) -> tuple[str, str, bytes]:
    candidate = Candidate(lines[index], terms)
    return candidate.passage.title, candidate.shown, candidate.identity.encode(errors="replace")
