"""A model behind an OpenAI-compatible server."""

import logging
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from grepseek.base import ModelError, setting
from grepseek.models.formats.native import as_sent, inline, read_calls
from grepseek.models.model import (
    DEFAULT_REQUEST_TIMEOUT,
    ContextOverflow,
    FormatRefused,
    Model,
    ModelDescription,
    Reply,
    Request,
)
from grepseek.models.servers.connection import Connection
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.servers.fallbacks import SAMPLING, Body, fallback_for, with_fallbacks
from grepseek.models.servers.grammar import grammar_for
from grepseek.models.servers.providers import Provider, checked_url, key_for, provider_at
from grepseek.models.servers.server_kinds import (
    RAISING_CONTEXT,
    USUAL_BATCH,
    ServedModel,
    inspect_server,
    ollama_context,
)
from grepseek.models.settings import Settings

_TOOL_CHOICES = {"call": "required", "answer": "none"}
_log = logging.getLogger(__name__)


class ServerModel(Model):
    """A model on a server. `open_model` makes one from a name such as "openai:gpt-5".

    Args:
        base_url: The server's address, such as "http://127.0.0.1:8000/v1".
        model: The model's name there. With None, the server is asked for the one that it serves.
        api_key: The default is the variable of the provider at that address, or else `OPENAI_API_KEY`.
        temperature, top_p, max_tokens: How to sample. Only those that are set are sent.
        extra_body: Fields to add to every request.
        request_timeout: Seconds to wait for a reply.
        provider: Whose server it is, if the address does not say.

    Example:
        >>> Agent(corpus, ServerModel("http://127.0.0.1:8000/v1", temperature=0))
    """

    def __init__(
        self,
        base_url: str,
        model: str | None = None,
        *,
        api_key: str | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        max_tokens: int | None = None,
        extra_body: Mapping[str, Any] | None = None,
        request_timeout: float = DEFAULT_REQUEST_TIMEOUT,
        provider: Provider | None = None,
    ) -> None:
        self.base_url = checked_url(base_url)
        self._provider = provider or provider_at(self.base_url)
        key = (api_key or "").strip() or key_for(self.base_url, provider)
        self._has_key = key is not None
        self._connection = self._connect(key, request_timeout)
        self._extra_body = dict(extra_body or {})
        # These are settings wherever they were given, so that a run records what was really sent.
        self.own_settings = Settings.of(
            temperature=self._extra_body.pop("temperature", temperature),
            top_p=self._extra_body.pop("top_p", top_p),
            max_tokens_per_turn=self._extra_body.pop("max_tokens", max_tokens),
        )
        self._fallbacks: frozenset[str] = frozenset()
        self._lock = threading.Lock()
        self.name = model or self._only_model()

    def describe(self) -> ModelDescription:
        served, servers = self._served.description, (self._connection.server,)
        return replace(served, chosen=self.own_settings, extra_body=self._extra_body, servers=servers)

    def refused_settings(self) -> list[str]:
        return sorted(self._fallbacks.intersection(SAMPLING))

    def respond(self, request: Request) -> Reply:
        fallbacks, reasons = self._fallbacks, dict[str, ErrorResponse]()
        while True:
            schema = None if "schema" in fallbacks else request.schema
            body = self._body(request, schema)
            sent = with_fallbacks(body, fallbacks)
            try:
                completion = self._connection.complete(sent, request.on_text, request.cancel)
                break
            except ErrorResponse as complaint:
                fallback = fallback_for(complaint, sent, has_schema=schema is not None)
                if fallback is None or fallback in fallbacks:
                    raise self._error(complaint, sent) from None
                fallbacks |= {fallback}
                reasons[fallback] = complaint
        # Only now is it known that they were what the server wanted.
        with self._lock:
            new = reasons.keys() - self._fallbacks
            self._fallbacks |= fallbacks
        for name in filter(new.__contains__, SAMPLING):
            _log.warning("the server refused %s %s, so it is left out: %s", name, body[name], reasons[name])
        if "schema" in new:
            _log.warning("%s takes no JSON schema, so only the prompts ask for one", self._connection.server)
        return self._read_completion(completion, request)

    @cached_property
    def _listing(self) -> list[dict[str, Any]]:
        """The server's description of each of its models."""
        try:
            body = self._connection.get("models")
        except ErrorResponse as complaint:
            raise ModelError(self._explained(complaint)) from None
        models = body.get("data") if isinstance(body, dict) else None
        if not isinstance(models, list):
            raise ModelError(f"{self._connection.server} did not list its models: name one")
        return [model for model in models if isinstance(model, dict) and "id" in model]

    def _connect(self, key: str | None, timeout: float) -> Connection:
        return Connection(self.base_url, key, timeout)

    @cached_property
    def _served(self) -> ServedModel:
        if self._provider and self._provider.is_hosted:
            # Hosted providers refuse what does not fit, and their lists say nothing that is needed.
            remedy = f"A lower {setting('tool_max_tokens')} leaves more room"
            return ServedModel(
                ModelDescription(
                    self.name,
                    is_served=True,
                    is_hosted=True,
                    calls_functions=True,
                    raising_context=remedy,
                    batch_size=USUAL_BATCH,
                )
            )
        entries = []
        with suppress(ModelError):
            names = (self.name, f"{self.name}:latest")
            entries = [each for each in self._listing if each["id"] in names]
            # llama-server answers to any name.
            entries += [each for each in self._listing if each.get("owned_by") == "llamacpp"]
        entry = entries[0] if entries else {}
        return inspect_server(
            self._connection, self.name, entry, self._provider.name if self._provider else ""
        )

    @cached_property
    def _ollama_context(self) -> int | None:
        description = replace(self._served.description, raising_context=RAISING_CONTEXT["ollama"])
        self._served = replace(self._served, description=description)
        return ollama_context(self._connection, self.name)

    def _only_model(self) -> str:
        names = [str(model["id"]) for model in self._listing]
        if len(names) != 1:
            choices = f": {', '.join(names[:10])}" if names else ""
            raise ModelError(
                f"name one of the models, since {self._connection.server} has {len(names)}{choices}"
            )
        return names[0]

    def _body(self, request: Request, schema: Mapping[str, Any] | None) -> Body:
        settings = request.settings
        body: Body = {
            "model": self.name,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "max_tokens": settings.max_tokens_per_turn or None,
            "messages": as_sent(request.messages, settings),
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
            if request.action and self._served.takes_tool_choice:
                body["tool_choice"] = _TOOL_CHOICES.get(request.action)
        elif request.action and settings.tool_format == "text" and self._served.takes_grammar:
            body["grammar"] = grammar_for(request.action, settings)
        if settings.think is not None and self._served.kind in ("llamacpp", "vllm"):
            body["chat_template_kwargs"] = {"enable_thinking": settings.think}
        if request.on_text:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        body = {key: value for key, value in body.items() if value is not None}
        body |= {**self._extra_body, **request.extra_body}
        if schema is not None:
            named = {"name": schema.get("title", "reply"), "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return body

    def _read_completion(self, completion: Any, request: Request) -> Reply:
        is_native = request.settings.tool_format == "native"
        try:
            choice = completion["choices"][0]
            message, finish_reason = choice["message"], choice.get("finish_reason") or "stop"
            content = inline(read_calls(message)[0], most_calls=None if is_native else 1)
            usage = completion.get("usage") or {}
            used, read = (int(usage.get(name) or 0) or None for name in ("total_tokens", "prompt_tokens"))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(
                f"{self._connection.server} sent no chat completion: {str(completion)[:200]}"
            ) from error
        if not content.strip() and (message.get("refusal") or finish_reason in ("refusal", "content_filter")):
            # Some models refuse a prompt that asks for their reasoning, as the text format's does.
            kind = FormatRefused if finish_reason == "refusal" and not is_native else ModelError
            raise kind(f"the model declined to answer: {message.get('refusal') or finish_reason}")
        is_ollama = completion.get("system_fingerprint") == "fp_ollama"
        context = self._ollama_context if is_ollama else None
        return Reply(content, finish_reason, used, read, message if is_native else None, context)

    def _error(self, complaint: ErrorResponse, sent: Body) -> ModelError:
        if complaint.is_overflow:
            return ContextOverflow(f"the conversation no longer fits the model's context: {complaint}")
        is_format = complaint.cannot_parse_reply or ("tools" in sent and complaint.refuses_tools)
        return (FormatRefused if is_format else ModelError)(self._explained(complaint))

    def _explained(self, complaint: ErrorResponse) -> str:
        message = f"the model server at {self._connection.server} answered {complaint.status}: {complaint}"
        if complaint.status == 401 or (
            complaint.status in (400, 403) and "api key" in complaint.reason.lower()
        ):
            own = self._provider is not None and key_for(self.base_url, self._provider) == self._provider.key
            variables = self._provider.key_variables[:1] if self._provider and own else ()
            ways = " or ".join([setting("api_key"), *variables])
            remedy = "give a valid key" if self._has_key else "no key was sent: give one"
            return f"{message} ({remedy} with {ways})"
        if complaint.status == 404 and not self._provider and not self.base_url.endswith("/v1"):
            return f"{message} (a base URL usually ends in /v1)"
        return message


class SocketModel(ServerModel):
    """The one model of a server on a Unix socket. It is sent no key."""

    def __init__(self, socket: str, extra_body: Mapping[str, Any], request_timeout: float) -> None:
        self._socket = socket
        super().__init__("http://localhost/v1", extra_body=extra_body, request_timeout=request_timeout)

    def _connect(self, key: str | None, timeout: float) -> Connection:
        return Connection(self.base_url, None, timeout, self._socket)
