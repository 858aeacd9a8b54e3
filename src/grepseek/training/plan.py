"""A training run: its settings, the files in its folder, and what may not change when it is resumed."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from grepseek.agent import resolve_settings
from grepseek.models import DEFAULTS, ModelDescription, Settings, record_of, source_of
from grepseek.runs import claim_run_folder, corpus_fingerprint, stored_settings
from grepseek.search import OpenCorpus
from grepseek.training.inputs import PAPER_FORMAT
from grepseek.training.recipe import BUILT_IN_RECIPES, EPISODE_KEYS, Recipe

# What a run's folder holds.
METRICS = "metrics.jsonl"
VALIDATION_LOSS = "validation.json"
CHECKPOINTS = "checkpoints"
MODEL = "model"
ADAPTER = "adapter"
VERL_LATEST = f"{CHECKPOINTS}/latest_checkpointed_iteration.txt"

Stage = Literal["sft", "grpo", "verl"]
_SECTIONS = {"sft": {"sft"}, "grpo": {"grpo", "reward"}, "verl": {"grpo", "reward", "verl"}}
_LENGTH = {"steps", "epochs"}
"""A resumed run keeps these, unless it is given others."""
_FREE_TO_CHANGE = _LENGTH | {"checkpoint_every", "sampling_batch", "vllm_memory", "precision"}


@dataclass(frozen=True, slots=True)
class TrainingPlan:
    stage: Stage
    recipe: Recipe
    settings: Settings
    """The starting model, and how its episodes go."""
    record: Settings
    """How the trained model is to be run."""
    folder: Path

    @classmethod
    def of(
        cls,
        stage: Stage,
        recipe: Recipe,
        model: str,
        folder: Path,
        *,
        corpus: OpenCorpus | None = None,
        data: Settings = DEFAULTS,
    ) -> Self:
        """What the recipe leaves open is as the `data` was made, or else as the model was trained."""
        source = source_of(model)
        # Adapters and workers look for a folder from elsewhere.
        files = ModelDescription.of_files(str(Path(source).resolve()) if Path(source).exists() else source)
        given = PAPER_FORMAT.but(context_tokens=recipe.episode.context_tokens).over(recipe.episode.chosen())
        settings = resolve_settings(files, corpus, given, stored=data)
        # A recipe's cap on a turn is a budget for sampling. It can only loosen the model's own.
        caps = [each.max_tokens_per_turn or 0 for each in (settings, record_of(files) or DEFAULTS)]
        record = settings.but(max_tokens_per_turn=max(caps) if all(caps) else None)
        return cls(stage, recipe, settings, record, folder.expanduser())

    @property
    def model(self) -> str:
        return self.settings.model

    def sections(self) -> dict[str, Any]:
        """The parts of the recipe that this stage reads, with nothing left open."""
        unread = {"format", "sft", "grpo", "reward", "verl"} - _SECTIONS[self.stage]
        # The model that is really used is recorded beside these, and may be another.
        sections = self.recipe.model_dump(exclude={"sft": {"model"}} | dict.fromkeys(unread, True))
        sections["episode"] |= self.settings.model_dump(include=EPISODE_KEYS)
        sections["episode"]["max_tokens_per_turn"] = self.settings.max_tokens_per_turn or None
        return sections

    def claim(
        self, data: Iterable[Any], *, resume: bool, searcher: OpenCorpus | None = None
    ) -> AbstractContextManager[None]:
        """Hold the folder. A run may be resumed for longer, but not with other data, settings or corpus."""
        if not is_first_process():
            return nullcontext()
        stored = {
            name: {key: value[key] for key in value if key not in _FREE_TO_CHANGE}
            if isinstance(value, dict)
            else value
            for name, value in self.sections().items()
            if name not in _FREE_TO_CHANGE
        }
        digest = hashlib.sha256()
        for row in data:
            digest.update(json.dumps(row).encode())
        stored |= {"stage": self.stage, "data_sha256": digest.hexdigest(), "model": self.model}
        if self.settings.weights is not None:
            stored["weights"] = self.settings.weights
        # A file may take the place of a built-in recipe, since all that either holds is compared anyway.
        earlier = stored_settings(self.folder).get("recipe") if resume else None
        name = self.recipe.name if self.recipe.name in BUILT_IN_RECIPES else earlier
        label = {"recipe": name} if name else {}
        outputs = [METRICS, MODEL, ADAPTER, VERL_LATEST]
        section = "sft" if self.stage == "sft" else "grpo"
        stored["length"] = {section: getattr(self.recipe, section).model_dump(include=_LENGTH)}
        corpus = None if searcher is None else corpus_fingerprint(searcher)
        return claim_run_folder(
            self.folder,
            stored | label,
            outputs=outputs,
            resume=resume,
            corpus=corpus,
            implied=label,
            changeable=["length"],
        )


def is_first_process() -> bool:
    """`accelerate launch` starts the same command once for each device, and only the first one writes."""
    return os.environ.get("RANK", "0") == "0"


def recipe_in(stored: dict[str, Any]) -> dict[str, Any]:
    """The recipe of a run, from what `TrainingPlan.claim` stored."""
    if "stage" not in stored:
        return {}
    recipe = {name: stored[name] for name in Recipe.model_fields if name in stored}
    episode = recipe.get("episode", {})
    # No cap was a choice, which a model's record must not fill in now.
    recipe["episode"] = episode | {"max_tokens_per_turn": episode.get("max_tokens_per_turn") or 0}
    recipe["sft"] = recipe.get("sft", {}) | {"model": stored.get("model")}
    for section, length in stored.get("length", {}).items():
        recipe[section] = recipe.get(section, {}) | length
    return recipe
