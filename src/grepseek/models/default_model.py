"""The model that runs when none is named: the user's configured one, or else the tiny agent that ships."""

import os
from dataclasses import dataclass
from pathlib import Path

from grepseek.base import GrepSeekError, config_path, read_config, setting
from grepseek.runtime import weights_digest
from grepseek.search import OpenCorpus

DEFAULT_MODEL = "grepseek-tiny"
DEFAULT_BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT_FOLDER = Path(__file__).with_name("tiny")


def source_of(model_name: str) -> str:
    """The folder or Hub name that a model's files come from."""
    return str(DEFAULT_FOLDER) if model_name == DEFAULT_MODEL else model_name


def is_default(model_name: str) -> bool:
    """Whether these are the default model's weights, by its name or at any path."""
    digest = weights_digest(source_of(model_name))
    return digest is not None and digest == weights_digest(str(DEFAULT_FOLDER))


def check_can_search(model_name: str, corpus: OpenCorpus) -> None:
    if is_default(model_name) and corpus.describe().raw:
        raise GrepSeekError(
            "the tiny default model has learned to search passages, not files: leave out "
            f"{setting('raw', True)}, "
            f"or use a stronger model with {setting('base_url')} or {setting('model')}"
        )


@dataclass(frozen=True, slots=True)
class DefaultModelChoice:
    model: str | None = None
    base_url: str | None = None
    api_key: str | None = None


def default_choice() -> DefaultModelChoice:
    """The variables stand in for the whole file, so that its key never goes to their server."""
    model, base_url = (os.environ.get(f"GREPSEEK_{name}", "").strip() for name in ("MODEL", "BASE_URL"))
    if model or base_url:
        return DefaultModelChoice(model or None, base_url or None)
    path, fields = config_path(), read_config()
    variable = fields.get("api_key_env")
    if variable and not os.environ.get(variable):
        # The name is not repeated, in case it is the key itself.
        raise GrepSeekError(f"the environment variable that api_key_env names in {path} is not set")
    return DefaultModelChoice(
        fields.get("model"), fields.get("base_url"), os.environ[variable] if variable else None
    )
