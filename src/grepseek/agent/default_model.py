"""The tiny agent that ships in the package, and runs when no model is named."""

from pathlib import Path

from grepseek.errors import GrepSeekError
from grepseek.search.result import Searcher, describe

DEFAULT_MODEL = "grepseek-tiny"
DEFAULT_BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT_FOLDER = Path(__file__).with_name("tiny")
DEFAULT_TURN_TOKENS = 256
"""A turn of its own is far shorter, so this only stops one that has lost its way."""


def source_of(model_name: str) -> str:
    """The folder or Hub name that a model's files come from."""
    return str(DEFAULT_FOLDER) if model_name == DEFAULT_MODEL else model_name


def check_can_search(model_name: str | None, searcher: Searcher) -> None:
    if model_name == DEFAULT_MODEL and describe(searcher).raw:
        raise GrepSeekError(
            "the tiny default model has learned to search passages, not files: leave out --raw, "
            "or use a stronger model with --base-url or --model"
        )
