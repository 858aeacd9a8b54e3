"""Key-value caches of recent conversations, so that a turn pays only for its new tokens."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

_FEWEST_KEPT = 4


@dataclass(eq=False, slots=True)
class _Entry:
    cache: Any
    ids: list[int]
    """The tokens whose keys and values `cache` holds."""
    prompt_length: int

    def usable_length(self, prompt: list[int], rewinds: bool) -> int:
        # The last token of a prompt must be run, to get the logits of the next.
        pairs = zip(self.ids, prompt[:-1], strict=False)
        common = next((i for i, (a, b) in enumerate(pairs) if a != b), min(len(self.ids), len(prompt) - 1))
        # Recurrent and sliding-window layers can be extended, but have forgotten how to go back.
        return common if rewinds or common == len(self.ids) else 0


class PrefixCache:
    """Holds a back end's caches by their tokens. The caller does the locking."""

    def __init__(self, *, rewinds: bool) -> None:
        self._rewinds = rewinds
        self._entries: list[_Entry] = []

    def take(self, prompt: list[int]) -> tuple[Any, int]:
        """A cache, the caller's to extend, for the longest known start of the prompt, and its length."""
        best = max(self._entries, key=lambda entry: entry.usable_length(prompt, self._rewinds), default=None)
        if best is None or (length := best.usable_length(prompt, self._rewinds)) == 0:
            return None, 0
        if length >= best.prompt_length:
            self._entries.remove(best)
            cache = best.cache
        else:
            # Another conversation with the same system prompt, which may yet go on.
            cache = deepcopy(best.cache)
        return cache, length

    def keep(self, cache: Any, prompt: list[int], generated: list[int], *, under_way: int = 0) -> None:
        # The last token was sampled, but never run.
        self._entries.append(_Entry(cache, prompt + generated[:-1], len(prompt)))
        del self._entries[: -max(_FEWEST_KEPT, under_way)]
