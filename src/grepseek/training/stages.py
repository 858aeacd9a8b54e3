"""SFT and GRPO, from paths and names to a trained model. PyTorch is imported only once training starts."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from grepseek.base import GrepSeekError, needs_extra, setting
from grepseek.corpus import DocumentCorpus
from grepseek.runs import Questions, check_run_folder, keep_questions_out, stored_settings
from grepseek.search import Corpus, Globs, Locations, OpenCorpus, Searcher, as_list
from grepseek.training.data.sft_data import Conversation, read_conversations, read_validation
from grepseek.training.data.sft_settings import settings_of
from grepseek.training.inputs import StrPath, open_passages, scored_questions, training_sets
from grepseek.training.plan import MODEL, Stage, TrainingPlan, recipe_in
from grepseek.training.recipe import Overrides, Recipe, load_recipe
from grepseek.training.verl.config import hydra_overrides

Backend = Literal["trl", "verl"]
_STAGES: dict[str, Stage] = {"trl": "grpo", "verl": "verl"}


@dataclass(frozen=True, slots=True)
class Choices:
    """The arguments that both stages take."""

    out_dir: StrPath
    recipe: StrPath
    overrides: Overrides
    system_prompt: str | None
    assist: bool | None
    resume: bool

    def load(self) -> Recipe:
        stored = recipe_in(stored_settings(Path(self.out_dir).expanduser())) if self.resume else {}
        episode = {"system_prompt": self.system_prompt, "assist": self.assist}
        return load_recipe(self.recipe, self.overrides, stored=stored, episode=episode)


def train_sft(
    data: StrPath | Sequence[StrPath],
    out_dir: StrPath,
    *,
    recipe: StrPath,
    model: StrPath | None = None,
    overrides: Overrides = (),
    system_prompt: str | None = None,
    assist: bool | None = None,
    resume: bool = False,
) -> Path:
    """Teach a model to imitate conversations, and return the folder of the trained model.

    The prompt, the mode and the limits are the data's, unless the recipe or an argument names them.

    Args:
        data: A cold start's folder, a Parquet or JSONL file of `messages`, or a list of these.
        out_dir: The folder for the run. An earlier run there is never overwritten.
        recipe: "cpu", "lora", "paper" or a TOML file.
        model: The Hugging Face chat model or the folder to start from. The default is the recipe's.
        overrides: Changes to the recipe, such as {"sft.epochs": 2}.
        system_prompt: Text to use in place of the data's.
        assist: Whether the trained model will use assisted search.
        resume: Carry on from the last checkpoint, with the prompt and settings that the run stored.

    Example:
        >>> model = train_sft("runs/coldstart", "runs/sft", recipe="cpu", overrides={"sft.epochs": 2})
    """
    choices = Choices(out_dir, recipe, overrides, system_prompt, assist, resume)
    plan, conversations = _plan_sft(data, model, choices)
    with needs_extra("train", "Training"):
        from grepseek.training.trl.sft import run_sft
    run_sft(plan, conversations, resume=resume, validation=read_validation(_paths(data)))
    return plan.folder / MODEL


def train_grpo(
    corpus: Searcher | Locations,
    questions: Questions,
    out_dir: StrPath,
    *,
    recipe: StrPath,
    model: StrPath,
    overrides: Overrides = (),
    system_prompt: str | None = None,
    assist: bool | None = None,
    backend: Backend = "trl",
    sketch: bool = True,
    resume: bool = False,
    encoding: str | None = None,
    exclude: Globs = (),
    include: Globs = (),
) -> Path:
    """Train a model on the rewards of its own searches, and return the folder of the trained model.

    The prompt, the mode and the limits are the model's own, unless the recipe or an argument names them.

    Args:
        corpus: An open corpus, or its location as for `open_corpus`.
        questions: A file of questions with gold answers, a benchmark's name for its train split, or a list.
        out_dir: The folder for the run. An earlier run there is never overwritten.
        recipe: "cpu", "lora", "paper" or a TOML file.
        model: Where to start, which is usually the `model` or `adapter` folder of an SFT run.
        overrides: Changes to the recipe, such as {"grpo.steps": 10}.
        system_prompt: Text to use in place of the model's.
        assist: Whether searches are assisted.
        backend: "trl", or "verl" to span GPUs and nodes.
        sketch: Whether to build and use the sketch of a corpus that is given by its location.
        resume: Carry on from the last checkpoint, with the prompt and settings that the run stored.
        encoding: That of questions and documents that are not UTF-8 and have no byte-order mark.
        exclude, include: As for `open_corpus`.

    Example:
        >>> train_grpo("notes", "questions.csv", "runs/grpo", recipe="cpu", model="runs/sft/adapter")
    """
    if backend not in _STAGES:
        raise GrepSeekError(f"the backend is 'trl' or 'verl', not {backend!r}")
    loaded = Choices(out_dir, recipe, overrides, system_prompt, assist, resume).load()
    sets = training_sets(questions, encoding=encoding)
    asked = scored_questions(sets)
    with open_passages(corpus, sketch, encoding, exclude, include, build_sketch=backend == "trl") as searcher:
        check_run_folder(Path(out_dir), searcher)
        keep_questions_out(searcher, sets)
        plan = TrainingPlan.of(_STAGES[backend], loaded, os.fspath(model), Path(out_dir), corpus=searcher)
        if backend == "trl":
            with needs_extra("train", "Training"):
                from grepseek.training.trl.grpo import run_grpo
            run_grpo(plan, asked, searcher, resume=resume)
        else:
            location = _location_of(corpus, searcher)
            with needs_extra("verl", setting("backend", "verl")):
                from grepseek.training.verl.launch import run_verl
            run_verl(plan, asked, searcher, location, sketch=sketch, resume=resume)
    return plan.folder / MODEL


def preview_sft(data: Sequence[StrPath], model: StrPath | None, choices: Choices) -> dict[str, Any]:
    """The settings that `train_sft` would use. No model is loaded."""
    plan, conversations = _plan_sft(data, model, choices)
    return {"model": plan.model, "conversations": len(conversations)} | plan.sections()


def preview_grpo(
    corpus: OpenCorpus,
    questions: Questions,
    model: str,
    backend: Backend,
    choices: Choices,
    encoding: str | None = None,
) -> dict[str, Any]:
    """The settings that `train_grpo` would use. No model is loaded."""
    plan = TrainingPlan.of(_STAGES[backend], choices.load(), model, Path(choices.out_dir), corpus=corpus)
    facts = {"model": plan.model, "questions": len(scored_questions(questions, encoding))}
    if backend == "verl":
        facts["hydra_overrides"] = hydra_overrides(plan.recipe, plan.model, plan.folder)
    return facts | plan.sections()


def _plan_sft(
    data: StrPath | Sequence[StrPath], model: StrPath | None, choices: Choices
) -> tuple[TrainingPlan, list[Conversation]]:
    recipe = choices.load()
    conversations = read_conversations(_paths(data))
    made_with = settings_of(conversations, recipe.episode.chosen())
    start = os.fspath(model or recipe.sft.model)
    return TrainingPlan.of("sft", recipe, start, Path(choices.out_dir), data=made_with), conversations


def _paths(data: StrPath | Sequence[StrPath]) -> list[Path]:
    return [Path(data)] if isinstance(data, str | os.PathLike) else [Path(each) for each in data]


def _location_of(corpus: Searcher | Locations, searcher: OpenCorpus) -> StrPath:
    if isinstance(searcher, Corpus | DocumentCorpus):
        return searcher.path
    if isinstance(corpus, str | os.PathLike | Sequence):
        location = as_list(corpus)[0]
        # The workers must search the file that was built here, whatever it was told to leave out.
        if path := getattr(searcher, "path", None):
            return ":".join([*location.split(":")[:2], str(path)])
        return location
    raise GrepSeekError("verl's workers open the corpus themselves: give its location")
