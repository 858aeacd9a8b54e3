"""An answer's sources: the passages that the model saw and that hold it."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from grepseek.agent.trajectory import Source, ToolTurn, Turn
from grepseek.search import count_words
from grepseek.text import PLACES, Passage, fold

NO_SOURCE = "No passage that the model saw holds this answer."
CLOSEST = "The closest passages, in which the model found no answer"

_AROUND = 120
"""Characters kept on either side of the answer."""
_NO_MEANING = str.maketrans("", "", '",*`')
_ARTICLE = re.compile(r"^(?:the|an?) ")
_PLACE = re.compile(rf'(?<=\S) \[[^][]+, (?:{"|".join(PLACES)}) [^][,]+\][".]*$')
"""It follows a passage as the model sees it, and a quotation may run on into it."""
_VERDICT = re.compile(r"(?<=\S) So (?:yes|no)\.$")


def without_verdict(answer: str) -> str:
    """An answer may quote a sentence, and end with "So yes." or "So no."."""
    return _VERDICT.sub("", answer)


def find_sources(answer: str, turns: Iterable[Turn]) -> list[Source]:
    """In the order seen. That a passage holds the answer does not prove that it supports it."""
    wanted = _ARTICLE.sub("", _comparable(_PLACE.sub("", answer)).strip(" .!?;:'"))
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
    shown = _shown(turns, lambda line: bool(line.strip()) and not line.startswith("[... output"))
    # A count is no passage.
    return _distinct((each for each in shown if any(map(str.isalpha, each.text))), "")


def _shown(turns: Iterable[Turn], is_wanted: Callable[[str], bool]) -> Iterator[Passage]:
    for turn in turns:
        if not isinstance(turn, ToolTurn) or turn.result is None:
            continue
        # The model's copy has the same lines, but may be cut short, and shows passages without their ids.
        shown = json.loads(turn.content)["stdout"].split("\n")
        yield from (hit for line, hit in zip(shown, turn.result.hits, strict=False) if is_wanted(line))


def _distinct(passages: Iterable[Passage], wanted: str) -> list[Source]:
    sources: list[Source] = []
    for passage in passages:
        if (source := {**source_of(passage), "text": _excerpt(passage.visible_text, wanted)}) not in sources:
            sources.append(source)
    return sources


def place(fields: Mapping[str, Any]) -> str:
    """As in "notes/plan.pdf, page 3". Empty for a passage or a source that names no file."""
    if not isinstance(fields.get("file"), str):
        return ""
    return ", ".join([fields["file"], *(f"{unit} {fields[unit]}" for unit in PLACES if unit in fields)])


def place_or_id(source: Mapping[str, Any]) -> str:
    return place(source) or (f"id {source['id']}" if "id" in source else "")


def citation(source: Source) -> str:
    """One line for a person."""
    where = place_or_id(source)
    label = f"{where} ({source['title']})" if where and source["title"] else where or source["title"]
    number = f"[{source['number']}] " if "number" in source else ""
    return f"{number}{label}: {source['text']}" if label else f"{number}{source['text']}"


def source_of(passage: Passage) -> Source:
    known = {"id": passage.id, **{key: passage.fields.get(key) for key in ("file", *PLACES)}}
    where = {key: value for key, value in known.items() if isinstance(value, str | int)}
    return {**where, "title": passage.title, "text": passage.visible_text}


def _comparable(text: str) -> str:
    return " ".join(fold(text).translate(_NO_MEANING).split())


def _holds(text: str, wanted: str) -> bool:
    return count_words(_comparable(text), wanted) > 0


def _excerpt(text: str, wanted: str) -> str:
    """The text around the answer, or its start if the answer is in the title."""
    text = " ".join(text.split())
    start = end = 0
    if wanted and _holds(text, wanted):
        # Folding changes lengths, so the place is found by halving.
        ends = range(len(text) + 1)
        end = bisect_left(ends, True, key=lambda at: _ends_within(text, at, wanted))
        start = text.rfind(" ", 0, max(0, end - len(wanted) - _AROUND)) + 1
        start = max(start, end - len(wanted) - 2 * _AROUND)
    stop = end + _AROUND * (1 if end else 2)
    stop = space if (space := text.find(" ", stop, stop + 30)) >= 0 else stop
    return "… " * (start > 0) + text[start:stop] + " …" * (stop < len(text))


def _ends_within(text: str, end: int, wanted: str) -> bool:
    """Whether the answer is in `text[:end]`, and not just as the start of a word that goes on."""
    word_goes_on = text[end : end + 1].isalnum()
    return _holds(text[:end] + "x" * word_goes_on, wanted)
