"""Asking a teacher model for a reply of a fixed shape."""

import json
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError

from grepseek.base import ModelError
from grepseek.models import (
    PAPER_TEMPERATURE,
    ContextOverflow,
    Model,
    Replier,
    Reply,
    Request,
    ServerPool,
    Settings,
    as_model,
)
from grepseek.training.data.prompts import Shape, load_prompt

PAPER_SAMPLING = {"temperature": PAPER_TEMPERATURE, "top_p": 1.0}
_TRIES = 3
# Several times what a reply needs. A small model that starts to repeat itself would fill its context.
_REPLY_TOKENS = 160
_LOCAL_THINKING_TOKENS = 8192
_ABOUT_THE_CAP = re.compile(r"max_(completion_)?tokens")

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
        self._sampling, self._fields = dict(sampling), dict(fields)
        thinks = threading.Event()
        self._model = ServerPool([_CappedModel(as_model(model), thinks) for model in models])

    def ask(self, stage: str, shape: type[Wanted], trace: Trace, **fields: Any) -> Wanted:
        """Send the prompt for `stage`, and validate the reply. Raises `InvalidReply`."""
        prompt = load_prompt(stage)
        complaint = ""
        for _ in range(_TRIES):
            messages = prompt.messages(fields)
            # A bad reply is not shown again: the Planner's may hold a lucky guess.
            if complaint:
                messages[-1]["content"] += f"\n\nYour last reply could not be used: {complaint}."
            greedy = {"temperature": 0.0} if prompt.greedy and not complaint else {}
            sent = self._sampling | greedy | self._fields
            reply = self._model.respond(Request(messages, schema=_schema_of(shape), extra_body=sent))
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


class _CappedModel(Model):
    """A model whose replies are kept short, until it shows that it thinks before it replies."""

    def __init__(self, model: Model, thinks: threading.Event) -> None:
        self._model = model
        self.name = model.name
        self._thinks = thinks

    def respond(self, request: Request) -> Reply:
        has_cap = bool(request.extra_body.keys() & {"max_tokens", "max_completion_tokens"})
        if not has_cap and not self._thinks.is_set():
            if reply := self._short_reply(request):
                return reply
            self._thinks.set()
        # A model on this machine has no timeout to stop it.
        return self._capped_reply(request, None if self._model.describe().servers else _LOCAL_THINKING_TOKENS)

    def _short_reply(self, request: Request) -> Reply | None:
        """None if the tokens went on thinking, shown or not, in place of the object."""
        try:
            reply = self._capped_reply(request, _REPLY_TOKENS)
        except ModelError as error:
            # OpenAI answers so when a reasoning model runs out before it has written anything.
            if isinstance(error, ContextOverflow) or not _ABOUT_THE_CAP.search(str(error)):
                raise
            return None
        is_long_object = re.match(r"\s*(```\w*\s*)?\{", reply.content) and len(reply.content) >= _REPLY_TOKENS
        return reply if reply.finish_reason != "length" or is_long_object else None

    def _capped_reply(self, request: Request, tokens: int | None) -> Reply:
        """The request's sampling is given as settings too, since a model in PyTorch reads only those."""
        fields = request.extra_body
        tokens = fields.get("max_tokens", tokens)
        settings = Settings.of(
            temperature=fields.get("temperature"),
            top_p=fields.get("top_p"),
            # llama.cpp's server takes -1 for no cap.
            max_tokens_per_turn=None if tokens == -1 else tokens,
        )
        return self._model.respond(replace(request, settings=settings))


@cache
def _schema_of(shape: type[Shape]) -> dict[str, Any]:
    return shape.model_json_schema() | {"title": shape.__name__}


def _json_object(text: str) -> Any:
    """The first object after any reasoning. Unconstrained models wrap theirs in fences and prose."""
    if not text.lstrip().startswith("{"):
        text = text.partition("</think>")[2] or text
    for brace in re.finditer(r'\{\s*"', text):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder(strict=False).raw_decode(text, brace.start())[0]
    raise ValueError("no JSON object")
