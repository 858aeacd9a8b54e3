"""Writing turns with `transformers`' own `generate`, for a network whose passes cannot be shared."""

import inspect
import threading
from typing import Any

import torch

from grepseek.agent.local.backend import IsComplete
from grepseek.agent.local.packing import rewind
from grepseek.agent.local.prefix_cache import PrefixCache
from grepseek.agent.model import ModelError

# Given several new tokens at once, these start their recurrence afresh, and so forget the conversation.
_CANNOT_RESUME = ("mamba", "falcon_mamba", "jamba")


def cache_argument(network: Any) -> str:
    """The name changed within transformers 5."""
    renamed = "cache" in inspect.signature(network.get_decoder().forward).parameters
    return "cache" if renamed else "past_key_values"


class OneAtATime:
    batch_size = 1

    def __init__(self, network: Any, temperature: float, top_p: float, *, rewinds: bool) -> None:
        self._network = network
        self._sampling: dict[str, Any] = {"do_sample": False}
        if temperature > 0:
            self._sampling = {"do_sample": True, "temperature": temperature, "top_p": top_p, "top_k": 0}
        self._rewinds = rewinds
        self._caches = PrefixCache(rewinds=rewinds)
        self._cache_argument = cache_argument(network)
        self._lock = threading.Lock()

    def generate(self, prompt: list[int], limit: int, is_complete: IsComplete) -> list[int]:
        with self._lock, torch.inference_mode():
            ids = torch.tensor([prompt], device=self._network.device)
            cache, cached = self._caches.take(prompt)
            if cached and self._rewinds:
                rewind(cache, cached)
            try:
                output = self._network.generate(
                    ids,
                    attention_mask=torch.ones_like(ids),
                    max_new_tokens=limit,
                    stopping_criteria=[lambda ids, _scores: is_complete(ids[0, len(prompt) :].tolist())],
                    # One row needs no padding, but `generate` warns unless it is told of some.
                    pad_token_id=0,
                    use_cache=True,
                    return_dict_in_generate=True,
                    **({self._cache_argument: cache} if cached else {}),
                    **self._sampling,
                )
            except torch.OutOfMemoryError as error:
                raise ModelError(f"the model ran out of memory at {len(prompt)} tokens") from error
            generated: list[int] = output.sequences[0, len(prompt) :].tolist()
            cache = output.get(self._cache_argument)
            if cache is not None and self._network.config.model_type not in _CANNOT_RESUME:
                self._caches.keep(cache, prompt, generated)
        return generated
