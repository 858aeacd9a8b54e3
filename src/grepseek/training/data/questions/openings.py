"""How a question on an excerpt could begin. Left to choose, a teacher asks what every subject is."""

import re

_LIFE = r"\([^)]*(?:born|\d{4} ?[-–—])[^)]*\)"
_CUES = {
    "Who": r"\b(?:by|starring|stars|(?:son|daughter|wife|husband) of|married) [A-Z][\w.]+ [A-Z]",
    "When": r"\b(?:born|died|founded|released|opened|established|formed|on|in)\b.{0,20}\b(?:1\d|20)\d\d\b",
    "Where": r"\b(?:based|located|held|died|set|filmed|stored)\b[^.]{0,30} (?:in|at) [A-Z]",
    "In what city": r"\bborn\b[^.]{0,30} in [A-Z][a-z]+(?![a-z]| \d)",
    "In what country": r"\b(?:town|village|city|river|district|municipality) (?:in|of) [^.]*, [A-Z]\w+\.",
    "What profession": rf"{_LIFE},? (?:is|was) an? ",
    "What kind": r"^[^(]*\b(?:is|was) an? [^.]*\b(?:film|band|novel|series|album|game|company|service)\b",
    "How many": r" (?:\d{1,3}|\d+,\d{3}|three|four|five|six|seven|eight|ten) [a-z]+s\b",
    "What default": r"\b[Dd]efault (?:value |setting )?is\b",
    "What maximum": r"\b(?:maximum|up to|limit) [^.]*\d",
    "Which command": r"\b[Uu]se the \S+ (?:\S+ )?(?:command|operation|action)\b",
    "Which parameter": r"\b(?:[Uu]se|[Ss]et|[Ss]pecify) the \S+ (?:parameter|option|property|field)\b",
}
ANY_OPENING = "What"


def openings_for(text: str) -> list[str]:
    """Those that the wording of English text suggests."""
    return [opening for opening, cue in _CUES.items() if re.search(cue, text)]
