"""Anthropic's Messages API, through its SDK. Unlike its chat completions, it caches prompts."""

from collections.abc import Sequence
from typing import Any

import anthropic

from grepseek.models.formats.native import text_of
from grepseek.models.formats.wire import Message
from grepseek.models.model import OnText, Request
from grepseek.models.servers.apis.api import (
    PROVIDER_ITEMS,
    Api,
    Body,
    Completion,
    assistant_message,
    calls_in,
)
from grepseek.models.servers.apis.sdk_errors import PLACEHOLDER_KEY, without_sdk_errors
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.servers.server_client import ServerClient

_NAME = "anthropic"
_MOST_TOKENS = 32_000
"""The API must be given a cap, and its models all take this one."""
_LEAST_THINKING = 1024
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicMessages(Api):
    key_header = "x-api-key"

    def body(self, model: str, request: Request, messages: Sequence[Message], sampling: Body) -> Body:
        system = [block for each in messages if each["role"] == "system" for block in _blocks(each)]
        turns = _turns([each for each in messages if each["role"] != "system"])
        # Writing to the cache costs extra, and a request for one object is never continued.
        is_continued = request.schema is None or request.settings.tool_format == "json"
        shared = turns if is_continued else turns[:-1]
        for blocks in (system, shared[-1]["content"] if shared else []):
            blocks[-1:] = [{**last, "cache_control": {"type": "ephemeral"}} for last in blocks[-1:]]
        body: Body = {"model": model, **sampling, "system": system or None, "messages": turns}
        body["max_tokens"] = sampling["max_tokens"] or _MOST_TOKENS
        if request.tools:
            body["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in request.tools
            ]
            # A model that thinks cannot be made to call.
            body["tool_choice"] = {"type": "none"} if request.action == "answer" else None
        if request.schema is not None:
            schema = anthropic.transform_schema(dict(request.schema))
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    def thinking_switches(self, think: bool, body: Body) -> Sequence[Body]:
        if not think:
            return [{"thinking": {"type": kind}} for kind in ("disabled", "between_tools")]
        budget = max(body["max_tokens"] // 2, _LEAST_THINKING)
        return [
            {"thinking": {"type": "adaptive"}},
            {"thinking": {"type": "enabled", "budget_tokens": budget}},
        ]

    def send(self, client: ServerClient, body: Body, on_text: OnText) -> Completion:
        # The SDK adds the version to the path itself.
        root = client.address.copy_with(
            path=client.address.path.rstrip("/").removesuffix("/v1") or "/", query=None
        )
        sdk = anthropic.Anthropic(
            api_key=PLACEHOLDER_KEY,
            base_url=root,
            default_query=dict(client.address.params),
            http_client=client,
            max_retries=0,
        )
        needed = {name: body[name] for name in ("model", "max_tokens", "messages")}
        # It is always streamed, since a network may drop a connection that is silent while a model thinks.
        with (
            without_sdk_errors(anthropic.AnthropicError),
            sdk.messages.stream(**needed, extra_body=body) as events,
        ):
            for event in events:
                client.heard()
                if event.type == "text":
                    on_text(event.text, False)
                elif event.type == "thinking":
                    on_text(event.thinking, True)
                elif event.type == "message_stop":
                    return _completion_in(event.message.to_dict(warnings=False))
        raise ErrorResponse.broken_off()


def _turns(messages: Sequence[Message]) -> list[Body]:
    """The results of one turn's calls all go in the next turn, which is the user's."""
    turns: list[Body] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if not (blocks := _blocks(message)):
            continue
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += blocks
    return turns


def _blocks(message: Message) -> list[Body]:
    text = text_of(message.get("content"))
    if own := message.get(PROVIDER_ITEMS, {}).get(_NAME):
        return list(own)
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": text}]
    calls = [
        {"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in calls_in(message)
    ]
    return [{"type": "text", "text": text}, *calls] if text.strip() else calls


def _completion_in(reply: dict[str, Any]) -> Completion:
    blocks = reply["content"]
    text, thinking = ("".join(each.get(kind) or "" for each in blocks) for kind in ("text", "thinking"))
    calls = [(each["id"], each["name"], each["input"]) for each in blocks if each["type"] == "tool_use"]
    message = assistant_message(text, thinking, calls)
    if any("thinking" in each["type"] for each in blocks):
        # Thinking must go back signed and in its place. The SDK adds fields of its own to text.
        own = [{"type": "text", "text": each["text"]} if "text" in each else each for each in blocks]
        message[PROVIDER_ITEMS] = {_NAME: [each for each in own if each.get("text", "any").strip()]}
    reason, usage = reply.get("stop_reason"), reply["usage"]
    read = sum(usage.get(name) or 0 for name in _INPUT_COUNTS)
    finish_reason = "length" if reason in _CUT_SHORT else "refusal" if reason == "refusal" else "stop"
    return Completion(message, finish_reason, read, read + usage["output_tokens"])
