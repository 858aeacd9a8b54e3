"""OpenAI's Responses API, through its SDK. Its newer models call functions in no other."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import openai

from grepseek.models.formats.native import text_of
from grepseek.models.formats.wire import Message
from grepseek.models.model import OnText, Request
from grepseek.models.servers.apis.api import PROVIDER_ITEMS, Api, Body, Completion, assistant_message
from grepseek.models.servers.apis.chat_completions import TOOL_CHOICES, efforts
from grepseek.models.servers.apis.sdk_errors import PLACEHOLDER_KEY, without_sdk_errors
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.servers.server_client import ServerClient

_NAME = "openai"
_FEWEST_TOKENS = 16
"""A lower cap is refused."""
_IS_REASONING = {
    "response.output_text.delta": False,
    "response.reasoning_summary_text.delta": True,
    "response.reasoning_text.delta": True,
}
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class OpenAIResponses(Api):
    def body(self, model: str, request: Request, messages: Sequence[Message], sampling: Body) -> Body:
        cap = sampling["max_tokens"]
        body: Body = {
            "model": model,
            "input": [item for message in messages for item in _items(message)],
            "temperature": sampling["temperature"],
            "top_p": sampling["top_p"],
            "max_output_tokens": cap and max(cap, _FEWEST_TOKENS),
            # Otherwise OpenAI keeps the user's passages. Reasoning then comes back to us, encrypted.
            "store": False,
            "stream": True if request.on_text else None,
        }
        if request.tools:
            # A strict function could have no optional argument.
            body["tools"] = [{"type": "function", **tool, "strict": False} for tool in request.tools]
            body["tool_choice"] = TOOL_CHOICES.get(request.action or "")
        if (schema := request.schema) is not None:
            name = schema.get("title", "reply")
            body["text"] = {"format": {"type": "json_schema", "name": name, "strict": True, "schema": schema}}
        return body

    def thinking_switches(self, think: bool, body: Body) -> Sequence[Body]:
        return [{"reasoning": {"effort": effort}} for effort in efforts(think)]

    def send(self, client: ServerClient, body: Body, on_text: OnText) -> Completion:
        sdk = openai.OpenAI(
            api_key=PLACEHOLDER_KEY,
            base_url=str(client.address.copy_with(query=None)),
            default_query=dict(client.address.params),
            http_client=client,
            max_retries=0,
        )
        with without_sdk_errors(openai.OpenAIError):
            # The body goes as extra fields, since it may have some of the user's that the SDK does not know.
            if not body.get("stream"):
                return _completion_in(sdk.responses.create(extra_body=body))
            with sdk.responses.create(stream=True, extra_body=body) as events:
                return _completion_in(_final_response(client, events, on_text))


def _items(message: Message) -> Iterator[Body]:
    text = text_of(message.get("content"))
    if own := message.get(PROVIDER_ITEMS, {}).get(_NAME):
        yield from own
    elif message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}
    else:
        calls = message.get("tool_calls") or []
        if text or not calls:
            yield {"role": message["role"], "content": text}
        for call in calls:
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _final_response(client: ServerClient, events: Iterable[Any], on_text: OnText) -> Any:
    for event in events:
        client.heard()
        if event.type in _IS_REASONING:
            on_text(event.delta, _IS_REASONING[event.type])
        elif event.type in _ENDINGS:
            return event.response
        elif event.type == "error":
            raise ErrorResponse.of_error(event.to_dict(warnings=False))
    raise ErrorResponse.broken_off()


def _completion_in(response: Any) -> Completion:
    if isinstance(response, str):
        raise ErrorResponse(404, f"the reply is not JSON: {response}")
    reply = response.to_dict(warnings=False)
    if complaint := ErrorResponse.within(reply):
        raise complaint
    items = reply["output"]
    parts = [part for item in items for part in (*(item.get("summary") or ()), *(item.get("content") or ()))]

    def joined(*kinds: str) -> str:
        return "\n".join(
            part.get("text") or part.get("refusal") or "" for part in parts if part["type"] in kinds
        )

    calls = [
        (each["call_id"], each["name"], each["arguments"])
        for each in items
        if each["type"] == "function_call"
    ]
    message = assistant_message(joined("output_text"), joined("summary_text", "reasoning_text"), calls)
    message[PROVIDER_ITEMS] = {_NAME: items}
    if refusal := joined("refusal"):
        message["refusal"] = refusal
    reason = (reply.get("incomplete_details") or {}).get("reason") or "stop"
    usage = reply.get("usage") or {}
    finish_reason = "length" if reason == "max_output_tokens" else reason
    return Completion(message, finish_reason, usage.get("input_tokens"), usage.get("total_tokens"))
