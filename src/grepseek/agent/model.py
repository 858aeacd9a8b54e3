"""The interface of a language model: a conversation in, one assistant turn out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from grepseek.agent.default_model import DEFAULT_MODEL
from grepseek.agent.wire import Message
from grepseek.errors import GrepSeekError

TEMPERATURE = 0.6
"""The paper's, for evaluation."""


def usual_temperature(model_name: str | None) -> float:
    """The tiny default copies names and answers, which sampling only spoils."""
    return 0.0 if model_name == DEFAULT_MODEL else TEMPERATURE


@dataclass(frozen=True, slots=True)
class Reply:
    """One assistant turn, with its reasoning and its call inline."""

    content: str
    finish_reason: str = "stop"
    """It is "length" when the model was cut short."""
    context_used: int | None = None
    """Tokens in the conversation, this turn included, where the model knows."""


class ModelError(GrepSeekError):
    """The model gave no turn."""


class ContextOverflow(ModelError):
    """The conversation no longer fits the model's context."""


class Model(Protocol):
    """Writes assistant turns. `reply` is safe to call from many threads, and fails with `ModelError`.

    It may also have the attributes `tokenizer`, a `tokenizers.Tokenizer`, and `context_tokens`.
    """

    def reply(self, messages: Sequence[Message]) -> Reply: ...
