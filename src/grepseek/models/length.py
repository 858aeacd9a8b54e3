"""Measuring and cutting text in the model's tokens, or in characters where they are unknown."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from grepseek.base import GrepSeekError, hub_file, setting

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


def load_tokenizer(name: str) -> "Tokenizer":
    """The tokenizer in a file, in a model's folder or under a Hub name."""
    from tokenizers import Tokenizer

    path = Path(name)
    if path.is_dir():
        path /= "tokenizer.json"
    elif not path.exists() and not name.startswith(("/", ".")) and path.suffix != ".json":
        path = hub_file(
            name, "tokenizer.json", kind="model", remedy=f"Give {setting('tokenizer')} a tokenizer.json."
        )
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise GrepSeekError(f"cannot read the tokenizer {path}: {error}") from error
    return for_counting(tokenizer)


def for_counting(tokenizer: "Tokenizer") -> "Tokenizer":
    """It may carry the settings that it was last used with, which would falsify every count."""
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
