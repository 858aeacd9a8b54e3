"""Which words of a question a text lacks. A tiny model is told them, to decide whether to search on."""

import re
from collections.abc import Sequence

from grepseek.search import LONGEST_QUESTION, Wording
from grepseek.text import fold, stem

_MOST_WORDS = 64
"""Every brief tool message repeats them, so those of a long question would crowd out the passages."""


def telling_words(question: str) -> list[str]:
    """As they are written, once each, and without function words."""
    asked = question[:LONGEST_QUESTION].encode(errors="replace").decode()
    telling = {word for word, _ in Wording.of(asked, []).compiled.words()[:_MOST_WORDS]}
    return [word for word in dict.fromkeys(re.findall(r"\w+", asked)) if fold(word) in telling]


def not_in(output: str, words: Sequence[str]) -> list[str]:
    """ "Directed" counts for "director"."""
    shown = fold(output)
    return [word for word in words if stem(fold(word)) not in shown]
