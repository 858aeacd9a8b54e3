"""Mends what typesetting does to a PDF's words."""

import re
import unicodedata
from collections.abc import Container, Iterable

BROKEN = "\ufffe"
"""What PDFium puts for a hyphen at the end of a line, which may or may not belong to the word."""

_MARKS = dict(
    zip(
        "¨ˆ˜¯˘˙˚˝ˇ¸´`",
        "\u0308\u0302\u0303\u0304\u0306\u0307\u030a\u030b\u030c\u0327\u0301\u0300",
        strict=True,
    )
)
# TeX draws an accent and then its letter. The last two also serve as quotation marks and apostrophes.
_LOOSE_ACCENT = re.compile(
    r"[¨ˆ˜¯˘˙˚˝ˇ¸] ?[A-Za-zıȷ]|[cCsStT]¸|´[AEIOUYaeiouyıcnz]"
    r"|(?<=[A-Za-z])`[aeiouı]|(?<!\S)`[aAe](?=[ ,]|$)(?!.*`)"
)
_BROKEN_WORD = re.compile(rf"(\b\w++|){BROKEN}(\w*)")
_FIRST_HALVES = frozenset("long short self well high low full half third first cross".split())
_WORDS_AROUND = 3


def mended(line: str, compounds: Container[str]) -> tuple[str, list[str]]:
    """The line, and other spellings of its words. `compounds` are those that the document hyphenates."""
    others = []
    if not line.isascii() or "`" in line:
        doubtful = [found for found in _LOOSE_ACCENT.finditer(line) if found[0][0] in "´`"]
        others += [_around(line, *found.span(), "'" + found[0][1:], 0) for found in doubtful]
        line = _LOOSE_ACCENT.sub(_accented, line)
    while found := _BROKEN_WORD.search(line):
        joined, hyphenated = found[1] + found[2], f"{found[1]}-{found[2]}"
        is_compound = (
            hyphenated.lower() in compounds
            or found[1].lower() in _FIRST_HALVES
            or (found[2][:1].isupper() and not found[1].isupper())
        )
        usual, other = (hyphenated, joined) if is_compound or not joined.isalpha() else (joined, hyphenated)
        others.append(_around(line, *found.span(), other, _WORDS_AROUND))
        line = line[: found.start()] + usual + line[found.end() :]
    return line, others


def joined_lines(texts: Iterable[str]) -> str:
    return " ".join(texts).replace(f"{BROKEN} ", BROKEN)


def _accented(found: re.Match[str]) -> str:
    accent, letter = sorted(found[0].replace(" ", ""), key=lambda each: each not in _MARKS)
    composed = unicodedata.normalize("NFC", {"ı": "i", "ȷ": "j"}.get(letter, letter) + _MARKS[accent])
    return composed if len(composed) == 1 else found[0]


def _around(line: str, start: int, end: int, middle: str, words: int) -> str:
    before, after = line[:start].split(" ")[-words - 1 :], line[end:].split(" ")[: words + 1]
    return (" ".join(before) + middle + " ".join(after)).replace(BROKEN, "")
