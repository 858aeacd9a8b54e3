"""Running verl's own trainer, and exporting its last checkpoint."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import verl  # noqa: F401  # It runs in other processes. A missing one is best reported here.

from grepseek.base import GrepSeekError, setting
from grepseek.corpus import DocumentCorpus, absolute_location
from grepseek.models import Settings
from grepseek.runs import Question
from grepseek.search import Corpus, OpenCorpus
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.inputs import StrPath
from grepseek.training.plan import MODEL, VERL_LATEST, TrainingPlan
from grepseek.training.rollout import usable_questions
from grepseek.training.verl.config import LoopSettings, hydra_overrides, write_inputs
from grepseek.training.verl.rollout_log import new_log_folder, write_metrics
from grepseek.training.weights import STAGING, load_tokenizer, publish

_METRICS_SECONDS = 120


def run_verl(
    plan: TrainingPlan,
    questions: Sequence[Question],
    searcher: OpenCorpus,
    location: StrPath,
    *,
    sketch: bool,
    resume: bool,
) -> None:
    """Every node must see the model, the corpus's `location` and the run's folder at the same paths."""
    recipe, model, folder = plan.recipe, plan.model, plan.folder
    overrides = hydra_overrides(recipe, model, folder)
    if not find_spec("vllm"):
        raise GrepSeekError(
            f'{setting("backend", "verl")} samples with vLLM on GPUs: pip install "verl[vllm]"'
        )
    data = ((question.question, question.golden_answers) for question in questions)
    if sketch and isinstance(searcher, Corpus | DocumentCorpus):
        # Built once here, and not by each worker.
        searcher.build_sketch(progress=True)
    with plan.claim(data, resume=resume, searcher=searcher):
        usable = usable_questions(questions, ChatTokens(load_tokenizer(model)), plan)
        settings = LoopSettings(
            episode=plan.settings,
            response_tokens=recipe.episode.response_tokens,
            reward=recipe.reward,
            corpus=absolute_location(location),
            sketch=sketch,
            log_folder=new_log_folder(folder),
        )
        write_inputs(folder, usable, settings)
        _run_trainer(overrides, folder)
        export_checkpoint(folder, model, plan.record)


def export_checkpoint(folder: Path, source: str, record: Settings) -> None:
    """Join the shards of the last checkpoint into `folder`/model."""
    latest = folder / VERL_LATEST
    shards = latest.with_name(f"global_step_{latest.read_text().strip()}") / "actor"
    command = [sys.executable, "-m", "verl.model_merger", "merge", "--backend", "fsdp"]
    command += ["--local_dir", str(shards), "--target_dir", str(folder / STAGING / MODEL)]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
        raise GrepSeekError(f"verl could not merge {shards}, for the reason above; the checkpoint is intact")
    publish(folder, source, record)


def _run_trainer(overrides: list[str], folder: Path) -> None:
    command = [sys.executable, "-m", "grepseek.training.verl.trainer", *overrides]
    environment = {"RAY_USAGE_STATS_ENABLED": "0", **os.environ}
    with subprocess.Popen(command, env=environment, stdout=sys.stderr) as trainer:
        try:
            while trainer.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    trainer.wait(_METRICS_SECONDS)
                write_metrics(folder)
        finally:
            trainer.terminate()
    if trainer.returncode:
        raise GrepSeekError(
            f"verl stopped with status {trainer.returncode}, for the reason above; "
            f"{setting('resume', True)} carries on"
        )
