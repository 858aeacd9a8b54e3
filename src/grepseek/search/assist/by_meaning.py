"""Finds the lines that say what a question asks in other words. No vector is kept for any of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from grepseek import _native
from grepseek.search.assist.by_words import WordSearch
from grepseek.search.assist.source import Line
from grepseek.search.assist.wording import Wording

_MOST_ADDED = 40
_LEAST_NEARNESS, _LEAST_NEARNESS_BESIDE_OTHERS = 0.35, 0.25
"""If the nearest passage is no nearer, it is seldom on the subject, and it is better to find nothing."""
_SHARE_OF_THE_BEST, _LEAST_NEARNESS_BESIDE_A_MATCH = 0.5, 0.55
"""How near each passage must be. The second holds too if some passage has every word."""
_WORTH_OF_RELATED_WORDS = 0.5
_FEEDBACK, _LACKING_FOR_FEEDBACK = 0.75, 0.3
"""The first is Rocchio's usual share."""
_LEAST_COSINE, _RELATED_TO_A_WORD = 0.5, 6


def lines_in_other_words(search: WordSearch, found: Sequence[Line]) -> list[Line]:
    """Other lines than those that were `found` by their words. There are none if nothing is near."""
    compiled, known = search.wording.compiled, {line[1] for line in found}
    if compiled.is_long():
        return []
    # In a larger corpus another search is worth its time only for words that no line so far has.
    lacking = compiled.lacking([line[0] for line in (found[:1] if search.is_wide else found)])
    if search.every_line is not None:
        return _nearest(compiled, search.every_line, known, 0 if lacking else _LEAST_NEARNESS_BESIDE_A_MATCH)
    if not lacking or (found and not search.is_small):
        return []
    lines = _with_related_words(search, lacking)
    sought = compiled.part(lacking)
    in_names = [
        line
        for line in (() if search.is_wide else lines)
        if line[1] not in known and len(sought.lacking([line[0]])) < len(lacking)
    ]
    return list(dict.fromkeys([*in_names, *_nearest(compiled, lines, known)]))


def notice_of_meaning(wording: Wording, shown: Sequence[bytes]) -> list[str]:
    words = len(wording.compiled.words())
    count = sum(len(wording.compiled.lacking([line])) == words for line in shown)
    if count == len(shown):
        return (
            ["These share no word with the question, and are only the nearest in meaning."] if shown else []
        )
    return [f"Only near in meaning, with none of the words: {count} of these {len(shown)}."] if count else []


def feedback_for(search: WordSearch, found: Sequence[Line]) -> float:
    """What the best lines have in common is a guess at what was meant, for when none has most of the words.

    In a large corpus it would only favour passages that are repeated.
    """
    if not search.is_wide:
        return 0.0
    compiled = search.wording.compiled
    rarities = [rarity for _, rarity in compiled.words()]
    lacking = sum(rarities[word] for word in compiled.lacking([line[0] for line in found[:1]]))
    return _FEEDBACK if lacking > _LACKING_FOR_FEEDBACK * sum(rarities) else 0.0


def _nearest(
    compiled: _native.Wording, lines: Sequence[Line], known: set[int], least: float = 0
) -> list[Line]:
    nearness = compiled.nearness([line[0] for line in lines])
    scores = [similar + _WORTH_OF_RELATED_WORDS * related for similar, related in nearness]
    if (best := max(scores, default=0)) < (_LEAST_NEARNESS_BESIDE_OTHERS if known else _LEAST_NEARNESS):
        return []
    ranked = sorted(zip(scores, lines, strict=True), key=lambda one: -one[0])
    near = (line for score, line in ranked if score >= max(least, _SHARE_OF_THE_BEST * best))
    return [line for line in near if line[1] not in known][:_MOST_ADDED]


def _with_related_words(search: WordSearch, lacking: Sequence[int]) -> list[Line]:
    wording, words = search.wording, search.wording.compiled.words()
    if wording.language != "en":
        return []
    related = [(words[index][0], _related_to(words[index][0])) for index in lacking]
    widened = wording._replace(spellings=(*wording.spellings, *related))
    return replace(search, wording=widened, is_second_try=True).best_lines()


@lru_cache(4096)
def _related_to(word: str) -> tuple[str, ...]:
    """Its other forms are nearest of all, and are found anyway."""
    chosen = [word]
    for other in _native.related_words(word, _LEAST_COSINE):
        if len(chosen) <= _RELATED_TO_A_WORD and not Wording(" ".join(chosen)).compiled.places_in(other):
            chosen.append(other)
    return tuple(chosen[1:])
