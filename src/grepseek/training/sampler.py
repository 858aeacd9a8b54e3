"""Sampling a batch of turns from the `transformers` model that is being trained."""

from typing import Any

import torch

from grepseek.agent.local.one_at_a_time import cache_argument
from grepseek.training.rollout import Sample


class BatchSampler:
    """A `Sampler`. Unlike `generate`, it reads a group's shared context once, drops each row as it ends,
    and takes no top-k or penalty from the model's generation config, which would bias the gradient.
    """

    def __init__(self, model: Any, end_token: int, temperature: float, batch_size: int) -> None:
        self._model = model
        self._end_token = end_token
        self._temperature = temperature
        self._batch_size = batch_size
        self._cache_name = cache_argument(model)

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
        distinct: dict[tuple[int, ...], int] = {}
        rows = [distinct.setdefault(tuple(context), len(distinct)) for context in contexts]
        width = max(map(len, distinct))
        ids = torch.tensor([(self._end_token,) * (width - len(row)) + row for row in distinct], device=device)
        mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in distinct], device=device)
        cache = None
        while live:
            output = self._model(
                input_ids=ids,
                attention_mask=mask,
                position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :],
                use_cache=True,
                logits_to_keep=1,
                **{self._cache_name: cache},
            )
            cache = output[self._cache_name]
            logprobs = (output.logits[rows, -1].float() / self._temperature).log_softmax(-1)
            drawn = torch.multinomial(logprobs.exp(), 1)
            scores = logprobs.gather(1, drawn)[:, 0].tolist()
            going_on = []
            for index, token in enumerate(drawn[:, 0].tolist()):
                sample, limit = live[index]
                sample.ids.append(token)
                sample.logprobs.append(scores[index])
                if token != self._end_token and len(sample.ids) < limit:
                    going_on.append(index)
            live, ids = [live[index] for index in going_on], drawn[going_on]
            kept = [rows[index] for index in going_on]
            if live and kept != list(range(len(mask))):
                cache.reorder_cache(torch.tensor(kept, device=device))
            mask = torch.nn.functional.pad(mask[kept], (0, 1), value=1)
            rows = list(range(len(live)))
