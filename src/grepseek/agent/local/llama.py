"""The default model's forward pass, in NumPy.

Importing PyTorch and `transformers` takes longer than the model needs for a whole question, and
installing them takes gigabytes. The tests hold this to `transformers`' logits.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grepseek.agent.local.backend import Floats, Piece, packed, unpacked

_CACHE_GROWTH = 256


class Llama:
    """A Llama with tied embeddings, no biases and unscaled rotary positions, as SmolLM2 is."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Floats]) -> None:
        self._weights = weights
        self._layers: int = config["num_hidden_layers"]
        self._groups: int = config["num_key_value_heads"]
        self._width: int = config["hidden_size"] // config["num_attention_heads"]
        self._epsilon: float = config["rms_norm_eps"]
        self._frequencies = float(config["rope_theta"]) ** -(np.arange(0, self._width, 2) / self._width)

    def run(self, pieces: Sequence[Piece]) -> list[Floats]:
        ids, positions, scored = packed(pieces)
        angles = np.outer(positions, self._frequencies)[:, None]
        turn = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        masks = [self._prepare(piece) for piece in pieces]
        hidden = self._weights["model.embed_tokens.weight"][ids]
        for layer in range(self._layers):
            hidden += self._attention(layer, hidden, turn, pieces, masks)
            hidden += self._feed_forward(layer, hidden)
        return unpacked(self._project("embed_tokens", self._norm("norm", hidden[scored])), pieces)

    def _prepare(self, piece: Piece) -> Floats:
        """Make room in its cache, and return the mask among its new tokens."""
        size = len(piece.ids)
        if piece.cache is None or piece.cache.shape[3] < piece.start + size:
            shape = (self._layers, 2, self._groups, piece.start + size + _CACHE_GROWTH, self._width)
            cache = np.empty(shape, np.float32)
            if piece.cache is not None:
                cache[..., : piece.start, :] = piece.cache[..., : piece.start, :]
            piece.cache = cache
        return np.triu(np.full((size, size), -np.inf, np.float32), 1)

    def _attention(
        self,
        layer: int,
        hidden: Floats,
        turn: tuple[Floats, Floats],
        pieces: Sequence[Piece],
        masks: list[Floats],
    ) -> Floats:
        normed = self._norm(f"layers.{layer}.input_layernorm", hidden)
        query, key, value = (
            self._project(f"layers.{layer}.self_attn.{part}_proj", normed).reshape(
                len(hidden), -1, self._width
            )
            for part in "qkv"
        )
        query, key = _rotated(query, *turn) * self._width**-0.5, _rotated(key, *turn)
        mixed = np.empty_like(query)
        end = 0
        for piece, mask in zip(pieces, masks, strict=True):
            own = slice(end, end := end + len(mask))
            keys, values = piece.cache[layer, :, :, : piece.start + len(mask)]
            keys[:, piece.start :] = key[own].swapaxes(0, 1)
            values[:, piece.start :] = value[own].swapaxes(0, 1)
            mixed[own] = _attend(query[own], keys, values, mask)
        return self._project(f"layers.{layer}.self_attn.o_proj", mixed.reshape(hidden.shape))

    def _feed_forward(self, layer: int, hidden: Floats) -> Floats:
        normed = self._norm(f"layers.{layer}.post_attention_layernorm", hidden)
        half = self._project(f"layers.{layer}.mlp.gate_proj", 0.5 * normed)
        # SiLU, in a form that cannot overflow.
        gated = np.tanh(half)
        gated += 1
        gated *= half
        gated *= self._project(f"layers.{layer}.mlp.up_proj", normed)
        return self._project(f"layers.{layer}.mlp.down_proj", gated)

    def _norm(self, name: str, hidden: Floats) -> Floats:
        size = np.sqrt(np.mean(hidden * hidden, axis=-1, keepdims=True) + self._epsilon)
        normed: Floats = hidden / size * self._weights[f"model.{name}.weight"]
        return normed

    def _project(self, name: str, hidden: Floats) -> Floats:
        # With the weights on the left, OpenBLAS is a third faster for a few tokens.
        return (self._weights[f"model.{name}.weight"] @ hidden.T).T


def _rotated(heads: Floats, cos: Floats, sin: Floats) -> Floats:
    first, second = np.split(heads, 2, axis=-1)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


def _attend(query: Floats, keys: Floats, values: Floats, mask: Floats) -> Floats:
    """`query` is (tokens, heads, width). `keys` and `values` are (groups of heads, all tokens, width)."""
    size, heads, width = query.shape
    scores = query.swapaxes(0, 1).reshape(len(keys), -1, width) @ keys.swapaxes(1, 2)
    scores.reshape(heads, size, -1)[..., -size:] += mask
    scores -= scores.max(axis=-1, keepdims=True)
    np.exp(scores, out=scores)
    mixed: Floats = scores @ values / scores.sum(axis=-1, keepdims=True)
    return mixed.reshape(heads, size, width).swapaxes(0, 1)
