"""Ollama's own API. Its chat completions cannot set the context, and cut a conversation silently.

Its SDK is not used, since that has no way to turn the cutting off.
"""

import json
from collections.abc import Sequence

from grepseek.models.formats.native import text_of
from grepseek.models.formats.wire import Message
from grepseek.models.model import OnText, Request
from grepseek.models.servers.apis.api import (
    Api,
    Body,
    Completion,
    assistant_message,
    calls_in,
    function_tools,
    lines_of,
    read_json,
)
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.servers.server_client import ServerClient

_OPTIONS = ("seed", "stop", "top_k", "min_p", "presence_penalty", "frequency_penalty", "repeat_penalty")


class OllamaChat(Api):
    """`context` is asked for unless a request chooses another, and `family` is the model's architecture."""

    takes_bare_results = True

    def __init__(self, context: int, family: str) -> None:
        self._context, self._family = context, family

    def body(self, model: str, request: Request, messages: Sequence[Message], sampling: Body) -> Body:
        options = {
            # Ollama loads the model again whenever this changes, so it does not follow the conversation.
            "num_ctx": request.settings.chosen().get("context_tokens", self._context),
            "num_predict": sampling["max_tokens"],
            "temperature": sampling["temperature"],
            "top_p": sampling["top_p"],
        }
        names = {id: name for message in messages for id, name, _ in calls_in(message)}
        return {
            "model": model,
            "messages": [_message(each, names) for each in messages],
            "tools": function_tools(request),
            "format": request.schema,
            "options": {name: value for name, value in options.items() if value is not None},
            # What does not fit is then an error, where Ollama would drop the question or the prompt.
            "truncate": False,
            "shift": False,
        }

    def placed(self, fields: Body) -> Body:
        # Ollama ignores these in the place that chat completions have them.
        moved = {name: fields[name] for name in _OPTIONS if name in fields}
        rest = {name: value for name, value in fields.items() if name not in moved}
        return {**rest, "options": moved | rest.get("options", {})} if moved else rest

    def thinking_switches(self, think: bool, body: Body) -> Sequence[Body]:
        # gpt-oss always reasons, and ignores anything but a level.
        return [{"think": "low" if self._family == "gptoss" and not think else think}]

    def send(self, client: ServerClient, body: Body, on_text: OnText) -> Completion:
        written, calls = {"thinking": "", "content": ""}, []
        with client.opened("../api/chat", json.dumps(body).encode()) as response:
            for piece in map(read_json, filter(bytes.strip, lines_of(response))):
                client.heard()
                message = piece.get("message") or {}
                for kind in filter(message.get, written):
                    written[kind] += message[kind]
                    on_text(message[kind], kind == "thinking")
                for call in message.get("tool_calls") or []:
                    calls.append((call.get("id"), call["function"]["name"], call["function"]["arguments"]))
                if piece.get("done"):
                    read = piece.get("prompt_eval_count")
                    return Completion(
                        assistant_message(written["content"], written["thinking"], calls),
                        piece.get("done_reason") or "stop",
                        read,
                        read and read + piece.get("eval_count", 0),
                    )
        raise ErrorResponse.broken_off()


def _message(message: Message, names: dict[str, str]) -> Body:
    answered = message.get("tool_call_id")
    fields = {
        "thinking": message.get("reasoning"),
        "tool_calls": [
            {"id": id, "function": {"name": name, "arguments": given}}
            for id, name, given in calls_in(message)
        ],
        "tool_call_id": answered,
        "tool_name": names.get(answered or ""),
    }
    present = {name: value for name, value in fields.items() if value}
    return {"role": message["role"], "content": text_of(message.get("content")), **present}
