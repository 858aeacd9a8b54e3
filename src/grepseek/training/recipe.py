"""Recipes: the settings of SFT and GRPO, as a small TOML file that is checked on load."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from grepseek.base import GrepSeekError
from grepseek.models import Settings

_BUILT_IN = Path(__file__).with_name("recipes")
BUILT_IN_RECIPES = sorted(path.stem for path in _BUILT_IN.glob("*.toml"))

Metric = Literal["f1", "em"]
Share = Annotated[float, Field(ge=0, lt=1)]
Overrides = Mapping[str, Any] | Iterable[str]
"""Changes to a recipe, as {"grpo.steps": 10} or as ["grpo.steps=10"]."""


class _RecipeSection(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class EpisodeSection(_RecipeSection):
    """Those `Settings` that a recipe may choose, and how a conversation's tokens are budgeted."""

    system_prompt: Annotated[str, Field(pattern=r"\S")] | None = None
    assist: bool | None = None
    brief: bool | None = None
    max_turns: PositiveInt | None = None
    tool_max_tokens: PositiveInt | None = None
    tool_timeout: PositiveFloat | None = None
    max_tokens_per_turn: NonNegativeInt | None = None
    prompt_tokens: PositiveInt = 1024
    response_tokens: PositiveInt = 15360
    """All that follows the prompt, tool output included."""

    @property
    def context_tokens(self) -> int:
        return self.prompt_tokens + self.response_tokens

    def chosen(self) -> Settings:
        return Settings.of(**self.model_dump(include=EPISODE_KEYS))


EPISODE_KEYS = EpisodeSection.model_fields.keys() & Settings.model_fields.keys()


class LoraSettings(_RecipeSection):
    rank: PositiveInt = 16
    alpha: PositiveInt = 32
    layers: PositiveInt | None = None
    """Adapt only this many of the last layers. Those below them then need no backward pass."""


class RewardSettings(_RecipeSection):
    metric: Metric = "f1"
    length_penalty: NonNegativeFloat = 0.0


class Optimisation(_RecipeSection):
    learning_rate: PositiveFloat = 5e-6
    warmup: Share = 0.05
    schedule: Literal["constant", "cosine"] = "constant"
    weight_decay: NonNegativeFloat = 0.0
    max_grad_norm: PositiveFloat = 1.0
    micro_batch: PositiveInt = 1
    """The most conversations that a device takes in one pass. It changes memory, not the update."""
    checkpoint_every: PositiveInt = 20


class SftSettings(Optimisation):
    model: str = "Qwen/Qwen3.5-9B"
    epochs: PositiveInt = 1
    steps: PositiveInt | None = None
    """Stop after this many updates, whatever `epochs` says."""
    batch: PositiveInt = 32
    weight_decay: NonNegativeFloat = 0.01


class GrpoSettings(Optimisation):
    steps: PositiveInt = 200
    questions: PositiveInt = 256
    rollouts: Annotated[int, Field(ge=2)] = 5
    updates: PositiveInt = 8
    """Each step's rollouts are split between this many updates of the weights."""
    temperature: PositiveFloat = 1.0
    clip: Share = 0.2
    sampler: Literal["auto", "vllm", "transformers"] = "auto"
    sampling_batch: PositiveInt = 32
    """The most rollouts that are sampled at once."""
    vllm_memory: Share = 0.5
    """The share of each GPU's memory that vLLM may take."""

    @model_validator(mode="after")
    def _updates_are_equal(self) -> Self:
        if self.questions % self.updates:
            raise ValueError(f"{self.questions} questions cannot be split into {self.updates} equal updates")
        return self


class VerlSettings(_RecipeSection):
    nodes: PositiveInt = 1
    gpus_per_node: PositiveInt = 4
    ulysses: PositiveInt = 2
    tensor_parallel: PositiveInt = 1
    overrides: list[str] = []
    """Further Hydra overrides of verl's configuration, which win over ours."""

    @model_validator(mode="after")
    def _gpus_divide(self) -> Self:
        gpus = self.nodes * self.gpus_per_node
        for name, size in (("ulysses", self.ulysses), ("tensor_parallel", self.tensor_parallel)):
            if gpus % size:
                raise ValueError(f"{name} = {size} does not divide the {gpus} GPUs")
        return self


