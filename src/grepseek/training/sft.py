"""Supervised fine-tuning on TRL, with the loss on the assistant's tokens."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
import transformers
import trl

from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.label_scores import LabelScores
from grepseek.training.recipe import Recipe
from grepseek.training.run import claim_training_folder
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


def train_sft(
    recipe: Recipe, model: str, conversations: Sequence[Conversation], folder: Path, *, resume: bool
) -> None:
    """`recipe.episode` must say the system prompt and the mode."""
    data = (conversation.messages for conversation in conversations)
    with claim_training_folder(folder, recipe, "sft", model=model, data=data, resume=resume):
        trainer = sft_trainer(recipe, model, conversations, folder)
        train(trainer, folder, _METRICS)
        export(trainer, folder, model, recipe.episode.trained_with())


def sft_trainer(recipe: Recipe, model: str, conversations: Sequence[Conversation], folder: Path) -> Any:
    settings = recipe.sft
    tokenizer = load_tokenizer(model)
    rows = tokenise(conversations, ChatTokens(tokenizer), recipe.episode)
    _log.info(
        "%d conversations have %d tokens, of which %d are the assistant's",
        len(rows),
        sum(len(row["labels"]) for row in rows),
        sum(label != IGNORED for row in rows for label in row["labels"]),
    )
    arguments = trl.SFTConfig(
        **trainer_arguments(recipe, settings, folder, batch=settings.batch),
        num_train_epochs=settings.epochs,
        max_steps=settings.steps or -1,
        # Nothing is cut, and nothing is packed: linear attention would leak between packed rows.
        max_length=None,
        packing=False,
        dataset_kwargs={"skip_prepare_dataset": True},
    )
    transformers.set_seed(recipe.seed)
    trainer = trl.SFTTrainer(
        load_trainable(model, recipe.lora),
        arguments,
        train_dataset=datasets.Dataset.from_list(rows),
        processing_class=tokenizer,
    )
    LabelScores(trainer)
    return trainer
