"""Finds the lines that say what a question asks in other words. No vector is kept for any of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from grepseek import _native
from grepseek.search.assist.by_words import WordSearch
from grepseek.search.assist.source import Line
from grepseek.search.assist.wording import Wording

_MOST_ADDED = 40
_LEAST_NEARNESS, _LEAST_SHARE_OF_THE_BEST = 0.35, 0.6
"""Below the first, the nearest passage is seldom on the subject at all."""
_WORTH_OF_RELATED_WORDS = 0.5
_LEAST_COSINE, _RELATED_TO_A_WORD = 0.5, 6


def lines_near_in_meaning(search: WordSearch, found: Sequence[Line]) -> list[Line]:
    """Other lines than those that were `found` by their words. There are none if nothing is near."""
    compiled = search.wording.compiled
    if compiled.is_long() or not compiled.has_meaning():
        return []
    if (candidates := search.every_line) is None:
        candidates = _with_related_words(search, found)
    nearness = compiled.nearness([line[0] for line in candidates])
    scores = [similar + _WORTH_OF_RELATED_WORDS * related for similar, related in nearness]
    if (best := max(scores, default=0)) < _LEAST_NEARNESS:
        return []
    known, least = {line[1] for line in found}, _LEAST_SHARE_OF_THE_BEST * best
    near = [(score, line) for score, line in zip(scores, candidates, strict=True) if score >= least]
    near.sort(key=lambda one: -one[0])
    return [line for _, line in near if line[1] not in known][:_MOST_ADDED]


def _with_related_words(search: WordSearch, found: Sequence[Line]) -> list[Line]:
    """The words that even the best line lacks are sought again, with others that may stand for them."""
    wording = search.wording
    if found and not search.is_small:
        return []
    words, lacking = wording.compiled.words(), wording.compiled.lacking([line[0] for line in found[:1]])
    related = tuple((words[index][0], _related_to(words[index][0])) for index in lacking)
    if not any(others for _, others in related):
        return []
    widened = wording._replace(spellings=(*wording.spellings, *related), inside_words=False)
    return replace(search, wording=widened).best_lines()


@lru_cache(4096)
def _related_to(word: str) -> tuple[str, ...]:
    """Its other forms are nearest of all, and are found anyway."""
    chosen = [word]
    for other in _native.related_words(word, _LEAST_COSINE):
        if len(chosen) <= _RELATED_TO_A_WORD and not Wording(" ".join(chosen)).compiled.places_in(other):
            chosen.append(other)
    return tuple(chosen[1:])
