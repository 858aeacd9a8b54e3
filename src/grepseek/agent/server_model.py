"""A model behind an OpenAI-compatible server."""

import os
import re
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from grepseek.agent.model import TEMPERATURE, ContextOverflow, ModelError, Reply
from grepseek.agent.wire import Message, call_element, tool_turns_as_user, with_reasoning
from grepseek.errors import GrepSeekError

# No status or code marks an overflow, and each server words it differently.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum (model )?(context|length)|max[_-]model[_-]len"
    r"|(prompt|input) is too long|too many tokens|max_(completion_)?tokens.{0,30} (too large|at least 1)",
    re.I,
)
_ABOUT_ROLES = re.compile(r"tool|role", re.I)
_TIMEOUT = httpx2.Timeout(1800, connect=10)


class ServerModel:
    """A model at `base_url`, such as "http://127.0.0.1:8000/v1".

    With no `model`, the server is asked for the one it serves. The key defaults to `OPENAI_API_KEY`.
    `max_tokens` caps a turn, and `extra_body` is added to every request.
    """

    def __init__(
        self,
        base_url: str,
        model: str | None = None,
        *,
        api_key: str | None = None,
        temperature: float = TEMPERATURE,
        top_p: float = 1.0,
        max_tokens: int | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        self.base_url = _checked_url(base_url)
        # The SDK rejects an empty key, which is what a local server expects.
        self._api_key = api_key or os.environ.get("OPENAI_API_KEY") or "EMPTY"
        self._tls: ssl.SSLContext = httpx2.create_ssl_context()
        self._idle_clients: list[openai.OpenAI] = []
        self._accepts_tool_role = True
        self.name = model or self._only_model()
        self._settings = {
            "model": self.name,
            "temperature": temperature,
            "top_p": top_p,
            **(extra_body or {}),
        }
        if max_tokens is not None:
            self._settings["max_tokens"] = max_tokens

    def reply(self, messages: Sequence[Message], **request_fields: Any) -> Reply:
        """The next turn. `request_fields`, such as `response_format`, go into this request only."""
        if self._accepts_tool_role:
            try:
                return self._complete(messages, request_fields)
            except _Rejected as error:
                # OpenAI's own API, and some templates, take no tool message without a structured call.
                if messages[-1]["role"] != "tool" or not _ABOUT_ROLES.search(error.reason):
                    raise
        reply = self._complete(tool_turns_as_user(messages), request_fields)
        self._accepts_tool_role = False
        return reply

    def listing(self) -> list[dict[str, Any]]:
        """The server's description of each of its models."""
        with self._client() as client:
            body: Any = client.get("/models", cast_to=object)
        models = body.get("data") if isinstance(body, dict) else None
        if not isinstance(models, list):
            raise ModelError(f"{self.base_url} did not list its models: name one with --model")
        return [model for model in models if isinstance(model, dict) and "id" in model]

    def _only_model(self) -> str:
        names = [str(model["id"]) for model in self.listing()]
        if len(names) != 1:
            choices = f": {', '.join(names[:10])}" if names else ""
            raise ModelError(f"name a model with --model, since {self.base_url} has {len(names)}{choices}")
        return names[0]

    def _complete(self, messages: Sequence[Message], request_fields: Mapping[str, Any]) -> Reply:
        request = {**self._settings, **request_fields, "messages": list(messages)}
        with self._client() as client:
            # `chat.completions.create` spends milliseconds of CPU checking the type of each message.
            body: Any = client.post("/chat/completions", body=request, cast_to=object)
        try:
            choice = body["choices"][0]
            return Reply(
                _inline(choice["message"]).encode(errors="replace").decode(),
                choice.get("finish_reason") or "stop",
                (body.get("usage") or {}).get("total_tokens") or None,
            )
        except (AttributeError, LookupError, TypeError) as error:
            raise ModelError(f"{self.base_url} sent no chat completion: {str(body)[:200]}") from error

    @contextmanager
    def _client(self) -> Iterator[openai.OpenAI]:
        """Lend a client, and name its failures.

        Each has one connection, since a shared pool checks all of its connections on every request.
        """
        try:
            client = self._idle_clients.pop()
        except IndexError:
            transport = openai.DefaultHttpxClient(verify=self._tls, timeout=_TIMEOUT)
            client = openai.OpenAI(base_url=self.base_url, api_key=self._api_key, http_client=transport)
        try:
            yield client
        except openai.APIStatusError as error:
            raise self._status_error(error) from error
        except openai.APIError as error:
            cause = str(error.__cause__ or "") or error.message
            raise ModelError(f"no reply from the model server at {self.base_url} ({cause})") from error
        except ValueError as error:
            raise ModelError(f"the exchange with {self.base_url} failed ({error})") from error
        finally:
            self._idle_clients.append(client)

    def _status_error(self, error: openai.APIStatusError) -> ModelError:
        body, status = error.body, error.status_code
        stated = (body.get("message") or body.get("detail")) if isinstance(body, dict) else None
        reason = " ".join(str(stated or body or error.message).split())[:500]
        if status == 413 or (status in (400, 422, 500) and _OVERFLOW.search(reason)):
            return ContextOverflow(f"the conversation no longer fits the model's context: {reason}")
        message = f"the model server at {self.base_url} answered {status}: {reason}"
        if status in (400, 422):
            return _Rejected(message, reason)
        if status == 401:
            message += " (give its key with --api-key or OPENAI_API_KEY)"
        elif status == 404 and not self.base_url.endswith("/v1"):
            message += " (a base URL usually ends in /v1)"
        return ModelError(message)


class _Rejected(ModelError):
    """The server took the request to be invalid."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


def _checked_url(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise GrepSeekError(f"{base_url!r} is not a base URL, such as http://127.0.0.1:8000/v1")
    return base_url.rstrip("/")


def _inline(message: Mapping[str, Any]) -> str:
    """Put back into the text what the server's own parsers took out of it."""
    content: str = message.get("content") or ""
    reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
    if calls := message.get("tool_calls"):
        function = calls[0]["function"]
        call = call_element(function["name"], function["arguments"])
        if not reasoning and "</think>" in content:
            return f"{content.rstrip()}\n{call}"
        return with_reasoning(f"{reasoning}\n{content}", call)
    return with_reasoning(reasoning, content.strip()) if reasoning else content
