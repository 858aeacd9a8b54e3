"""Key-value caches of recent conversations, so that a turn pays only for its new tokens."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

_CONVERSATIONS = 4


@dataclass(eq=False, slots=True)
class _Entry:
    cache: Any
    ids: list[int]
    """The tokens whose keys and values `cache` holds."""
    prompt_length: int

    def usable_length(self, prompt: list[int]) -> int:
        # The last token of a prompt must be run, to get the logits of the next.
        pairs = zip(self.ids, prompt[:-1], strict=False)
        common = next((i for i, (a, b) in enumerate(pairs) if a != b), min(len(self.ids), len(prompt) - 1))
        # Recurrent and sliding-window layers can be extended, but have forgotten how to go back.
        rewinds = all(type(layer).__name__ == "DynamicLayer" for layer in self.cache.layers)
        return common if rewinds or common == len(self.ids) else 0


class PrefixCache:
    """Holds `transformers` caches by their tokens. The caller does the locking."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []

    def take(self, prompt: list[int]) -> Any | None:
        """A cache, the caller's to extend, for the longest known start of the prompt."""
        best = max(self._entries, key=lambda entry: entry.usable_length(prompt), default=None)
        if best is None or (length := best.usable_length(prompt)) == 0:
            return None
        if length >= best.prompt_length:
            self._entries.remove(best)
            cache = best.cache
        else:
            # Another conversation with the same system prompt, which may yet go on.
            cache = deepcopy(best.cache)
        if length < len(best.ids):
            cache.crop(length - len(best.ids))
        return cache

    def keep(self, cache: Any, prompt: list[int], generated: list[int]) -> None:
        # The last token was sampled, but never run.
        self._entries.append(_Entry(cache, prompt + generated[:-1], len(prompt)))
        del self._entries[:-_CONVERSATIONS]
