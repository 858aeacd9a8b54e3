"""GRPO on TRL, on one machine."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import datasets
import torch
import transformers
import trl

from grepseek.base import GrepSeekError, setting
from grepseek.runs import Question
from grepseek.search import OpenCorpus
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.plan import TrainingPlan
from grepseek.training.recipe import GrpoSettings, Recipe
from grepseek.training.rollout import MEASURES, Rollout, Sample, Sampler, run_rollouts, usable_questions
from grepseek.training.trl.label_scores import LabelScores
from grepseek.training.trl.sampler import BatchSampler
from grepseek.training.trl.token_trees import can_share, into_trees
from grepseek.training.trl.training_loop import train, trainer_arguments
from grepseek.training.weights import export, load_tokenizer, load_trainable

_METRICS = {
    "reward": "reward",
    "frac_reward_zero_std": "no_signal_rate",
    **{name: name for name in (*MEASURES, "entropy", "grad_norm", "learning_rate")},
    "clip_ratio/region_mean": "clip_rate",
}
_PER_ROLLOUT = (
    "prompt_ids",
    "prompt_mask",
    "completion_ids",
    "completion_mask",
    "tool_mask",
    "advantages",
    "old_per_token_logps",
    "sampling_per_token_logps",
)


def run_grpo(
    plan: TrainingPlan, questions: Sequence[Question], searcher: OpenCorpus, *, resume: bool
) -> None:
    data = ((question.question, question.golden_answers) for question in questions)
    with plan.claim(data, resume=resume, searcher=searcher):
        trainer = SearchTrainer(plan, questions, searcher)
        train(trainer, plan.folder, _METRICS, updates_per_step=plan.recipe.grpo.updates)
        export(trainer, plan.folder, plan.model, plan.record)


class SearchTrainer(trl.GRPOTrainer):  # type: ignore[misc]
    """TRL's trainer over our rollouts. A group is consecutive rows, so questions' ids play no part."""

    def __init__(self, plan: TrainingPlan, questions: Sequence[Question], searcher: OpenCorpus) -> None:
        recipe, model = plan.recipe, plan.model
        self._plan = plan
        self._searcher = searcher
        self._chat = ChatTokens(load_tokenizer(model))
        self._rollouts: list[Rollout] = []
        """The latest batch, which TRL asks to have scored in a later call."""
        self._has_run_a_row = False
        """Of that batch. Its entropy is logged only if one has."""
        self._trees: list[dict[str, Any]] = []
        """What is left of that batch, if it is trained as trees."""
        rows = [
            {"prompt": question.question, "golden_answers": list(question.golden_answers)}
            for question in usable_questions(questions, self._chat, plan)
        ]
        arguments = _arguments(recipe, plan.folder, self._chat.end_token)
        # TRL's version is pinned for this hook's sake.
        os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"
        os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
        transformers.set_seed(recipe.seed)
        with _vllm_sequences_capped_at(recipe.grpo.sampling_batch):
            super().__init__(
                load_trainable(model, recipe.lora, bf16=arguments.bf16),
                reward_funcs=self._score,
                args=arguments,
                train_dataset=datasets.Dataset.from_list(rows),
                processing_class=self._chat.tokenizer,
                rollout_func=self._roll_out,
            )
        if (self.is_fsdp_enabled or self.is_deepspeed_enabled) and not self.use_vllm:
            raise GrepSeekError(
                f"sampling from a sharded model needs vLLM: install it, or use {setting('backend', 'verl')}"
            )
        counts = {self.accelerator.num_processes, arguments.per_device_train_batch_size, recipe.grpo.updates}
        self._takes_trees = counts == {1} and arguments.use_cpu and can_share(self.model)
        self._scores = LabelScores(self, recipe.grpo.temperature, as_trees=self._takes_trees)

    def _sample_with_vllm(self, contexts: list[list[int]], limits: list[int]) -> list[Sample]:
        # TRL takes one limit for a batch. A rollout cuts a turn that runs past its own.
        self.vllm_generation.max_completion_length = max(limits)
        _, turns, logprobs, *_ = self.vllm_generation.generate(contexts, None, 1)
        return [
            Sample(list(ids), [ranked[0] for ranked in scores])
            for ids, scores in zip(turns, logprobs, strict=True)
        ]

    def _roll_out(self, prompts: list[str], _trainer: Any) -> dict[str, Any]:
        grpo, room = self._plan.recipe.grpo, self._plan.recipe.episode.response_tokens
        self._rollouts = [Rollout(question, self._chat, self._plan.settings, room) for question in prompts]
        sample: Sampler = self._sample_with_vllm
        if not self.use_vllm:
            sample = BatchSampler(self.model, self._chat.end_token, grpo.temperature, grpo.sampling_batch)
        with self.accelerator.autocast():
            run_rollouts(self._rollouts, sample, self._searcher)
        return {
            "prompt_ids": [rollout.prompt_ids for rollout in self._rollouts],
            "completion_ids": [rollout.response_ids for rollout in self._rollouts],
            "logprobs": [rollout.logprobs for rollout in self._rollouts],
            "env_mask": [rollout.mask for rollout in self._rollouts],
        }

    def _score(self, golden_answers: list[list[str]], log_metric: Any, **_: Any) -> list[float | None]:
        """TRL leaves a reward of None out of its group's mean."""
        measures = [rollout.measures() for rollout in self._rollouts]
        for name in MEASURES:
            log_metric(name, fmean(measure[name] for measure in measures))
        return [
            rollout.reward(golds, self._plan.recipe.reward)
            for rollout, golds in zip(self._rollouts, golden_answers, strict=True)
        ]

    def _generate_and_score_completions(self, inputs: Any) -> Any:
        batch = super()._generate_and_score_completions(inputs)
        self._has_run_a_row = False
        if self._plan.recipe.grpo.updates == 1 and not self.use_vllm:
            # Equal rollouts have equal gradients, so the first can stand for all that share its update.
            advantages, first = batch["advantages"], dict[tuple[Any, ...], int]()
            places = [
                first.setdefault((*rollout.ids, *rollout.mask), row)
                for row, rollout in enumerate(self._rollouts)
            ]
            batch["advantages"] = torch.zeros_like(advantages).index_add(
                0, torch.tensor(places, device=advantages.device), advantages
            )
        if self._takes_trees:
            self._trees = list(self._as_trees(batch))
        return batch

    def _as_trees(self, batch: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Each has rollouts of one question, and no more tokens than one rollout may have."""
        recipe, trained = self._plan.recipe, batch["advantages"].nonzero().flatten().tolist()
        for _, group in groupby(trained, lambda row: row // recipe.grpo.rollouts):
            tokens = {row: self._rollouts[row].ids for row in group}
            for rows in into_trees(tokens, recipe.episode.context_tokens):
                yield _only(batch, rows)

    def _prepare_inputs(self, generation_batch: Any) -> Any:
        inputs = super()._prepare_inputs(generation_batch)
        if not self._takes_trees:
            return inputs
        # TRL makes a pass for each rollout. The first few take the trees, and the rest have nothing to do.
        return self._trees.pop() if self._trees else inputs | {"advantages": 0 * inputs["advantages"]}

    def _compute_loss(self, model: Any, inputs: dict[str, Any]) -> Any:
        # A rollout with no advantage has no gradient, and the loss's divisor is already fixed, so
        # skipping it changes nothing. One row has to run if other processes wait for this pass.
        kept = inputs["advantages"] != 0
        if not kept.any() and self.accelerator.num_processes == 1 and self._has_run_a_row:
            return torch.zeros((), device=kept.device, requires_grad=True)
        self._has_run_a_row = True
        kept[0] |= ~kept.any()
        inputs = _only(inputs, kept)
        self._scores.wanted = inputs["tool_mask"]
        try:
            return super()._compute_loss(model, inputs)
        finally:
            self._scores.wanted = None


def _only(batch: dict[str, Any], rows: Any) -> dict[str, Any]:
    return batch | {name: batch[name][rows] for name in _PER_ROLLOUT if name in batch}


def _vllm_sequences_capped_at(most: int) -> AbstractContextManager[Any]:
    """TRL asks for room for all of a step's rollouts, and has no option to ask for less.

    A hybrid model such as Qwen3.5 keeps a state for each, and vLLM will not start if they do not fit.
    """
    module = import_module("trl.trainer.grpo_trainer")
    generation = module.VLLMGeneration

    def capped(*args: Any, max_num_seqs: int, **options: Any) -> Any:
        return generation(*args, max_num_seqs=min(max_num_seqs, most), **options)

    return patch.object(module, "VLLMGeneration", capped)


def _arguments(recipe: Recipe, folder: Path, end_token: int) -> Any:
    settings, episode = recipe.grpo, recipe.episode
    rollouts = settings.questions * settings.rollouts
    return trl.GRPOConfig(
        **trainer_arguments(
            recipe, settings, folder, batch=rollouts // settings.updates, updates_per_step=settings.updates
        ),
        max_steps=settings.steps * settings.updates,
        generation_batch_size=rollouts,
        num_generations=settings.rollouts,
        temperature=settings.temperature,
        max_completion_length=episode.response_tokens,
        # The mean over all sampled tokens, with no KL term.
        loss_type="dapo",
        beta=0.0,
        epsilon=settings.clip,
        scale_rewards="group",
        disable_dropout=True,
        use_vllm=_uses_vllm(settings),
        vllm_mode="colocate",
        vllm_gpu_memory_utilization=settings.vllm_memory,
        vllm_max_model_length=episode.context_tokens,
        # The default drops whole sequences, and over thousands of tokens small differences add up.
        vllm_importance_sampling_mode="token_truncate",
        generation_kwargs={"stop_token_ids": [end_token]} if _uses_vllm(settings) else None,
    )


def _uses_vllm(settings: GrpoSettings) -> bool:
    available = bool(torch.cuda.is_available() and find_spec("vllm"))
    if settings.sampler == "vllm" and not available:
        raise GrepSeekError('grpo.sampler = "vllm" needs a CUDA GPU and vLLM (pip install "trl[vllm]")')
    return available and settings.sampler != "transformers"
