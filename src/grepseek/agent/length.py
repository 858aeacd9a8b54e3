"""Measuring and cutting text in the model's tokens, or in characters where they are unknown."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tokenizers import Tokenizer

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True, slots=True)
class Ruler:
    tokenizer: "Tokenizer | None" = None

    @property
    def unit(self) -> str:
        return "characters" if self.tokenizer is None else "tokens"

    def describe(self, tokens: int) -> str:
        """A limit as it is applied, such as "2048 tokens" or "8192 characters"."""
        return f"{tokens * CHARACTERS_PER_TOKEN if self.tokenizer is None else tokens} {self.unit}"

    def count(self, text: str) -> int:
        if self.tokenizer is None:
            return len(text) // CHARACTERS_PER_TOKEN
        return len(self.tokenizer.encode(text, add_special_tokens=False))

    def cut(self, text: str, tokens: int) -> str | None:
        """The first `tokens` tokens of the text, or None if all of it fits."""
        if self.tokenizer is None:
            limit = tokens * CHARACTERS_PER_TOKEN
            return text[:limit] if len(text) > limit else None
        # A token holds at least one byte, so most outputs need no tokenising.
        if len(text.encode()) < tokens:
            return None
        ids = self.tokenizer.encode(text, add_special_tokens=False).ids
        if len(ids) <= tokens:
            return None
        return str(self.tokenizer.decode(ids[:tokens], skip_special_tokens=False))
