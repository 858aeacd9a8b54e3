"""Whether the passages that were read bear on the question at all, judged by their words.

A tiny model answers from whatever it is shown. It learns to decline only after a second search, which it
seldom makes, so its episode declines for it. It is also told which words of the question are still unseen.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from grepseek.search import LONGEST_QUESTION, Wording
from grepseek.text import ASKING_WORDS, fold, stem, without_qualifier

# The weights were fitted with just these left out of the question.
_ASKING_WORDS = ASKING_WORDS | {"long", "many", "much", "often", "old"}
_MOST_WORDS = 64
"""Every brief tool message repeats them, so those of a long question would crowd out the passages."""


class Signs(NamedTuple):
    """Shares from 0 to 1, of the question's telling words unless they say otherwise."""

    unseen: float
    unseen_in_the_best_passage: float
    unseen_names: float
    names_a_title: float
    pairs_seen: float
    """Of all its pairs of neighbouring words."""


_WEIGHTS, _BIAS = Signs(2.6, 2.66, 2.8, -1.89, -2.66), -2.07
"""A logistic regression's, from `python -m benchmarks.tiny.fit_support`."""
_FOR_AN_ANSWER_IN_NO_PASSAGE = 2.0
_MOST_DOUBT = -0.85


def without_verdict(answer: str) -> str:
    """An answer may quote a sentence, and end with "So yes." or "So no."."""
    return re.sub(r"(?<=\S) So (?:yes|no)\.$", "", answer)


def is_supported(question: str, answer: str, passages: Sequence[str]) -> bool:
    return doubt(question, answer, passages) <= _MOST_DOUBT


def doubt(question: str, answer: str, passages: Sequence[str]) -> float:
    """The logarithm of the odds that the corpus has no answer."""
    said = _words(without_verdict(answer))
    is_shown = said.strip() in ("yes", "no") or any(said in _words(each) for each in passages)
    odds = _BIAS + sum(
        weight * sign for weight, sign in zip(_WEIGHTS, signs(question, passages), strict=True)
    )
    return odds + (0 if is_shown else _FOR_AN_ANSWER_IN_NO_PASSAGE)


def signs(question: str, passages: Sequence[str]) -> Signs:
    words = [word for word in telling_words(question) if word.lower() not in _ASKING_WORDS]
    names = [word for word in words if not word[0].islower() and not question.startswith(word)]
    everything = "\n".join(passages)
    titles = (telling_words(without_qualifier(each.partition(": ")[0])) for each in passages)
    pairs, read = list(pairwise(_words(question).split())), _words(everything)
    return Signs(
        _share_not_in(everything, words),
        min(_share_not_in(each, words) for each in passages or [""]),
        _share_not_in(everything, names),
        any(title and not not_in(question, title) for title in titles),
        sum(f" {first} {second} " in read for first, second in pairs) / max(1, len(pairs)),
    )


def _share_not_in(text: str, words: Sequence[str]) -> float:
    return len(not_in(text, words)) / max(1, len(words))


def _words(text: str) -> str:
    """With one space on either side of each."""
    return " ".join(["", *re.findall(r"\w+", fold(text)), ""])


def telling_words(question: str) -> list[str]:
    """As they are written, once each, and without function words."""
    asked = question[:LONGEST_QUESTION].encode(errors="replace").decode()
    telling = {word for word, _ in Wording.of(asked, []).compiled.words()[:_MOST_WORDS]}
    return [word for word in dict.fromkeys(re.findall(r"\w+", asked)) if fold(word) in telling]


def not_in(output: str, words: Sequence[str]) -> list[str]:
    """ "Directed" counts for "director"."""
    shown = fold(output)
    return [word for word in words if stem(fold(word)) not in shown]
