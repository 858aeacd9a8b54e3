"""Supervised fine-tuning on TRL, with the loss on the assistant's tokens."""

import logging
from collections.abc import Sequence
from typing import Any

import datasets
import torch
import transformers
import trl

from grepseek.base import GrepSeekError
from grepseek.runs import write_json
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.data.sft_data import IGNORED, Conversation, tokenise
from grepseek.training.plan import VALIDATION_LOSS, TrainingPlan
from grepseek.training.trl.label_scores import LabelScores
from grepseek.training.trl.training_loop import train, trainer_arguments
from grepseek.training.weights import export, load_tokenizer, load_trainable

_METRICS = {
    "loss": "loss",
    "mean_token_accuracy": "token_accuracy",
    "entropy": "entropy",
    "grad_norm": "grad_norm",
    "learning_rate": "learning_rate",
}
_log = logging.getLogger(__name__)


def run_sft(
    plan: TrainingPlan,
    conversations: Sequence[Conversation],
    *,
    resume: bool,
    validation: Sequence[Conversation] = (),
) -> None:
    with plan.claim((conversation.messages for conversation in conversations), resume=resume):
        trainer = sft_trainer(plan, conversations)
        train(trainer, plan.folder, _METRICS)
        if validation:
            _validate(trainer, plan, validation)
        export(trainer, plan.folder, plan.model, plan.record)


def _validate(trainer: Any, plan: TrainingPlan, conversations: Sequence[Conversation]) -> None:
    try:
        rows = tokenise(conversations, ChatTokens(trainer.processing_class), plan.settings)
        loss = trainer.evaluate(datasets.Dataset.from_list(rows))["eval_loss"]
    except (GrepSeekError, torch.OutOfMemoryError) as error:
        _log.warning("warning: there is no validation loss: %s", error)
        return
    if trainer.is_world_process_zero():
        _log.info("the loss on the conversations that were withheld (%d) is %.3f", len(rows), loss)
        write_json(plan.folder / VALIDATION_LOSS, {"loss": loss, "conversations": len(rows)})


def sft_trainer(plan: TrainingPlan, conversations: Sequence[Conversation]) -> Any:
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
        per_device_eval_batch_size=1,
        prediction_loss_only=True,
        num_train_epochs=settings.epochs,
        max_steps=settings.steps or -1,
        # Nothing is cut, and nothing is packed: linear attention would leak between packed rows.
        max_length=None,
        packing=False,
        dataset_kwargs={"skip_prepare_dataset": True},
    )
    transformers.set_seed(recipe.seed)
    trainer = trl.SFTTrainer(
        load_trainable(plan.model, recipe.lora, bf16=arguments.bf16),
        arguments,
        train_dataset=datasets.Dataset.from_list(rows),
        processing_class=tokenizer,
    )
    LabelScores(trainer)
    return trainer
