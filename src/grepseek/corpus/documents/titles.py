"""Tells a document's real title from one that a program filled in."""

import re
from functools import lru_cache

from grepseek.corpus.documents.document import clean

_SAYS_NOTHING = re.compile(
    r"((new|untitled|word|pdf|html|powerpoint|blank) )?"
    r"(untitled|document|dokument|presentation|slide|page|book|title|no title"
    r"|about:blank|unknown|none|default|\(anonymous\))[ -]?\d*"
    r"|microsoft \w+ - .*|.*\.(docx?|dvi|tex|pdf|indd|html?|rtf|pptx?|xlsx?)|\W*",
    re.IGNORECASE,
)


@lru_cache(maxsize=16)
def telling_title(title: str) -> str:
    """Empty if it says nothing."""
    return "" if _SAYS_NOTHING.fullmatch(title := clean(title)) else title
