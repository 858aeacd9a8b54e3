"""The tiny agent that ships in the package, and runs when no model is named."""

from pathlib import Path

from grepseek.base import GrepSeekError, setting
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
