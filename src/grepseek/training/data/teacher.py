"""Asking a teacher model for a reply of a fixed shape."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError

from grepseek.base import ModelError
from grepseek.models import (
    PAPER_TEMPERATURE,
    ContextOverflow,
    Message,
    Model,
    Replier,
    Reply,
    Request,
    ServerModel,
    ServerPool,
    Settings,
    as_model,
)
from grepseek.training.data.prompts import Shape, load_prompt

PAPER_SAMPLING = {"temperature": PAPER_TEMPERATURE, "top_p": 1.0}
_TRIES = 3
# Several times what a reply needs. A small model that starts to repeat itself would fill its context.
_REPLY_TOKENS = 160
_THINKING_TOKENS_IN_PROCESS = 8192
_ABOUT_SCHEMAS = re.compile(r"response_format|json_schema|structured output", re.I)
_ABOUT_THE_CAP = re.compile(r"max_(completion_)?tokens")
_log = logging.getLogger(__name__)

Trace = list[dict[str, Any]]
"""What was tried for one question, in order. Each entry names its `stage`."""
Wanted = TypeVar("Wanted", bound=Shape)


class InvalidReply(Exception):
    """The teacher answered, but never in the shape that was asked for."""


class Teacher:
    """One model on any number of servers. It keeps nothing between requests, so roles share no knowledge."""

    def __init__(
        self,
        models: Sequence[Replier],
        sampling: Mapping[str, Any] = PAPER_SAMPLING,
        fields: Mapping[str, Any] = {},
    ) -> None:
        """`fields` go into every request. `sampling` does too, but gives way where a prompt is `greedy`."""
        habits = _Habits()

        def pool(shape: type[Shape], greedy: bool) -> ServerPool:
            sent = {**sampling, **({"temperature": 0.0} if greedy else {}), **fields}
            return ServerPool([_Constrained(model, shape, sent, habits) for model in models])

        self._pool = cache(pool)

    def ask(self, stage: str, shape: type[Wanted], trace: Trace, **fields: Any) -> Wanted:
        """Send the prompt for `stage`, and validate the reply. Raises `InvalidReply`."""
        prompt = load_prompt(stage)
        complaint = ""
        for _ in range(_TRIES):
            messages = prompt.messages(fields)
            # A bad reply is not shown again: the Planner's may hold a lucky guess.
            if complaint:
                messages[-1]["content"] += f"\n\nYour last reply could not be used: {complaint}."
            reply = self._pool(shape, prompt.greedy and not complaint).reply(messages)
            try:
                value = shape.model_validate(_json_object(reply.content))
            except ValidationError as error:
                complaint = "; ".join(
                    f"{'.'.join(map(str, each['loc'])) or 'the reply'}: {each['msg']}"
                    for each in error.errors()
                )
            except ValueError:
                complaint = (
                    "it was too long" if reply.finish_reason == "length" else "it holds no JSON object"
                )
            else:
                trace.append({"stage": stage, "reply": value.model_dump()})
                return value
            trace.append({"stage": stage, "invalid": complaint, "text": reply.content[:2000]})
        raise InvalidReply(f"no valid reply at the stage {stage!r}: {complaint}")


@dataclass(slots=True)
class _Habits:
    """What has been learned of a teacher."""

    schemaless: set[str] = field(default_factory=set)
    thinks: bool = False


class _Constrained(Model):
    """A model whose replies are kept short, and are held to a JSON schema if its server takes one."""

    def __init__(
        self, model: Replier, shape: type[Shape], fields: Mapping[str, Any], habits: _Habits
    ) -> None:
        self._model = model
        self.name = as_model(model).name
        self._fields = dict(fields)
        self._habits = habits
        schema = {"name": shape.__name__, "strict": True, "schema": shape.model_json_schema()}
        self._format = {"type": "json_schema", "json_schema": schema}

    def reply(self, messages: Sequence[Message]) -> Reply:
        if not self._habits.thinks and self._fields.keys().isdisjoint(
            ("max_tokens", "max_completion_tokens")
        ):
            if reply := self._short_reply(messages):
                return reply
            self._habits.thinks = True
        return self._reply(messages, self._fields)

    def _short_reply(self, messages: Sequence[Message]) -> Reply | None:
        """None if the tokens went on thinking, shown or not, in place of the object."""
        try:
            reply = self._reply(messages, self._fields | {"max_tokens": _REPLY_TOKENS})
        except ModelError as error:
            # OpenAI answers so when a reasoning model runs out before it has written anything.
            if isinstance(error, ContextOverflow) or not _ABOUT_THE_CAP.search(str(error)):
                raise
            return None
        is_long_object = re.match(r"\s*(```\w*\s*)?\{", reply.content) and len(reply.content) >= _REPLY_TOKENS
        return reply if reply.finish_reason != "length" or is_long_object else None

    def _reply(self, messages: Sequence[Message], fields: dict[str, Any]) -> Reply:
        model, schemaless = self._model, self._habits.schemaless
        if not isinstance(model, ServerModel):
            sampling = Settings.of(
                temperature=fields.get("temperature"),
                top_p=fields.get("top_p"),
                max_tokens_per_turn=fields.get("max_tokens", _THINKING_TOKENS_IN_PROCESS),
            )
            return as_model(model).respond(Request(messages, sampling))
        if model.base_url not in schemaless:
            try:
                return model.reply(messages, **fields | {"response_format": self._format})
            except ModelError as error:
                if isinstance(error, ContextOverflow) or not _ABOUT_SCHEMAS.search(str(error)):
                    raise
            if model.base_url not in schemaless:
                schemaless.add(model.base_url)
                _log.warning("%s takes no JSON schema, so only the prompts ask for one", model.base_url)
        return model.reply(messages, **fields)


def _json_object(text: str) -> Any:
    """The first object after any reasoning. Unconstrained models wrap theirs in fences and prose."""
    if not text.lstrip().startswith("{"):
        text = text.partition("</think>")[2] or text
    for brace in re.finditer(r'\{\s*"', text):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder(strict=False).raw_decode(text, brace.start())[0]
    raise ValueError("no JSON object")
