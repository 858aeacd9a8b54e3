"""Supervised fine-tuning on TRL, with the loss on the assistant's tokens."""

import logging
from collections.abc import Sequence
from typing import Any

import datasets
import transformers
import trl

from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.label_scores import LabelScores
from grepseek.training.plan import Plan
from grepseek.training.sft_data import IGNORED, Conversation, tokenise
from grepseek.training.trl_run import train, trainer_arguments
from grepseek.training.weights import export, load_tokenizer, load_trainable

_METRICS = {
    "loss": "loss",
    "mean_token_accuracy": "token_accuracy",
    "entropy": "entropy",
    "grad_norm": "grad_norm",
    "learning_rate": "learning_rate",
}
_log = logging.getLogger(__name__)


def run_sft(plan: Plan, conversations: Sequence[Conversation], *, resume: bool) -> None:
    with plan.claim((conversation.messages for conversation in conversations), resume=resume):
        trainer = sft_trainer(plan, conversations)
        train(trainer, plan.folder, _METRICS)
        export(trainer, plan.folder, plan.model, plan.record)


def sft_trainer(plan: Plan, conversations: Sequence[Conversation]) -> Any:
    recipe, settings = plan.recipe, plan.recipe.sft
    tokenizer = load_tokenizer(plan.model)
    rows = tokenise(conversations, ChatTokens(tokenizer), plan.settings)
    _log.info(
        "%d conversations have %d tokens, of which %d are the assistant's",
        len(rows),
        sum(len(row["labels"]) for row in rows),
        sum(label != IGNORED for row in rows for label in row["labels"]),
    )
    arguments = trl.SFTConfig(
        **trainer_arguments(recipe, settings, plan.folder, batch=settings.batch),
        num_train_epochs=settings.epochs,
        max_steps=settings.steps or -1,
        # Nothing is cut, and nothing is packed: linear attention would leak between packed rows.
        max_length=None,
        packing=False,
        dataset_kwargs={"skip_prepare_dataset": True},
    )
    transformers.set_seed(recipe.seed)
    trainer = trl.SFTTrainer(
        load_trainable(plan.model, recipe.lora),
        arguments,
        train_dataset=datasets.Dataset.from_list(rows),
        processing_class=tokenizer,
    )
    LabelScores(trainer)
    return trainer
