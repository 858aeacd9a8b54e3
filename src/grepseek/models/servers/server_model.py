"""A model on a server, whichever API that speaks."""

import logging
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from grepseek.base import ModelError, setting
from grepseek.models.formats.native import inline, read_calls
from grepseek.models.model import (
    DEFAULT_REQUEST_TIMEOUT,
    ContextOverflow,
    FormatRefused,
    Model,
    ModelDescription,
    Reply,
    Request,
)
from grepseek.models.servers.apis.api import Api, Completion
from grepseek.models.servers.apis.chat_completions import ChatCompletions
from grepseek.models.servers.apis.ollama import OllamaChat
from grepseek.models.servers.connection import Connection
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.servers.fallbacks import LOW_CAP, LOWER_CAP, SAMPLING, STALE_REASONING, Attempt, merged
from grepseek.models.servers.providers import Provider, checked_url, key_for, provider_at
from grepseek.models.servers.server_kinds import NOT_PULLED, ServedModel, hosted_model, inspect_server
from grepseek.models.settings import Settings

_NO_SUCH_API = (404, 405, 501)
_NOT_ABOUT_THE_API = (401, 429, 502, 503, 504, 529)
_log = logging.getLogger(__name__)


class ServerModel(Model):
    """A model on a server. `open_model` makes one from a name such as "openai:gpt-5".

    Args:
        base_url: The server's address, such as "http://127.0.0.1:8000/v1".
        model: The model's name there. With None, the server is asked for the one that it serves.
        api_key: The default is the variable of the provider at that address, or else `OPENAI_API_KEY`.
        temperature, top_p, max_tokens: How to sample. Only those that are set are sent.
        extra_body: Fields to add to every request.
        headers: Headers to add to every request.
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
        headers: Mapping[str, str] | None = None,
        request_timeout: float = DEFAULT_REQUEST_TIMEOUT,
        provider: Provider | None = None,
    ) -> None:
        self.base_url = checked_url(base_url)
        self._provider = provider or provider_at(self.base_url)
        key = (api_key or "").strip() or key_for(self.base_url, provider)
        self._has_key = key is not None
        self._connection = self._connect(key, request_timeout, headers or {})
        self._extra_body = dict(extra_body or {})
        # These are settings wherever they were given, so that a run records what was really sent.
        self.own_settings = Settings.of(
            temperature=self._extra_body.pop("temperature", temperature),
            top_p=self._extra_body.pop("top_p", top_p),
            max_tokens_per_turn=self._extra_body.pop("max_tokens", max_tokens),
        )
        self._fallbacks: frozenset[str] = frozenset()
        self._api: Api | None = None
        """The one that the server has answered in."""
        self._lock = threading.Lock()
        self.name = model or self._only_model()

    def describe(self) -> ModelDescription:
        served, servers = self._served.description, (self._connection.server,)
        return replace(served, chosen=self.own_settings, extra_body=self._extra_body, servers=servers)

    def refused_settings(self) -> list[str]:
        return sorted(self._fallbacks.intersection(SAMPLING))

    def respond(self, request: Request) -> Reply:
        api = self._api or self._served.api
        may_try_another = self._api is None and self._is_gateway and not isinstance(api, ChatCompletions)
        try:
            return self._reply_in(self._completion(api, request), request)
        except ErrorResponse as complaint:
            is_clear = complaint.status in _NOT_ABOUT_THE_API or complaint.is_overflow
            if is_clear or not may_try_another:
                raise self._error(complaint, request) from None
            first = complaint
        # Many gateways have only chat completions, and they refuse another API in no one way.
        assert self._provider is not None
        try:
            return self._reply_in(self._completion(ChatCompletions(self._provider.name), request), request)
        except ErrorResponse as complaint:
            is_the_cause = first.status in _NO_SUCH_API or complaint.is_overflow
            raise self._error(complaint if is_the_cause else first, request) from None

    def _completion(self, api: Api, request: Request) -> Completion:
        """It gives up one thing after another that the server refuses."""
        fallbacks, reasons = self._fallbacks, dict[str, ErrorResponse]()
        fields = merged(self._extra_body, request.extra_body)
        while True:
            attempt = Attempt(api, self.name, request, fields, fallbacks)
            try:
                completion = self._connection.complete(api, attempt.body, request.on_text, request.cancel)
                break
            except ErrorResponse as complaint:
                fallback = attempt.fallback_for(complaint)
                if fallback is None or fallback in fallbacks:
                    raise
                fallbacks |= {fallback}
                reasons[fallback] = complaint
        # Only now is it known that they were what the server wanted.
        with self._lock:
            new = reasons.keys() - self._fallbacks
            self._fallbacks |= fallbacks - {STALE_REASONING}
            self._api = api
        for name in filter(new.__contains__, SAMPLING):
            value = attempt.sampling[name]
            _log.warning("the server refused %s %s, so it is left out: %s", name, value, reasons[name])
        if LOWER_CAP in new:
            _log.warning(
                "turns are capped at %d tokens, since the server said: %s", LOW_CAP, reasons[LOWER_CAP]
            )
        if "schema" in new:
            _log.warning("%s takes no JSON schema, so only the prompts ask for one", self._connection.server)
        return completion

    @property
    def _is_gateway(self) -> bool:
        """Whether a hosted provider is reached at an address that is not its own."""
        return bool(
            self._provider and self._provider.is_hosted and provider_at(self.base_url) != self._provider
        )

    @cached_property
    def _listing(self) -> list[dict[str, Any]]:
        """The server's description of each of its models."""
        try:
            body = self._connection.fetch("models")
        except ErrorResponse as complaint:
            raise ModelError(self._explained(complaint)) from None
        models = body.get("data") if isinstance(body, dict) else None
        if not isinstance(models, list):
            raise ModelError(f"{self._connection.server} did not list its models: name one")
        return [model for model in models if isinstance(model, dict) and "id" in model]

    def _connect(self, key: str | None, timeout: float, headers: Mapping[str, str]) -> Connection:
        return Connection(self.base_url, key, timeout, headers)

    @cached_property
    def _served(self) -> ServedModel:
        if self._provider and self._provider.is_hosted:
            return hosted_model(self._provider.name, self.name)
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

    def _only_model(self) -> str:
        names = [str(model["id"]) for model in self._listing]
        if len(names) != 1:
            choices = f": {', '.join(names[:10])}" if names else ""
            raise ModelError(
                f"name one of the models, since {self._connection.server} has {len(names)}{choices}"
            )
        return names[0]

    def _reply_in(self, completion: Completion, request: Request) -> Reply:
        is_native = request.settings.tool_format == "native"
        message, finish_reason = completion.message, completion.finish_reason
        try:
            content = inline(read_calls(message)[0], most_calls=None if is_native else 1)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{self._connection.server} sent no turn: {str(message)[:200]}") from error
        if not content.strip() and (message.get("refusal") or finish_reason in ("refusal", "content_filter")):
            # Some models refuse a prompt that asks for their reasoning, as the text format's does.
            kind = FormatRefused if finish_reason == "refusal" and not is_native else ModelError
            raise kind(f"the model declined to answer: {message.get('refusal') or finish_reason}")
        used, read = completion.total_tokens, completion.prompt_tokens
        return Reply(content, finish_reason, used, read, message if is_native else None)

    def _error(self, complaint: ErrorResponse, request: Request) -> ModelError:
        if complaint.is_overflow:
            return ContextOverflow(f"the conversation no longer fits the model's context: {complaint}")
        is_format = complaint.cannot_parse_reply or (request.tools and complaint.refuses_tools)
        if isinstance(self._served.api, OllamaChat) and NOT_PULLED.search(complaint.reason):
            return ModelError(f"{self._explained(complaint)} (run: ollama pull {self.name})")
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

    def _connect(self, key: str | None, timeout: float, headers: Mapping[str, str]) -> Connection:
        return Connection(self.base_url, None, timeout, headers, self._socket)
