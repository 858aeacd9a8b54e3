"""Logits only where there are labels.

TRL's fused head does this on a GPU. On a CPU it scores every position, and with a large vocabulary
on a small model that is a good part of the work, most of it for tool output that has no loss.
"""

import functools
from typing import Any

import peft
import torch
from trl.trainer.utils import FusedCausalLMOutput

from grepseek.training.data.sft_data import IGNORED
from grepseek.training.trl.token_trees import TokenTree


class LabelScores:
    """Takes over the `fused_lm_head=True` calls that a TRL trainer makes of its model."""

    def __init__(self, trainer: Any, temperature: float = 1.0, *, as_trees: bool = False) -> None:
        self.wanted: Any = None
        """If it is set, a mask of the last columns: the labels outside it are not scored either."""
        self._temperature, self._as_trees = temperature, as_trees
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
        places = torch.arange(len(mask) * (mask.shape[1] + 1)).view(len(mask), -1)
        if self._as_trees:
            inputs, places = _as_a_tree(inputs)
        scored, place_of_label = places[:, :-1][mask].unique(return_inverse=True)
        head = self._model.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, hidden: hidden[0].flatten(0, 1)[scored]):
            logits = self._forward(*args, **inputs | {"fused_lm_head": False, "use_cache": False}).logits
        logprobs = (logits.float() / self._temperature).log_softmax(-1)

        def spread(values: Any) -> Any:
            return values.new_zeros(mask.shape).masked_scatter(mask, values)

        with torch.no_grad():
            entropy = -(logprobs.exp() * logprobs).sum(-1)
        return FusedCausalLMOutput(
            log_probs=spread(logprobs[place_of_label, labels[mask]]),
            entropy=spread(entropy[place_of_label]),
            is_top1=spread(logits.argmax(-1)[place_of_label] == labels[mask]),
            label_mask=mask,
        )


def _as_a_tree(inputs: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """The inputs for one row, and the place in it of each token of the padded rows."""
    tree, is_token = TokenTree(), inputs["attention_mask"].bool()
    for row, kept in zip(inputs["input_ids"], is_token, strict=True):
        tree.add(row[kept].tolist())
    nodes = torch.tensor([node for path in tree.paths for node in path])
    return inputs | tree.inputs(), torch.zeros_like(inputs["input_ids"]).masked_scatter(is_token, nodes)
