"""Whether a text is in English, for rules that hold only there."""

import re

from grepseek.text.spelling import fold

_ENGLISH = frozenset("the of and is are was were to for with that it you your by on at from not".split())
_OTHERS = frozenset(
    """der die das den dem und ist sind ein eine einen nicht von mit fur auf bei zum zur im wird wurde betragt
    sie ihr ihre ich wie le la les est sont une des du et pour dans pas au el los las es una del por para que
    se su il di che della sono um uma nao het een van niet och att jest nie cua va duoc trong""".split()
)


def is_english(text: str, leeway: int = 0) -> bool:
    """One that shows no sign of any language, such as a table, passes for English.

    `leeway` is how many more foreign words than English ones it may have.
    """
    words = re.findall(r"[^\W\d_]+", fold(text[:2000]))
    in_other_scripts = sum(len(word) for word in words if not word.isascii())
    if 3 * in_other_scripts > sum(map(len, words)):
        return False
    return sum(word in _ENGLISH for word in words) + leeway >= sum(word in _OTHERS for word in words)
