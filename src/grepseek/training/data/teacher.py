"""Opening a teacher model, and asking it for a reply of a fixed shape."""

import json
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError

from grepseek.base import GrepSeekError, ModelError, config_path, setting
from grepseek.models import (
    DEFAULT_MODEL,
    DEFAULT_REQUEST_TIMEOUT,
    DEFAULTS,
    PAPER_TEMPERATURE,
    ContextOverflow,
    Model,
    ModelDescription,
    Replier,
    Reply,
    Request,
    ServerPool,
    Settings,
    as_model,
    default_choice,
    is_default,
    open_model,
)
from grepseek.training.data.outcome import Dropped, DropReason, Trace
from grepseek.training.data.prompts import Shape, all_prompts

PAPER_SAMPLING = {"temperature": PAPER_TEMPERATURE, "top_p": 1.0}
PARALLEL_PER_SERVER = 32
_MOST_PARALLEL = 512
_TRIES = 3
# Several times what a reply needs. A small model that starts to repeat itself would fill its context.
_REPLY_TOKENS = 160
_THINKING_TOKENS = 8192
_GREEDY = Settings(temperature=0.0)
_ABOUT_THE_CAP = re.compile(r"max_(completion_|output_)?tokens")

Wanted = TypeVar("Wanted", bound=Shape)


class Teacher:
    """One model on any number of servers. It keeps nothing between requests, so roles share no knowledge."""

    def __init__(
        self,
        models: Sequence[Replier],
        sampling: Mapping[str, Any] = PAPER_SAMPLING,
        fields: Mapping[str, Any] = {},
        *,
        facts: Mapping[str, Any] = {},
        parallel: int = 1,
    ) -> None:
        """`fields` go into every request. `sampling` does too, but gives way where a prompt is `greedy`."""
        self._sampling, self._fields = dict(sampling), dict(fields)
        self.facts = dict(facts)
        """What a resumed run must not change."""
        self.parallel = parallel
        """How many requests are worth having in flight."""
        thinks = threading.Event()
        self._model = ServerPool([_CappedModel(as_model(model), thinks) for model in models])

    def ask(self, stage: str, shape: type[Wanted], trace: Trace, **fields: Any) -> Wanted:
        """Send the prompt for `stage`, and validate the reply. Raises `Dropped`."""
        prompt = all_prompts()[stage]
        complaint = ""
        for _ in range(_TRIES):
            messages = prompt.messages(fields)
            # A bad reply is not shown again: the Planner's may hold a lucky guess.
            if complaint:
                messages[-1]["content"] += f"\n\nYour last reply could not be used: {complaint}."
            is_greedy = prompt.greedy and not complaint and "temperature" not in self._fields
            request = Request(messages, schema=_schema_of(shape), extra_body=self._sampling | self._fields)
            reply = self._model.respond(replace(request, settings=_GREEDY) if is_greedy else request)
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
        raise Dropped(DropReason.INVALID_REPLY, f"no valid reply at the stage {stage!r}: {complaint}")


def open_teacher(
    model: str | Replier | None = None,
    base_url: str | Sequence[str] | None = None,
    api_key: str | None = None,
    extra_body: Mapping[str, Any] | None = None,
    request_timeout: float = DEFAULT_REQUEST_TIMEOUT,
    earlier: Mapping[str, Any] = {},
    *,
    headers: Mapping[str, str] | None = None,
) -> Teacher:
    """`earlier` has the `facts` of a run that is being resumed."""
    urls = [base_url] if isinstance(base_url, str) else list(base_url or [])
    if isinstance(model, str | None):
        models = _models_named(model, urls, api_key, request_timeout, headers)
    elif urls or headers:
        raise GrepSeekError("base_url and headers go with a teacher's name, not with a model that is open")
    else:
        models = [as_model(model)]
    described = ServerPool(models).describe()
    # A model that the user made for one server has sampling of its own, even if that is none.
    is_made = not isinstance(model, str | None) and len(described.servers) == 1
    sampling = _own_fields(described) if is_made else earlier.get("sampling", PAPER_SAMPLING)
    fields = dict(earlier.get("extra_body", {}) if extra_body is None else extra_body)
    facts: dict[str, Any] = {"model": described.name, "weights": described.weights}
    facts |= {"sampling": sampling, "extra_body": fields}
    # A desktop server queues what it cannot take at once, and the wait counts against the timeout.
    batches = (min(each.describe().batch_size, PARALLEL_PER_SERVER) for each in models)
    parallel = min(sum(batches), _MOST_PARALLEL)
    return Teacher(models, sampling, sampling | fields if is_made else fields, facts=facts, parallel=parallel)


def check_parallel(parallel: int | None) -> None:
    if parallel is not None and not 0 < parallel <= _MOST_PARALLEL:
        raise GrepSeekError(f"{setting('parallel')} is at least 1 and at most {_MOST_PARALLEL}")


def _models_named(
    name: str | None, urls: list[str], key: str | None, timeout: float, headers: Mapping[str, str] | None
) -> list[Model]:
    """One for each server, since each has its own share of the requests in flight."""
    if not name and not urls:
        choice = default_choice()
        name, urls, key = choice.model, [choice.base_url or ""], key or choice.api_key
    if not any(urls) and is_default(name or DEFAULT_MODEL):
        raise GrepSeekError(
            f"this needs a teacher, a chat model that can follow instructions: give {setting('teacher')} a "
            f"PROVIDER:NAME (such as ollama:qwen3.5), or {setting('base_url')}, or "
            f"set a model in {config_path()}"
        )
    return [
        open_model(name, url, api_key=key, headers=headers, request_timeout=timeout) for url in urls or [""]
    ]


def _own_fields(teacher: ModelDescription) -> dict[str, Any]:
    """What a teacher that the user made adds to each request."""
    chosen = teacher.chosen
    sampling = {"temperature": chosen.temperature, "top_p": chosen.top_p}
    sampling["max_tokens"] = chosen.max_tokens_per_turn or None
    return {name: value for name, value in sampling.items() if value is not None} | dict(teacher.extra_body)


class _CappedModel(Model):
    """A model whose replies are kept short, until it shows that it thinks before it replies.

    One that is not hosted is asked not to think, since that takes minutes on a desktop.
    """

    def __init__(self, model: Model, thinks: threading.Event) -> None:
        self._model = model
        self.name = model.name
        self._thinks = thinks

    def respond(self, request: Request) -> Reply:
        has_cap = bool(request.extra_body.keys() & {"max_tokens", "max_completion_tokens"})
        if has_cap:
            return self._capped_reply(request, None)
        if not self._thinks.is_set():
            if reply := self._short_reply(request):
                return reply
            self._thinks.set()
        # A model that thinks greedily may go round in circles. vLLM refuses a cap that does not fit.
        context = self._model.describe().context_tokens or 2 * _THINKING_TOKENS
        return self._capped_reply(replace(request, settings=DEFAULTS), min(_THINKING_TOKENS, context // 2))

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
        fields = {**request.extra_body, **request.settings.chosen()}
        tokens = fields.get("max_tokens", tokens)
        settings = Settings.of(
            temperature=fields.get("temperature"),
            top_p=fields.get("top_p"),
            # llama.cpp's server takes -1 for no cap.
            max_tokens_per_turn=None if tokens == -1 else tokens,
            think=None if self._model.describe().is_hosted else False,
        )
        return self._model.respond(replace(request, settings=settings, extra_body=fields))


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
