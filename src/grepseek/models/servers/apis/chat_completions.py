"""Chat completions, which nearly every server speaks.

It uses no SDK, since a model on this machine is asked this way, and importing one takes half a second.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import httpx2

from grepseek.base import ModelError
from grepseek.models.formats.native import inline
from grepseek.models.formats.wire import Message, split_reasoning
from grepseek.models.model import STARTING_AGAIN, OnText, Request
from grepseek.models.servers.apis.api import (
    PROVIDER_ITEMS,
    Api,
    Body,
    Completion,
    fetch_json,
    function_tools,
    lines_of,
    read_json,
)
from grepseek.models.servers.apis.chat_stream import assemble
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.servers.grammar import grammar_for
from grepseek.models.servers.server_client import ServerClient

TOOL_CHOICES = {"call": "required", "answer": "none"}
_CALL_END = "</tool_call>"


class ChatCompletions(Api):
    """`kind` is a provider's name, "llamacpp" or "vllm", or "" for a server that is not known."""

    takes_bare_results = has_two_names_for_the_cap = True

    def __init__(self, kind: str, *, takes_grammar: bool = False) -> None:
        self._kind, self._takes_grammar = kind, takes_grammar

    def body(self, model: str, request: Request, messages: Sequence[Message], sampling: Body) -> Body:
        sent = [{key: each[key] for key in each if key != PROVIDER_ITEMS} for each in messages]
        body: Body = {"model": model, **sampling, "messages": sent, "tools": function_tools(request)}
        if request.action and request.tools and self._kind in ("llamacpp", "vllm"):
            body["tool_choice"] = TOOL_CHOICES.get(request.action)
        if request.action and request.settings.tool_format == "text" and self._takes_grammar:
            body["grammar"] = grammar_for(request.action, request.settings)
        if request.on_text:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if (schema := request.schema) is not None:
            named = {"name": schema.get("title", "reply"), "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        if self._kind == "openrouter" and model.lstrip("~").startswith("anthropic/"):
            # Its other models are cached without being asked.
            body["cache_control"] = {"type": "ephemeral"}
        return body

    def thinking_switches(self, think: bool, body: Body) -> Sequence[Body]:
        if self._kind in ("llamacpp", "vllm", ""):
            return [{"chat_template_kwargs": {"enable_thinking": think}}]
        if self._kind == "openrouter":
            return [{"reasoning": {"enabled": think}}]
        return [{"reasoning_effort": effort} for effort in efforts(think)]

    def send(self, client: ServerClient, body: Body, on_text: OnText) -> Completion:
        return _completion_in(_posted(client, body, on_text))


class VllmChatCompletions(ChatCompletions):
    """vLLM's tool parser also reads a reply that was offered no tools, and discards a call in another form.

    Once a reply has come with nothing after its reasoning, the tokens are asked for too, to recover it from.
    """

    def __init__(self) -> None:
        super().__init__("vllm")
        self._asks_for_tokens = False

    def send(self, client: ServerClient, body: Body, on_text: OnText) -> Completion:
        if "tools" in body or "response_format" in body:
            return super().send(client, body, on_text)
        asks = self._asks_for_tokens
        reply = _posted(client, body | {"return_token_ids": True} if asks else body, on_text)
        completion = _completion_in(reply)
        if completion.finish_reason == "length" or split_reasoning(inline(completion.message))[1]:
            return completion
        if not asks:
            self._asks_for_tokens = True
            on_text(STARTING_AGAIN, True)
            client.heard()
            return self.send(client, body, on_text)
        if not (tokens := reply["choices"][0].get("token_ids")):
            return completion
        try:
            written = fetch_json(client, "../detokenize", {"model": body["model"], "tokens": tokens})[
                "prompt"
            ]
        except ErrorResponse:
            raise ModelError(
                "the reply has nothing but reasoning, as when vLLM's tool parser discards a call. "
                "Start vLLM without --tool-call-parser"
            ) from None
        turn, end, _ = written.rpartition(_CALL_END)
        return (
            replace(completion, message={"role": "assistant", "content": turn + end}) if end else completion
        )


def efforts(think: bool) -> tuple[str, ...]:
    """A model that cannot stop reasoning can still do little of it."""
    return ("medium",) if think else ("none", "low")


def _posted(client: ServerClient, body: Body, on_text: OnText) -> Any:
    with client.opened("chat/completions", json.dumps(body).encode()) as response:
        if "event-stream" in response.headers.get("content-type", ""):
            return assemble(_events(client, response), on_text)
        return read_json(response.read())


def _events(client: ServerClient, response: httpx2.Response) -> Iterator[bytes]:
    for line in lines_of(response):
        if line.startswith(b"data:") and (data := line[5:].strip()):
            client.heard()
            yield data


def _completion_in(reply: Any) -> Completion:
    try:
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        read, used = (int(usage.get(name) or 0) or None for name in ("prompt_tokens", "total_tokens"))
        return Completion(choice["message"], choice.get("finish_reason") or "stop", read, used)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise ValueError(f"it sent no chat completion: {str(reply)[:200]}") from None
