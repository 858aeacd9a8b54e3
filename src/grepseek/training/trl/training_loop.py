"""What SFT and GRPO on TRL have in common: arguments, logging, checkpoints and resuming."""

import json
import logging
import math
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
import transformers
from accelerate import PartialState

from grepseek.base import GrepSeekError, progress_bar
from grepseek.runs import Journal, JsonRow
from grepseek.training.metrics import plot_metrics
from grepseek.training.plan import CHECKPOINTS, METRICS
from grepseek.training.recipe import Optimisation, Recipe
from grepseek.training.weights import uses_bf16

_log = logging.getLogger(__name__)


def trainer_arguments(
    recipe: Recipe, stage: Optimisation, folder: Path, *, batch: int, updates_per_step: int = 1
) -> dict[str, Any]:
    """Arguments for updates of `batch` conversations each, however many processes share them."""
    on_cpu = not torch.accelerator.is_available()
    processes = PartialState(cpu=on_cpu).num_processes
    if batch % processes:
        raise GrepSeekError(
            f"an update of {batch} conversations cannot be split between {processes} processes"
        )
    share = batch // processes
    micro_batch = max(size for size in range(1, min(share, stage.micro_batch) + 1) if share % size == 0)
    return {
        "output_dir": str(folder / CHECKPOINTS),
        "seed": recipe.seed,
        "use_cpu": on_cpu,
        "bf16": uses_bf16(recipe),
        "activation_checkpointing": recipe.activation_checkpointing,
        "per_device_train_batch_size": micro_batch,
        "gradient_accumulation_steps": share // micro_batch,
        "learning_rate": stage.learning_rate,
        "warmup_steps": stage.warmup,
        "lr_scheduler_type": "cosine" if stage.schedule == "cosine" else "constant_with_warmup",
        "weight_decay": stage.weight_decay,
        "max_grad_norm": stage.max_grad_norm,
        "logging_steps": 1,
        # Otherwise a loss of NaN is logged as the mean of those before it.
        "logging_nan_inf_filter": False,
        "save_steps": stage.checkpoint_every * updates_per_step,
        # One is being written, and a kill must leave another whole.
        "save_total_limit": 2,
        "report_to": "none",
        "disable_tqdm": True,
    }


def train(trainer: Any, folder: Path, names: Mapping[str, str], *, updates_per_step: int = 1) -> None:
    """Train from the last whole checkpoint, if any, and log each of TRL's metrics in `names` as its value."""
    trainer.remove_callback(transformers.PrinterCallback)
    # The first process has claimed the folder by now, or refused it.
    trainer.accelerator.wait_for_everyone()
    done, checkpoint = last_checkpoint(folder)
    if checkpoint is not None:
        _log.info("resuming after step %d", done // updates_per_step)
    if done and 0 < trainer.args.max_steps < done:
        raise GrepSeekError(f"{folder} has already been trained for {done // updates_per_step} steps")
    if done == trainer.args.max_steps:
        # Only the export is left. The trainer checks its limit after a step, so it would take one more.
        trainer._load_from_checkpoint(checkpoint)
        return
    try:
        if not trainer.is_world_process_zero():
            trainer.train(resume_from_checkpoint=checkpoint)
            return
        with (
            Journal(folder / METRICS, keep=lambda row: row["step"] * updates_per_step <= done) as journal,
            progress_bar("training", None, "step", initial=done // updates_per_step) as bar,
        ):
            trainer.add_callback(_MetricsRecorder(journal, bar, folder, names, updates_per_step))
            trainer.train(resume_from_checkpoint=checkpoint)
    except torch.OutOfMemoryError as error:
        raise GrepSeekError(
            "out of memory: lower micro_batch or episode.response_tokens, or use LoRA or a smaller model"
        ) from error


def last_checkpoint(folder: Path) -> tuple[int, str | None]:
    """Its number of updates, and its path. The trainer writes its state last, so that marks a whole one."""
    whole: list[tuple[int, str | None]] = [(0, None)]
    for state in (folder / CHECKPOINTS).glob("checkpoint-*/trainer_state.json"):
        try:
            whole.append((json.loads(state.read_bytes())["global_step"], str(state.parent)))
        except ValueError:
            continue
    return max(whole, key=lambda checkpoint: checkpoint[0])


class _MetricsRecorder(transformers.TrainerCallback):  # type: ignore[misc]
    """Writes a row for each step, shows progress, and redraws the plot with each checkpoint."""

    def __init__(
        self, journal: Journal, bar: Any, folder: Path, names: Mapping[str, str], updates: int
    ) -> None:
        self._journal = journal
        self._bar = bar
        self._folder = folder
        self._names = names
        self._updates = updates
        self._values: defaultdict[str, list[float]] = defaultdict(list)

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.total = state.max_steps // self._updates
        self._bar.refresh()
        self._step_started = time.perf_counter()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **_: Any) -> None:
        if "loss" not in logs:
            return
        step, unfinished = divmod(state.global_step, self._updates)
        if not math.isfinite(logs["loss"]):
            raise GrepSeekError(
                f"the loss is {logs['loss']} at update {state.global_step}: lower learning_rate"
            )
        for theirs, ours in self._names.items():
            if logs.get(theirs) is not None:
                self._values[ours].append(logs[theirs])
        if unfinished:
            return
        now = time.perf_counter()
        row: JsonRow = {"id": str(step), "step": step}
        row |= {name: fmean(values) for name, values in self._values.items()}
        self._journal.append(row | {"seconds": now - self._step_started})
        headline = next(iter(self._values))
        self._bar.set_postfix({headline: f"{row[headline]:.3f}"}, refresh=False)
        self._bar.update()
        self._values.clear()
        self._step_started = now

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        plot_metrics(self._folder)
