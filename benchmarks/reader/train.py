"""One pass of LoRA training for the reader."""

import json
from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from safetensors.torch import save_file
from transformers import AutoModelForQuestionAnswering, AutoTokenizer, PreTrainedTokenizerBase

from benchmarks.reader.examples import Example
from grepseek.base import progress_bar
from grepseek.runtime.chat.adapter import WEIGHTS
from grepseek.runtime.chat.model_folder import ADAPTER_CONFIG
from grepseek.runtime.encoders.models import READER

_RANK, _ALPHA, _LAYERS = 16, 32, [2, 3, 4, 5]
_MOST_TOKENS = 256
_BATCH, _BATCHES_A_STEP = 4, 4
"""Examples of one length share a batch, and so a step has several batches."""
_RATE, _WARM_UP = 5e-4, 0.06

_Row = tuple[list[int], list[tuple[int, int]]]
"""Token ids, and the first and last token of each answer. The very first token stands for none."""


def train(examples: Sequence[Example], target: Path) -> None:
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(READER.name)
    rows = sorted(filter(None, (_row(each, tokenizer) for each in examples)), key=lambda row: len(row[0]))
    batches = [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
    Random(0).shuffle(batches)
    steps = [batches[start : start + _BATCHES_A_STEP] for start in range(0, len(batches), _BATCHES_A_STEP)]
    modules = ["query", "key", "value", "dense"]
    lora = LoraConfig(r=_RANK, lora_alpha=_ALPHA, target_modules=modules, layers_to_transform=_LAYERS)
    # With no dropout, since a single pass cannot overfit.
    model = get_peft_model(AutoModelForQuestionAnswering.from_pretrained(READER.name), lora).eval()
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(trained, _RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * len(steps)), 1 - step / len(steps))
    )
    with progress_bar("training the reader", len(steps), "step") as bar:
        for step in steps:
            for batch in step:
                _loss(model, batch, tokenizer).backward()
            torch.nn.utils.clip_grad_norm_(trained, 1)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            bar.update()
    target.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: each.half() for name, each in get_peft_model_state_dict(model).items()}, target / WEIGHTS
    )
    config = {"peft_type": "LORA", "base_model_name_or_path": READER.name, "r": _RANK, "lora_alpha": _ALPHA}
    config |= {"target_modules": modules, "layers_to_transform": _LAYERS}
    (target / ADAPTER_CONFIG).write_text(json.dumps(config, indent=2) + "\n")


def _row(example: Example, tokenizer: PreTrainedTokenizerBase) -> _Row | None:
    """None if its answer is past the part that is read."""
    pair = tokenizer(example.question, example.text, truncation="only_second", max_length=_MOST_TOKENS)
    ends = (
        (pair.char_to_token(first, sequence_index=1), pair.char_to_token(end - 1, sequence_index=1))
        for first, end in example.answers
    )
    answers = [(first, last) for first, last in ends if first and last]
    return None if example.answers and not answers else (pair["input_ids"], answers or [(0, 0)])


def _loss(model: torch.nn.Module, batch: Sequence[_Row], tokenizer: PreTrainedTokenizerBase) -> torch.Tensor:
    """Any of an example's answers will do."""
    inputs = tokenizer.pad({"input_ids": [ids for ids, _ in batch]}, return_tensors="pt")
    output, padding = model(**inputs), inputs["attention_mask"] == 0
    opens, closes = (
        logits.masked_fill(padding, -1e4).log_softmax(-1)
        for logits in (output.start_logits, output.end_logits)
    )
    likelihoods = [
        torch.stack([opens[at, first] + closes[at, last] for first, last in answers]).logsumexp(0)
        for at, (_, answers) in enumerate(batch)
    ]
    return -torch.stack(likelihoods).sum() / (_BATCH * _BATCHES_A_STEP)
