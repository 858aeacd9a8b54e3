"""An answer's sources: the passages that the model saw and that hold it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator

from grepseek.agent.trajectory import Source, ToolTurn, Turn
from grepseek.search import count_words
from grepseek.text import Passage, excerpt, excerpt_in_pieces, fold, source_of, without_place

NO_SOURCE = "No passage that the model saw holds this answer."
CLOSEST = "The closest passages"

_AROUND = 120
"""Characters kept on either side of the answer."""
_NO_MEANING = str.maketrans("", "", '",*`')
_ARTICLE = re.compile(r"^(?:the|an?) ")


def find_sources(answer: str, turns: Iterable[Turn]) -> list[Source]:
    """In the order seen. That a passage holds the answer does not prove that it supports it."""
    wanted = _ARTICLE.sub("", _comparable(without_place(answer)).strip(" .!?;:'"))
    # A "no" in a passage has nothing to do with the answer "no".
    if wanted in ("", "yes", "no"):
        return []
    shown = _shown(turns, lambda line: wanted in _comparable(line))
    held = (
        each
        for each in shown
        # A quotation may take in the title before the text, and the marks between a table's rows.
        if _holds(f"{each.title}\n{each.text}", wanted) or _holds(each.readable(), wanted)
    )
    return _distinct(held, wanted)


def passages_read(turns: Iterable[Turn]) -> list[Source]:
    """The start of each, in the order seen."""
    shown = _shown(turns, lambda line: bool(line.strip()))
    # A count is no passage.
    return _distinct((each for each in shown if any(map(str.isalpha, each.text))), "")


def source_around(passage: Passage, marked: tuple[int, int] | None = None) -> Source:
    """With the text around a stretch of its visible text, which is marked, or else with its start."""
    if marked is None:
        return {**source_of(passage), "text": _excerpt(passage.visible_text, "")}
    pieces = excerpt_in_pieces(passage.visible_text, marked[0] - _AROUND, marked[1] + _AROUND, [marked])
    before, words, after = (re.sub(r"\s+", " ", piece) for piece in pieces)
    return {
        **source_of(passage),
        "text": before + words + after,
        "marked": [len(before), len(before + words)],
    }


def _shown(turns: Iterable[Turn], is_wanted: Callable[[str], bool]) -> Iterator[Passage]:
    for turn in turns:
        if isinstance(turn, ToolTurn) and turn.result is not None:
            pairs = zip(turn.lines_shown, turn.result.hits, strict=False)
            yield from (hit for line, hit in pairs if is_wanted(line))


def _distinct(passages: Iterable[Passage], wanted: str) -> list[Source]:
    sources: list[Source] = []
    for passage in passages:
        if (source := {**source_of(passage), "text": _excerpt(passage.visible_text, wanted)}) not in sources:
            sources.append(source)
    return sources


def _comparable(text: str) -> str:
    return " ".join(fold(text).translate(_NO_MEANING).split())


def _holds(text: str, wanted: str) -> bool:
    return count_words(_comparable(text), wanted) > 0


def _excerpt(text: str, wanted: str) -> str:
    """The text around the answer, or its start if the answer is in the title."""
    text = " ".join(text.split())
    if not (wanted and _holds(text, wanted)):
        return excerpt(text, 0, 2 * _AROUND)
    # Folding changes lengths, so the place is found by halving.
    end = bisect_left(range(len(text) + 1), True, key=lambda at: _ends_within(text, at, wanted))
    return excerpt(text, end - len(wanted) - _AROUND, end + _AROUND)


def _ends_within(text: str, end: int, wanted: str) -> bool:
    """Whether the answer is in `text[:end]`, and not just as the start of a word that goes on."""
    word_goes_on = text[end : end + 1].isalnum()
    return _holds(f"{text[:end]}x" if word_goes_on else text[:end], wanted)
