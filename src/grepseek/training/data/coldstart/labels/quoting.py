"""Choosing the few words of a passage to quote."""

import re
from collections.abc import Iterable
from functools import cache, partial
from itertools import islice

from grepseek.text import is_function_word, stem
from grepseek.training.data.coldstart.searches import ShownLine
from grepseek.training.data.worded_text import Span, WordedText

_CONTEXT_WORDS = 10
_MAX_FOCUSES = 6
_CLAUSE_BREAK = re.compile(r"[,;:()]\s|\s\(|\)")
_ABOUT_TIME = re.compile(
    r"\b(first|earlier|earliest|later|older|oldest|younger|youngest|recently|newer)\b", re.I
)
_CONJUNCTIONS = ("and", "or", "but", "of", "as", "that", "which", "who")
_UNFINISHED = ("best", "known", "born", "based", "located", "including", "called", "named", "such")
_COPULAS = ("is", "was", "are", "were")


def excerpt_around(line: ShownLine, phrase: WordedText, asked: WordedText) -> str | None:
    """The words around `phrase` that bear most on the question. None if only the title has it."""
    return _best(line.body, line.body.find(phrase), asked.stems - line.subject.stems)


def excerpt_about(line: ShownLine, asked: WordedText, settled: frozenset[str]) -> str | None:
    """The words that bear most on what is not yet `settled`, or else those that say what the subject is."""
    words = line.body.words
    topics = asked.stems - line.subject.stems
    topics = topics - settled or topics
    dated = [at for at, word in enumerate(words) if len(word) == 4 and word.isdigit() and word < "2100"]
    if dated and not settled and _ABOUT_TIME.search(asked.text):
        return _best(line.body, [(at, at + 1) for at in dated[:3]], topics)
    topical = [
        (at, at + 1) for at, word in enumerate(words) if stem(word) in topics and not is_function_word(word)
    ]
    defining = [(at, min(at + 4, len(words))) for at, word in enumerate(words) if word in _COPULAS][:1]
    return _best(line.body, topical if settled and topical else defining + topical, topics)


def _best(body: WordedText, focuses: Iterable[Span], topics: frozenset[str]) -> str | None:
    edge = cache(partial(_edge, body))
    windows = [
        (_merit(body, window, topics) + edge(window[0]) + edge(window[1]) - 0.3 * rank, window)
        for rank, focus in enumerate(islice(focuses, _MAX_FOCUSES))
        for window in _windows(body, focus)
    ]
    if not windows:
        return None
    start, end = max(windows, key=lambda each: each[0])[1]
    text = body.spelled(start, end)
    if text.count("(") > text.count(")") and body.gap(end).lstrip('"').startswith(")"):
        text += ")"
    if body.gap(end).startswith("%"):
        text += "%"
    # The excerpt goes inside quotation marks of its own.
    return re.sub(r'["“”]', "", body.gap(start)[-1:].strip("( -–—/[',") + text)


def _windows(body: WordedText, focus: Span) -> list[Span]:
    first, last = focus
    while first > 0 and focus[0] - first < _CONTEXT_WORDS and not body.starts_sentence(first):
        first -= 1
    while last < len(body) and last - focus[1] < _CONTEXT_WORDS and not body.starts_sentence(last):
        last += 1
    return [
        (start, end)
        for start in range(first, focus[0] + 1)
        for end in range(focus[1], last + 1)
        if focus[0] - start + end - focus[1] <= _CONTEXT_WORDS
    ]


def _merit(body: WordedText, window: Span, topics: frozenset[str]) -> float:
    start, end = window
    words, text = body.words[start:end], body.spelled(start, end)
    open_brackets = text.count("(") - text.count(")") - body.gap(end).startswith(")") * ("(" in text)
    return (
        1.2 * min(4, len(topics.intersection(map(stem, words))))
        + (words[0] in _COPULAS)
        - 2 * (words[0] in _CONJUNCTIONS)
        - 3 * (is_function_word(words[-1]) or words[-1] in _UNFINISHED)
        - 3 * (open_brackets != 0)
        - 0.7 * max(0, 5 - len(words))
        - 0.05 * len(words)
    )


def _edge(body: WordedText, position: int) -> float:
    """How good a place this is to start or stop quoting."""
    if position in (0, len(body)) or body.starts_sentence(position):
        return 2
    gap = body.gap(position)
    if " " not in gap or (gap == ", " and body.words[position].isdigit()):
        return -4
    if _CLAUSE_BREAK.search(gap):
        return 1.5
    if body.is_name(position - 1) and body.is_name(position):
        return -3
    return 0.5 if is_function_word(body.words[position]) else -0.5
