"""The interface of a language model: a conversation in, one assistant turn out."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol, final

from grepseek.base import ModelError
from grepseek.models.default_model import source_of
from grepseek.models.formats.wire import Message, opening_results_as_user
from grepseek.models.settings import DEFAULTS, Settings
from grepseek.runtime import weights_digest

if TYPE_CHECKING:
    from tokenizers import Tokenizer

DEFAULT_REQUEST_TIMEOUT = 600.0

OnText = Callable[[str, bool], None]
"""Is given each piece of a turn as it is written, and whether that piece is reasoning."""
STARTING_AGAIN = "\n(That reply was dropped, and the model is asked again.)\n"
"""Is given as reasoning when what was written so far will not be the turn."""
Action = Literal["call", "answer", "either"]


@dataclass(frozen=True, slots=True)
class Reply:
    """One assistant turn, with its reasoning and its call inline."""

    content: str
    finish_reason: str = "stop"
    """It is "length" when the model was cut short."""
    context_used: int | None = None
    """Tokens in the conversation, this turn included, where the model knows."""
    prompt_tokens: int | None = field(default=None, compare=False)
    """Those of them that the model read."""
    message: Message | None = field(default=None, compare=False)
    """The server's own message, with any function calls."""


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Message]
    settings: Settings = DEFAULTS
    """Its sampling settings apply, and its `tool_format` says how the messages are sent."""
    action: Action | None = None
    """What the turn has to be, for a server that can enforce it. None leaves the model free."""
    on_text: OnText | None = None
    cancel: threading.Event | None = None
    """Once it is set, nobody wants the turn."""
    schema: Mapping[str, Any] | None = None
    """A JSON schema that the reply must fit, for a model that can enforce one."""
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    """Fields to add to what a server is sent. They win over all of the model's own."""
    tools: Sequence[Mapping[str, Any]] = ()
    """The functions to offer, each with a `name`, a `description` and a JSON schema of its `parameters`."""


@dataclass(frozen=True, slots=True)
class ModelDescription:
    """What a model says of itself."""

    name: str = ""
    source: str = ""
    """The folder or Hub name of its weights, if that is known. A server may call them something else."""
    weights: str | None = None
    context_tokens: int | None = None
    chosen: Settings = DEFAULTS
    """The sampling settings that it was made with."""
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    """The other fields that it adds to every request."""
    is_served: bool = False
    is_hosted: bool = False
    calls_functions: bool = False
    enforces_schemas: bool = False
    """Its server is known to let it write nothing but what fits a request's schema."""
    parameters: int | None = None
    """How many weights it has, where its server says."""
    may_lose_text: bool = False
    """Its server may leave out part of a conversation and say nothing."""
    states_limits: bool = False
    """Its server says whether its chat template has tools, and refuses a conversation that does not fit."""
    raising_context: str = ""
    """How to give it a larger context."""
    batch_size: int = 1
    """How many turns are worth asking for at once."""
    servers: tuple[str, ...] = ()
    """The addresses that conversations are sent to, fit to be shown."""

    @classmethod
    def of_files(cls, name: str) -> "ModelDescription":
        """The model with this Hub name or in this folder."""
        return cls(name, source_of(name), weights_digest(source_of(name)))


class ContextOverflow(ModelError):
    """The conversation no longer fits the model's context."""


class FormatRefused(ModelError):
    """The server cannot hold this conversation in its tool format, and might in the other."""


class Model:
    """Writes assistant turns. It is safe to call from many threads, and fails with `ModelError`."""

    name: str = ""
    tokenizer: "Tokenizer | None" = None
    own_settings: Settings = DEFAULTS
    """How it samples for `reply`, whose caller gives no settings."""

    def __init_subclass__(cls) -> None:
        if cls.reply is not Model.reply:
            raise TypeError(f"{cls.__name__} overrides reply, which an agent does not call: override respond")

    def respond(self, request: Request) -> Reply:
        """The next turn, written as the request asks."""
        raise NotImplementedError

    @final
    def reply(self, messages: Sequence[Message]) -> Reply:
        """The next turn, in the paper's text format. A user's model may call this on one that it wraps."""
        return self.respond(Request(messages, self.own_settings))

    def describe(self) -> ModelDescription:
        return ModelDescription.of_files(self.name)

    def refused_settings(self) -> list[str]:
        """The sampling settings that its server has refused, and that are no longer sent."""
        return []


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
        reply: Reply | str = self._model.reply(opening_results_as_user(request.messages))
        return Reply(reply) if isinstance(reply, str) else reply

    def describe(self) -> ModelDescription:
        return replace(super().describe(), context_tokens=self._context_tokens)
