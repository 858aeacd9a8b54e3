"""What `LocalModel` needs of whatever runs the network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from grepseek.agent.wire import Message

Floats = NDArray[np.float32]
IsComplete = Callable[[list[int]], bool]


@dataclass(slots=True)
class Piece:
    """One conversation's share of a pass."""

    cache: Any
    """Its keys and values, in the back end's own form. None until the first pass."""
    start: int
    """The position of the first of `ids`. Whatever the cache holds from there on is dropped."""
    ids: list[int]
    scored: int
    """How many of the last tokens need logits."""


Pass = Callable[[Sequence[Piece]], list[Floats]]
"""Extends each piece's cache, and returns its logits. The pieces go end to end in one row, so the weights
are read once for all of them, and nothing is padded.
"""


class Writer(Protocol):
    batch_size: int
    """How many turns are worth asking for at once."""

    def generate(self, prompt: list[int], limit: int, is_complete: IsComplete) -> list[int]:
        """Up to `limit` tokens that continue `prompt`, until `is_complete` accepts them. Thread-safe."""


class Backend(Protocol):
    tokenizer: Any
    context_tokens: int
    end_tokens: list[int]

    def render(self, messages: Sequence[Message]) -> str: ...

    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: list[int]) -> str: ...

    def writer(self, temperature: float, top_p: float) -> Writer: ...


def packed(pieces: Sequence[Piece]) -> tuple[list[int], list[int], list[int]]:
    """The pieces end to end: their ids, their positions, and the places that need logits."""
    ids: list[int] = []
    positions: list[int] = []
    scored: list[int] = []
    for piece in pieces:
        ids += piece.ids
        positions += range(piece.start, piece.start + len(piece.ids))
        scored += range(len(ids) - piece.scored, len(ids))
    return ids, positions, scored


def unpacked(logits: Floats, pieces: Sequence[Piece]) -> list[Floats]:
    return np.split(logits, np.cumsum([piece.scored for piece in pieces[:-1]], dtype=int))
