"""The attention cache for sampling on a CPU, where padding and copying cost as much as the network does."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import torch
import transformers


def read_singly(
    run: Callable[..., tuple[Any, Any]], contexts: Sequence[Sequence[int]], most_rows: int, more_tokens: int
) -> tuple[Any, Any]:
    """What `run` gives for `contexts` padded on the left: each one's next logits, and their cache.

    No padding goes through the network, and neither does a start that another context has had.
    """
    width, layers = max(map(len, contexts)), list[_InPlaceLayer]()
    logits: list[Any] = [None] * len(contexts)
    own, last = transformers.DynamicCache(), list[int]()
    for row in sorted(range(len(contexts)), key=lambda row: list(contexts[row])):
        context = list(contexts[row])
        known = sum(takewhile(bool, map(eq, last, context[:-1])))
        if known < len(last):
            own.crop(known - len(last))
        logits[row], own = run(own, input_ids=torch.tensor([context[known:]]))
        layers = layers or [
            _InPlaceLayer(read, len(contexts), width, most_rows, more_tokens) for read in own.layers
        ]
        for layer, read in zip(layers, own.layers, strict=True):
            layer.keys[row, :, -len(context) :] = read.keys[0]
            layer.values[row, :, -len(context) :] = read.values[0]
        last = context
    return torch.cat(logits), transformers.Cache(layers=layers)


class _InPlaceLayer(transformers.DynamicLayer):  # type: ignore[misc]
    """Its parent copies every row to add a token or to drop a row. This has the room, and copies none."""

    def __init__(self, like: Any, rows: int, tokens: int, most_rows: int, more_tokens: int) -> None:
        super().__init__()
        # Memory that is never written is never taken. Under autocast, the two may differ in type.
        self._rooms = [
            part.new_empty(most_rows, part.shape[1], tokens + more_tokens, part.shape[3])
            for part in (like.keys, like.values)
        ]
        self._use(rows, tokens)
        self.keys.zero_()
        self.values.zero_()
        self.is_initialized = True

    def update(self, key_states: Any, value_states: Any, *_: Any, **__: Any) -> tuple[Any, Any]:
        known = self.get_seq_length()
        self._use(len(key_states), known + key_states.shape[2])
        self.keys[:, :, known:], self.values[:, :, known:] = key_states, value_states
        return self.keys, self.values

    def reorder_cache(self, beam_idx: Any) -> None:
        known = self.get_seq_length()
        moved = (beam_idx != torch.arange(len(beam_idx))).nonzero().flatten()
        for room in self._rooms:
            room[moved, :, :known] = room[beam_idx[moved], :, :known]
        self._use(len(beam_idx), known)

    def _use(self, rows: int, tokens: int) -> None:
        self.keys, self.values = (room[:rows, :, :tokens] for room in self._rooms)
