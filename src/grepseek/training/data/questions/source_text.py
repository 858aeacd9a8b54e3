"""The few sentences of a passage that one question is written from."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from grepseek.text import HEADING_GAP, Passage, heading_path, without_qualifier
from grepseek.training.data.worded_text import WordedText

_FEWEST_WORDS, _ENOUGH_WORDS, _MOST_WORDS = 6, 14, 50
# Below this, it is a listing of code or of links.
_LEAST_SHARE_OF_WORDS = 0.6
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


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    text: str

    @cached_property
    def subject(self) -> WordedText:
        return WordedText(without_qualifier(self.passage.title))

    @cached_property
    def shown(self) -> str:
        """As the teacher reads it, under its title and headings."""
        context = HEADING_GAP.join(filter(None, (heading_path(self.passage), self.passage.parts()[1])))
        return f"{context}: {self.text}" if context else self.text

    @cached_property
    def whole(self) -> WordedText:
        return WordedText(self.shown)

    @property
    def key(self) -> str:
        return json.dumps([self.passage.title, self.text])

    def openings(self) -> list[str]:
        """How a question on it could begin, if it is English. Left free, a teacher asks what a thing is."""
        return [opening for opening, cue in _CUES.items() if re.search(cue, self.text)]

    def as_evidence(self, fact: str) -> dict[str, Any]:
        """As a row of questions carries it. `fact` is what the question needs from it."""
        passage = self.passage
        place = {"id": passage.id, "title": passage.title, "file": passage.file, "page": passage.page}
        return {name: value for name, value in place.items() if value} | {"text": self.text, "fact": fact}


def excerpts_of(passage: Passage) -> list[Excerpt]:
    """Whole sentences, in order, a few at a time."""
    text = passage.parts()[2]
    # wiki-18 doubles every quotation mark.
    body = WordedText(" ".join((text if passage.file else text.replace('""', '"')).split()))
    cuts = [0]
    for at in range(1, len(body)):
        length = at - cuts[-1]
        if length >= _MOST_WORDS or (length >= _ENOUGH_WORDS and body.starts_sentence(at)):
            cuts.append(at)
    excerpts = []
    for start, end in pairwise([*cuts, len(body)]):
        if end - start >= _FEWEST_WORDS:
            text = body.spelled(start, end) + body.gap(end).partition(" ")[0]
            if sum(map(len, body.words[start:end])) >= _LEAST_SHARE_OF_WORDS * len(text):
                excerpts.append(Excerpt(passage, text))
    return excerpts
