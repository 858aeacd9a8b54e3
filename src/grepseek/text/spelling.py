"""When two spellings count as the same."""

import re
import unicodedata
from functools import lru_cache

from grepseek import _native

_STEM_LETTERS = 5


def fold(text: str) -> str:
    """`text` with JSON escapes decoded, no case or accents, straight quotes, and spaces for dashes."""
    return _native.fold_spelling(text.encode(errors="replace"))


def fold_in_place(text: str) -> str:
    """Like `fold`, but every character keeps its offset. Dashes become hyphens, and all digits ASCII."""
    return text.lower() if text.isascii() else "".join(map(_folded_character, text))


@lru_cache(maxsize=1 << 14)
def _folded_character(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if character == "−" or unicodedata.category(character) == "Pd":
        return "-"
    # A raised digit would run into the number before it, and a Chinese comma into the one after it.
    if character.isdigit() or character == "，":
        return character
    return folded if len(folded := fold(character)) == 1 else character


def stem(word: str) -> str:
    """The beginning of a folded word: "directed" and "director" have the same.

    The kernel ranks by a finer stemmer. Trained models are told which words are unseen by this one, and the
    weights that judge their support were fitted on it.
    """
    return word if word.isdigit() else word.removesuffix("s")[:_STEM_LETTERS]


def without_qualifier(title: str) -> str:
    """ "Belly" for "Belly (rapper)"."""
    return re.sub(r"(?<=\S)\s+\([^()]*\)$", "", title)
