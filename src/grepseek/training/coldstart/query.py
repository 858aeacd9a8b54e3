"""Commands in the released agent's shape: a phrase, any number of filters, then `head`."""

from dataclasses import dataclass

from grepseek.search.command import quote
from grepseek.search.result import CORPUS_NAME


@dataclass(frozen=True, slots=True)
class Query:
    phrase: str
    filters: tuple[str, ...] = ()
    ignore_case: bool = False

    def command(self, head: int) -> str:
        first = f"rg {'-i ' if self.ignore_case else ''}-F {_pattern(self.phrase)} {CORPUS_NAME}"
        return " | ".join(
            [first, *(f"rg -i -F {_pattern(word)}" for word in self.filters), f"head -n {head}"]
        )


def _pattern(text: str) -> str:
    return f"-e {quote(text)}" if text.startswith("-") else quote(text)
