"""What an adapter for one API does, and how it reads JSON from a server."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx2

from grepseek.models.formats.wire import Message
from grepseek.models.model import OnText, Request
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.servers.server_client import ServerClient

Body = dict[str, Any]

PROVIDER_ITEMS = "provider_items"
"""The field of a message that has, under an API's name, the turn as that API wants it back."""


@dataclass(frozen=True, slots=True)
class Completion:
    """One turn. Its message and its finish reason have the form that chat completions give them."""

    message: Message
    finish_reason: str
    prompt_tokens: int | None
    total_tokens: int | None


class Api:
    """Puts a request in one API's form, sends it, and reads the reply."""

    key_header: str | None = None
    """The header that has the key, unless that is a bearer token."""
    takes_bare_results = False
    """A tool message may answer a call that was written as text."""
    has_two_names_for_the_cap = False
    """Some of its servers want `max_completion_tokens` in place of `max_tokens`."""

    def body(self, model: str, request: Request, messages: Sequence[Message], sampling: Body) -> Body:
        """`messages` and `sampling` are as for chat completions. A field whose value is None is not sent."""
        raise NotImplementedError

    def placed(self, fields: Body) -> Body:
        """The user's own fields, where this API wants them."""
        return fields

    def thinking_switches(self, think: bool, body: Body) -> Sequence[Body]:
        """The fields that turn thinking on or off. Models differ, so each is tried if the last is refused."""
        raise NotImplementedError

    def send(self, client: ServerClient, body: Body, on_text: OnText) -> Completion:
        raise NotImplementedError


def assistant_message(text: str, reasoning: str, calls: Sequence[tuple[str | None, str, Any]]) -> Message:
    """Each call is an id, a name and its arguments, as JSON or as an object."""
    message: Message = {"role": "assistant", "content": text}
    if reasoning:
        message["reasoning"] = reasoning
    for id, name, arguments in calls:
        written = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        call = {"id": id, "type": "function", "function": {"name": name, "arguments": written}}
        message.setdefault("tool_calls", []).append(call)
    return message


def calls_in(message: Message) -> Iterator[tuple[str, str, Any]]:
    """The id, the name and the arguments, as an object, of each call in a message that is sent back."""
    for call in message.get("tool_calls") or []:
        arguments = call["function"]["arguments"]
        yield (
            call["id"],
            call["function"]["name"],
            json.loads(arguments) if isinstance(arguments, str) else arguments,
        )


def function_tools(request: Request) -> list[Mapping[str, Any]] | None:
    return [{"type": "function", "function": tool} for tool in request.tools] or None


def fetch_json(client: ServerClient, path: str, body: Body | None = None) -> Any:
    with client.opened(path, None if body is None else json.dumps(body).encode()) as response:
        return read_json(response.read())


def read_json(data: bytes) -> Any:
    """It raises an error that was sent with the status 200."""
    body = json.loads(data.decode(errors="replace"))
    if complaint := ErrorResponse.within(body):
        raise complaint
    return body


def lines_of(response: httpx2.Response) -> Iterator[bytes]:
    """`iter_lines` also breaks at U+2028, which JSON may hold unescaped."""
    rest = b""
    for piece in response.iter_bytes():
        *lines, rest = (rest + piece).split(b"\n")
        yield from lines
    yield rest
