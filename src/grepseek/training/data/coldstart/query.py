"""Commands in the released agent's shape: a phrase, any number of filters, then `head`."""

import json
import re
from dataclasses import dataclass

from grepseek.search import CORPUS_NAME, quote


@dataclass(frozen=True, slots=True)
class PhraseSearch:
    phrase: str
    filters: tuple[str, ...] = ()
    ignore_case: bool = False

    def command(self, head: int) -> str:
        first = f"rg {'-i ' if self.ignore_case else ''}-F {_pattern(self.phrase)} {CORPUS_NAME}"
        return " | ".join(
            [first, *(f"rg -i -F {_pattern(word)}" for word in self.filters), f"head -n {head}"]
        )


def stored_spellings(text: str) -> list[str]:
    """How a line would store `text`, with letters outside ASCII escaped and without."""
    return list(dict.fromkeys(json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (True, False)))


def plain_parts(phrase: str) -> list[str]:
    """The stretches of a phrase that a line stores as they are, whatever it escapes."""
    return [part.strip(" ,.-") for part in re.split(r'[^ -~]+|["\\]', phrase)]


def _pattern(text: str) -> str:
    return f"-e {quote(text)}" if text.startswith("-") else quote(text)
