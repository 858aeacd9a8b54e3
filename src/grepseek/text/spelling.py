"""When two spellings count as the same."""

import re

from grepseek import _native

_STEM_LETTERS = 5


def fold(text: str) -> str:
    """`text` with JSON escapes decoded, no case or accents, straight quotes, and spaces for dashes."""
    return _native.fold_spelling(text.encode(errors="replace"))


def stem(word: str) -> str:
    """The beginning of a folded word: "directed" and "director" have the same.

    The kernel ranks by a finer stemmer. Trained models are told which words are unseen by this one, and the
    weights that judge their support were fitted on it.
    """
    return word if word.isdigit() else word.removesuffix("s")[:_STEM_LETTERS]


def without_qualifier(title: str) -> str:
    """ "Belly" for "Belly (rapper)"."""
    return re.sub(r"(?<=\S)\s+\([^()]*\)$", "", title)
