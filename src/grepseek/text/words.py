"""The scripts that have no spaces between their words, and the English words that say little."""

from functools import lru_cache

from grepseek import _native

CHINESE_AND_JAPANESE = "\u3040-\u30ff\u3400-\u9fff"
"""As the ranges of a regex's class. One of these characters says about as much as a word."""
UNSPACED = f"\u0e00-\u0eff{CHINESE_AND_JAPANESE}"
"""Thai and Lao too, in which a character is a mere letter."""

ASKING_WORDS = frozenset("called date kind known name named type year".split())
"""They say what kind of answer is wanted, and a passage that gives one seldom uses them."""
# The ranker counts these, since they change what is asked, but none is a name or a subject.
_QUALIFIERS = frozenset(
    """after another because before between during each either hers more most neither no nor not one onto
    other out over same some such through under up upon whats within yes""".split()
)


@lru_cache(maxsize=1 << 16)
def is_function_word(word: str) -> bool:
    """Whether a folded word names nothing, as "the" and "during" do. Most of the list is the kernel's."""
    # Stored runs drew their questions with "am" and "doing" as words, and must draw the same when resumed.
    if not (word.isascii() and word.isalpha()) or word in ("am", "doing"):
        return False
    # The kernel writes out any word of a question but a function word.
    return word in _QUALIFIERS or not _native.Wording(word, (), "en", False, (), ()).as_written(word, [0])
