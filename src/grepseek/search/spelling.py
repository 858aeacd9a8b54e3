"""When two spellings count as the same."""

from grepseek import _native


def fold(text: str) -> str:
    """`text` with JSON escapes decoded, no case or accents, straight quotes, and spaces for dashes."""
    return _native.fold_spelling(text.encode(errors="replace"))
