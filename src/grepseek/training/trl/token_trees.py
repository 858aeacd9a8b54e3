"""Rows that start alike, run through the network as one row in which each shared token stands once.

A group's rollouts mostly make the same search and read the same passages, and differ only in their
answers. Laid out as a tree, the whole group costs little more than one of them.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from grepseek.training.trl.cpu_attention import PRODUCTS


def can_share(model: Any) -> bool:
    """Every layer must obey the mask. Linear attention has none, and "eager" would add it to the scores."""
    config = model.config
    return bool(config.model_type == "llama" and config._attn_implementation in ("sdpa", PRODUCTS))


class TokenTree:
    """Its nodes are tokens, numbered as they are added."""

    def __init__(self) -> None:
        self.paths: list[list[int]] = []
        """The nodes of each row."""
        self._nodes: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self._nodes)

    def add(self, row: Sequence[int]) -> None:
        node = -1
        self.paths.append([node := self._nodes.setdefault((node, token), len(self)) for token in row])

    def inputs(self) -> dict[str, Any]:
        """For the network. A token sees only those before it in its own rows."""
        sees = torch.zeros(len(self), len(self), dtype=torch.bool)
        for node, (parent, _) in enumerate(self._nodes):
            if parent >= 0:
                sees[node] = sees[parent]
            sees[node, node] = True
        return {
            "input_ids": torch.tensor([[token for _, token in self._nodes]]),
            "position_ids": sees.sum(-1)[None] - 1,
            "attention_mask": sees[None, None],
        }


def into_trees(rows: Mapping[int, Sequence[int]], most_tokens: int) -> Iterator[list[int]]:
    """The keys of `rows`, in sets whose trees have at most so many tokens, or a single row."""
    tree, taken = TokenTree(), list[int]()
    for key in sorted(rows, key=lambda key: list(rows[key])):
        tree.add(rows[key])
        if taken and len(tree) > most_tokens:
            yield taken
            tree, taken = TokenTree(), []
            tree.add(rows[key])
        taken.append(key)
    if taken:
        yield taken
