"""A training run's folder: what may not change when it is resumed."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Literal

from grepseek.agent.default_model import source_of
from grepseek.runs.folder import claim_run_folder
from grepseek.training.recipe import Recipe

METRICS = "metrics.jsonl"
CHECKPOINTS = "checkpoints"
MODEL = "model"
ADAPTER = "adapter"
VERL_LATEST = f"{CHECKPOINTS}/latest_checkpointed_iteration.txt"

Stage = Literal["sft", "grpo", "verl"]
_SECTIONS = {"sft": {"sft"}, "grpo": {"grpo", "reward"}, "verl": {"grpo", "reward", "verl"}}
_FREE_TO_CHANGE = {"steps", "epochs", "checkpoint_every", "sampling_batch", "vllm_memory"}


def resolved_settings(recipe: Recipe, stage: Stage) -> dict[str, Any]:
    """The parts of a recipe that a stage reads."""
    unread = {"format", "sft", "grpo", "reward", "verl"} - _SECTIONS[stage]
    # The model that is really used is recorded beside these, and may be another.
    return recipe.model_dump(exclude={"sft": {"model"}} | dict.fromkeys(unread, True))


def is_first_process() -> bool:
    """`accelerate launch` starts the same command once for each device."""
    return os.environ.get("RANK", "0") == "0"


def model_name(name: str) -> str:
    """A folder's name is made absolute, for adapters and workers that look for it from elsewhere."""
    name = source_of(name)
    return str(Path(name).resolve()) if Path(name).exists() else name


def claim_training_folder(
    folder: Path, recipe: Recipe, stage: Stage, *, data: Iterable[Any], resume: bool, **facts: Any
) -> AbstractContextManager[None]:
    """Hold the folder. A run may be resumed for longer, but not with other data, settings or `facts`."""
    if not is_first_process():
        return nullcontext()
    settings = {
        name: {key: value[key] for key in value if key not in _FREE_TO_CHANGE}
        if isinstance(value, dict)
        else value
        for name, value in resolved_settings(recipe, stage).items()
    }
    digest = hashlib.sha256()
    for row in data:
        digest.update(json.dumps(row).encode())
    settings |= {"stage": stage, "data_sha256": digest.hexdigest(), **facts}
    return claim_run_folder(folder, settings, outputs=[METRICS, MODEL, ADAPTER, VERL_LATEST], resume=resume)