class Recipe(_RecipeSection):
    """The defaults are the paper's."""

    format: Literal[1] = 1
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    activation_checkpointing: bool = True
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    episode: EpisodeSection = EpisodeSection()
    lora: LoraSettings | None = None
    sft: SftSettings = SftSettings()
    grpo: GrpoSettings = GrpoSettings()
    reward: RewardSettings = RewardSettings()
    verl: VerlSettings = VerlSettings()
    _name: str = PrivateAttr("")

    @property
    def name(self) -> str:
        """A built-in recipe's name, or the file that it was read from."""
        return self._name


def load_recipe(
    source: str | os.PathLike[str],
    overrides: Overrides = (),
    *,
    stored: Mapping[str, Any] = {},
    episode: Mapping[str, Any] = {},
) -> Recipe:
    """A built-in recipe or a file, after `overrides` and then those of `episode` that are not None.

    `stored` is the recipe of a run that is being resumed. It fills in what a file leaves open, and wins
    over a built-in recipe, which may have changed since.
    """
    name = os.fspath(source)
    settings = _merged(stored, _read(name)) if name in BUILT_IN_RECIPES else _merged(_read(name), stored)
    changes = as_changes(overrides)
    changes += [(f"episode.{key}", value) for key, value in episode.items() if value is not None]
    for key, value in changes:
        _apply(key, value, settings)
    try:
        recipe = Recipe.model_validate(settings)
    except ValidationError as error:
        problems = "; ".join(_explain(problem) for problem in error.errors())
        raise GrepSeekError(f"in the recipe {name}, {problems}") from error
    recipe._name = name
    return recipe


def as_changes(overrides: Overrides) -> list[tuple[str, Any]]:
    return list(overrides.items() if isinstance(overrides, Mapping) else map(_parse, overrides))


def _read(name: str) -> dict[str, Any]:
    path = _BUILT_IN / f"{name}.toml" if name in BUILT_IN_RECIPES else Path(name)
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise GrepSeekError(
            f"cannot read the recipe {name}: {error.strerror}. Built in are {', '.join(BUILT_IN_RECIPES)}"
        ) from error
    except UnicodeDecodeError as error:
        raise GrepSeekError(f"the recipe {name} is not UTF-8: save it in that encoding") from error
    except tomllib.TOMLDecodeError as error:
        raise GrepSeekError(f"the recipe {name} is not valid TOML: {error}") from error


def _merged(upper: Mapping[str, Any], lower: Mapping[str, Any]) -> dict[str, Any]:
    merged = deepcopy({**lower, **upper})
    for name, section in merged.items():
        if isinstance(section, dict) and isinstance(lower.get(name), dict):
            merged[name] = lower[name] | section
    return merged


def _parse(override: str) -> tuple[str, Any]:
    key, equals, text = override.partition("=")
    if not equals:
        raise GrepSeekError(f"{override!r} is not of the form KEY=VALUE, as in grpo.steps=10")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        # A shell has usually taken the quotes off a string.
        return key.strip(), text


def _apply(key: str, value: Any, settings: dict[str, Any]) -> None:
    *sections, name = key.split(".")
    for section in sections:
        if settings.get(section) is None:
            settings[section] = {}
        settings = settings[section]
        if not isinstance(settings, dict):
            raise GrepSeekError(f"cannot set {key}: {section} is not a section")
    settings[name] = value


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "string_pattern_mismatch":
        return f"{key} is empty"
    if problem["type"] != "extra_forbidden":
        return f"{key}: {problem['msg'].removeprefix('Value error, ')}"
    full = Recipe(lora=LoraSettings()).model_dump()
    known = [*full, *(f"{name}.{key}" for name in full if isinstance(full[name], dict) for key in full[name])]
    close = difflib.get_close_matches(key, known, n=1)
    return f"there is no setting {key}" + (f" (did you mean {close[0]}?)" if close else "")
