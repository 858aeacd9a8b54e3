"""Sampling a batch of turns from the `transformers` model that is being trained."""

import inspect
from collections.abc import Collection
from typing import Any

import torch

from grepseek.training.rollout import Sample
from grepseek.training.trl.cpu_cache import read_singly
from grepseek.training.trl.token_trees import can_share


class BatchSampler:
    """A `Sampler`. Rollouts share one row of the network for as long as they have the same tokens, so a
    group that agrees costs what one rollout does. Unlike `generate`, it drops each row as it ends, and takes
    no top-k or penalty from the model's generation config, which would bias the gradient.
    """

    def __init__(self, model: Any, end_token: int, temperature: float, batch_size: int) -> None:
        self._model = model
        self._end_token = end_token
        self._temperature = temperature
        self._batch_size = batch_size
        # The name changed within transformers 5.
        is_renamed = "cache" in inspect.signature(model.get_decoder().forward).parameters
        self._cache_name = "cache" if is_renamed else "past_key_values"

    def __call__(self, contexts: list[list[int]], limits: list[int]) -> list[Sample]:
        samples = [Sample([], []) for _ in contexts]
        # Contexts of like length need the least padding, and equal ones end up together.
        order = sorted(range(len(contexts)), key=lambda row: (len(contexts[row]), contexts[row]))
        was_training = self._model.training
        self._model.eval()
        try:
            for start in range(0, len(order), self._batch_size):
                rows = order[start : start + self._batch_size]
                self._fill([(samples[row], limits[row]) for row in rows], [contexts[row] for row in rows])
        finally:
            self._model.train(was_training)
        return samples

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def _fill(self, live: list[tuple[Sample, int]], contexts: list[list[int]]) -> None:
        device = self._model.device
        row_of: dict[tuple[int, ...], int] = {}
        rows = [row_of.setdefault(tuple(context), len(row_of)) for context in contexts]
        distinct = list(row_of)
        width = max(map(len, distinct))
        mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in distinct], device=device)
        if device.type == "cpu" and can_share(self._model):
            logits, cache = read_singly(self._run, distinct, len(live), max(limit for _, limit in live))
        else:
            padded = [(self._end_token,) * (width - len(row)) + row for row in distinct]
            logits, cache = self._run_padded(None, torch.tensor(padded, device=device), mask)
        while True:
            logprobs = (logits.float() / self._temperature).log_softmax(-1)
            drawn = self._draw(logprobs, rows)
            going_on = []
            for turn, row, token, score in zip(
                live, rows, drawn, logprobs[rows, drawn].tolist(), strict=True
            ):
                sample, limit = turn
                sample.ids.append(token)
                sample.logprobs.append(score)
                if token != self._end_token and len(sample.ids) < limit:
                    going_on.append((turn, (row, token)))
            if not going_on:
                return
            live = [turn for turn, _ in going_on]
            branches = _mostly_in_place(dict.fromkeys(branch for _, branch in going_on))
            places = {branch: place for place, branch in enumerate(branches)}
            rows = [places[branch] for _, branch in going_on]
            kept = [row for row, _ in branches]
            if kept != list(range(len(mask))):
                cache.reorder_cache(torch.tensor(kept, device=device))
            ids = torch.tensor([[token] for _, token in branches], device=device)
            mask = torch.nn.functional.pad(mask[kept], (0, 1), value=1)
            logits, cache = self._run_padded(cache, ids, mask)

    def _run_padded(self, cache: Any, ids: Any, mask: Any) -> tuple[Any, Any]:
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        return self._run(cache, input_ids=ids, attention_mask=mask, position_ids=positions)

    def _run(self, cache: Any, **inputs: Any) -> tuple[Any, Any]:
        """The logits of each row's next token, and the cache with the inputs in it."""
        output = self._model(use_cache=True, logits_to_keep=1, **inputs, **{self._cache_name: cache})
        return output.logits[:, -1], output[self._cache_name]

    def _draw(self, logprobs: Any, rows: list[int]) -> list[int]:
        """A token for each of `rows`, independently of any other that names the same row."""
        most = max(map(rows.count, set(rows)))
        draws = torch.multinomial(logprobs.exp(), most, replacement=True).tolist()
        return [draws[row].pop() for row in rows]


def _mostly_in_place(branches: Collection[tuple[int, int]]) -> list[tuple[int, int]]:
    """Pairs of a row and its next token, in the order that moves the fewest rows of the cache."""
    staying = {branch[0]: branch for branch in branches if branch[0] < len(branches)}
    moving = (branch for branch in branches if staying.get(branch[0]) != branch)
    return [staying.get(place) or next(moving) for place in range(len(branches))]
