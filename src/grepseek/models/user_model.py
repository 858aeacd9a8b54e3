"""A user's own model, which needs only `reply`, made into a `Model`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from grepseek.models.formats.wire import Message
from grepseek.models.model import Model, ModelDescription, Reply, Request


class Replier(Protocol):
    """All that a user's model needs. It may also have a `name`, a `tokenizer` and `context_tokens`."""

    def reply(self, messages: Sequence[Message]) -> Reply: ...


def as_model(model: Replier) -> Model:
    """The model itself, or a user's own, with what it does not declare filled in."""
    return model if isinstance(model, Model) else _UserModel(model)


class _UserModel(Model):
    def __init__(self, model: Replier) -> None:
        self._model = model
        self.name = str(getattr(model, "name", None) or "")
        self.tokenizer = getattr(model, "tokenizer", None)
        self._context_tokens = getattr(model, "context_tokens", None) or None

    def respond(self, request: Request) -> Reply:
        reply: Reply | str = self._model.reply(request.messages)
        return Reply(reply) if isinstance(reply, str) else reply

    def describe(self) -> ModelDescription:
        return replace(super().describe(), context_tokens=self._context_tokens)
