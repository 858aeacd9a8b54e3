"""Logits only where there are labels.

TRL's fused head does this on a GPU. On a CPU it scores every position, and with a large vocabulary
on a small model that is a good part of the work, most of it for tool output that has no loss.
"""

import functools
from typing import Any

import peft
import torch
from trl.trainer.utils import FusedCausalLMOutput

from grepseek.training.sft_data import IGNORED


class LabelScores:
    """Takes over the `fused_lm_head=True` calls that a TRL trainer makes of its model."""

    def __init__(self, trainer: Any, temperature: float = 1.0) -> None:
        self.wanted: Any = None
        """If it is set, a mask of the last columns: the labels outside it are not scored either."""
        self._temperature = temperature
        model = trainer.model
        self._model = model.get_base_model() if isinstance(model, peft.PeftModel) else model
        self._forward = self._model.forward
        self._on_cpu = trainer.args.device.type == "cpu"
        self._model.forward = functools.wraps(self._forward)(
            lambda *args, **inputs: self._run(*args, **inputs)
        )

    def _run(self, *args: Any, **inputs: Any) -> Any:
        if not inputs.get("fused_lm_head"):
            return self._forward(*args, **inputs)
        if self.wanted is not None:
            inputs["labels"][:, -self.wanted.shape[1] :].masked_fill_(self.wanted == 0, IGNORED)
        if not self._on_cpu:
            return self._forward(*args, **inputs)
        labels = inputs.pop("labels")[:, 1:]
        mask = labels != IGNORED
        head = self._model.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, hidden: hidden[0][:, :-1][mask]):
            logits = self._forward(*args, **inputs | {"fused_lm_head": False, "use_cache": False}).logits
        logprobs = (logits.float() / self._temperature).log_softmax(-1)

        def spread(values: Any) -> Any:
            return values.new_zeros(mask.shape).masked_scatter(mask, values)

        with torch.no_grad():
            entropy = -(logprobs.exp() * logprobs).sum(-1)
        return FusedCausalLMOutput(
            log_probs=spread(logprobs.gather(1, labels[mask, None])[:, 0]),
            entropy=spread(entropy),
            is_top1=spread(logits.argmax(-1) == labels[mask]),
            label_mask=mask,
        )
