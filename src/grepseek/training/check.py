"""A test of this machine's GPU that takes minutes and downloads nothing."""

import json
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch

from grepseek.agent import Agent
from grepseek.base import GrepSeekError, setting
from grepseek.models import LocalModel
from grepseek.runs import QuestionSet, read_rows
from grepseek.search import Corpus
from grepseek.training import random_qwen as tiny
from grepseek.training.plan import METRICS
from grepseek.training.stages import train_grpo, train_sft

_RECIPE = """
precision = "bf16"
episode = {max_turns = 3, max_tokens_per_turn = 12}
sft = {batch = 4, micro_batch = 4, steps = 40, learning_rate = 2e-2, warmup = 0.0, schedule = "cosine"}
grpo = {questions = 2, rollouts = 8, updates = 1, steps = 1, micro_batch = 8, sampler = "transformers"}
"""
_LEARNED_LOSS = 0.5


def check_training(*, allow_cpu: bool = False) -> Iterator[str]:
    """Train and run a tiny random Qwen3.5 in bf16. Yields a line for each check, or raises at a failure."""
    has_gpu = torch.cuda.is_available()
    if not (has_gpu or allow_cpu):
        raise GrepSeekError(
            f"PyTorch {torch.__version__} finds no CUDA GPU; {setting('allow_cpu', True)} runs "
            "the checks without one"
        )
    if has_gpu and not torch.cuda.is_bf16_supported(including_emulation=False):
        raise GrepSeekError(f"{torch.cuda.get_device_name()} has no bf16, so training will use fp32")
    yield f"device: {torch.cuda.get_device_name() if has_gpu else 'the CPU'}, PyTorch {torch.__version__}"
    with tempfile.TemporaryDirectory() as name, Corpus(tiny.write_corpus(Path(name, "c.jsonl"))) as corpus:
        folder = Path(name)
        conversations = tiny.guessing_conversations(corpus.path)
        recipe, data = folder / "recipe.toml", folder / "sft.jsonl"
        recipe.write_text(_RECIPE)
        data.write_text("".join(json.dumps({"messages": each}) + "\n" for each in conversations))

        start = tiny.save_random_qwen(folder / "random", conversations)
        imitator = train_sft(data, folder / "sft", recipe=recipe, model=start)
        first, *_, last = (row["loss"] for row in read_rows(folder / "sft" / METRICS))
        yield _verdict("SFT in bf16", last < _LEARNED_LOSS, f"the loss went from {first:.2f} to {last:.2f}")

        model = LocalModel(str(imitator), device="cuda" if has_gpu else "cpu")
        trajectory = Agent(corpus, model, temperature=0).ask(tiny.QUESTIONS[0].question)
        has_searched = bool(trajectory.searches) and trajectory.answer in tiny.CAPITALS.values()
        yield _verdict("generation", has_searched, trajectory.error or f"it answered {trajectory.answer!r}")

        questions = QuestionSet("capitals", tiny.QUESTIONS)
        for name, lora in (("all weights", {}), ("LoRA", {"lora.rank": 2})):
            train_grpo(corpus, questions, folder / name, recipe=recipe, model=imitator, overrides=lora)
            (row,) = read_rows(folder / name / METRICS)
            measured = f"the reward was {row['reward']:.2f}, and the gradient's norm {row['grad_norm']:.3g}"
            yield _verdict(f"GRPO in bf16, {name}", 0 < row["grad_norm"] < math.inf, measured)


def _verdict(check: str, has_passed: bool, measured: str) -> str:
    if not has_passed:
        raise GrepSeekError(f"{check} failed: {measured}")
    return f"{check}: passed ({measured})"
