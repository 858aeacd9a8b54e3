"""Recipes: the settings of SFT and GRPO, as a small TOML file that is checked on load."""

import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from grepseek.agent.episode import Rules
from grepseek.agent.trained import TrainedWith
from grepseek.errors import GrepSeekError
from grepseek.training.rewards import Metric

_BUILT_IN = Path(__file__).with_name("recipes")
BUILT_IN_RECIPES = sorted(path.stem for path in _BUILT_IN.glob("*.toml"))
_PAPER = Rules()

Share = Annotated[float, Field(ge=0, lt=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class EpisodeSettings(_Section):
    system_prompt: Annotated[str, Field(pattern=r"\S")] | None = None
    """Unless it is set, SFT takes its data's, and GRPO the one that its model was trained with."""
    assist: bool | None = None
    brief: bool | None = None
    max_turns: PositiveInt = _PAPER.max_turns
    tool_max_tokens: PositiveInt = _PAPER.tool_max_tokens
    tool_timeout: PositiveFloat = _PAPER.tool_timeout
    prompt_tokens: PositiveInt = 1024
    response_tokens: PositiveInt = 15360
    """All that follows the prompt, tool output included."""
    max_tokens_per_turn: PositiveInt | None = None

    @property
    def context_tokens(self) -> int:
        return self.prompt_tokens + self.response_tokens

    def rules(self) -> Rules:
        return Rules(
            max_turns=self.max_turns,
            tool_max_tokens=self.tool_max_tokens,
            tool_timeout=self.tool_timeout,
            context_tokens=self.context_tokens,
            assist=bool(self.assist),
            brief=bool(self.brief),
            strict=True,
        )

    def trained_with(self) -> TrainedWith:
        return TrainedWith(**self.model_dump(include=set(TrainedWith.model_fields), exclude_none=True))


class LoraSettings(_Section):
    rank: PositiveInt = 16
    alpha: PositiveInt = 32
    layers: PositiveInt | None = None
    """Adapt only this many of the last layers. Those below them then need no backward pass."""


class RewardSettings(_Section):
    metric: Metric = "f1"
    length_penalty: NonNegativeFloat = 0.0


class Optimisation(_Section):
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
    sampling_batch: PositiveInt = 64
    vllm_memory: Share = 0.5
    """The share of each GPU's memory that vLLM may take."""

    @model_validator(mode="after")
    def _updates_are_equal(self) -> Self:
        if self.questions % self.updates:
            raise ValueError(f"{self.questions} questions cannot be split into {self.updates} equal updates")
        return self


class VerlSettings(_Section):
    nodes: PositiveInt = 1
    gpus_per_node: PositiveInt = 4
    ulysses: PositiveInt = 2
    tensor_parallel: PositiveInt = 1
    overrides: list[str] = []
    """Further Hydra overrides of verl's configuration, which win over ours."""

    @model_validator(mode="after")
    def _gpus_divide(self) -> Self:
        gpus = self.nodes * self.gpus_per_node
        for name in ("ulysses", "tensor_parallel"):
            if gpus % getattr(self, name):
                raise ValueError(f"{name} = {getattr(self, name)} does not divide the {gpus} GPUs")
        return self


class Recipe(_Section):
    """The defaults are the paper's."""

    format: Literal[1] = 1
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    activation_checkpointing: bool = True
    episode: EpisodeSettings = EpisodeSettings()
    lora: LoraSettings | None = None
    sft: SftSettings = SftSettings()
    grpo: GrpoSettings = GrpoSettings()
    reward: RewardSettings = RewardSettings()
    verl: VerlSettings = VerlSettings()

    def with_episode(self, **settings: Any) -> Self:
        return self.model_copy(update={"episode": self.episode.model_copy(update=settings)})


def load_recipe(name: str, overrides: Iterable[str] = ()) -> Recipe:
    """A built-in recipe or a file, after `overrides` such as "grpo.steps=10"."""
    path = _BUILT_IN / f"{name}.toml" if name in BUILT_IN_RECIPES else Path(name)
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise GrepSeekError(
            f"cannot read the recipe {name}: {error.strerror}. Built in are {', '.join(BUILT_IN_RECIPES)}"
        ) from error
    except UnicodeDecodeError as error:
        raise GrepSeekError(f"the recipe {name} is not UTF-8: save it in that encoding") from error
    except tomllib.TOMLDecodeError as error:
        raise GrepSeekError(f"the recipe {name} is not valid TOML: {error}") from error
    for override in overrides:
        _apply(override, settings)
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        problems = "; ".join(_explain(problem) for problem in error.errors())
        raise GrepSeekError(f"in the recipe {name}, {problems}") from error


def _apply(override: str, settings: dict[str, Any]) -> None:
    key, equals, text = override.partition("=")
    *sections, name = key.strip().split(".")
    for section in sections:
        settings = settings.setdefault(section, {})
        if not isinstance(settings, dict):
            raise GrepSeekError(f"cannot set {key}: {section} is not a section")
    if not equals:
        raise GrepSeekError(f"{override!r} is not of the form KEY=VALUE, as in grpo.steps=10")
    try:
        settings[name] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        # A shell has usually taken the quotes off a string.
        settings[name] = text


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
