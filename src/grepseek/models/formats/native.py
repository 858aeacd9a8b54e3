"""Native function calling, as OpenAI's API has it.

An episode keeps its conversation in the paper's text form. A message that came by native calling also has
`native`, the server's own message, and its results have `call_id`. Either form can be sent at any turn.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from grepseek.models.formats.forgiving import command_in_arguments
from grepseek.models.formats.tools import command_of
from grepseek.models.formats.wire import TOOL_NAME, Message, call_element, tool_turns_as_user, with_reasoning
from grepseek.models.settings import Settings

_NO_TEXT = "(nothing)"


@dataclass(frozen=True, slots=True)
class ToolCall:
    command: str | None
    """None if it could not be read."""
    id: str | None = None
    """None for a call that was written as text."""


def read_calls(message: Message) -> tuple[Message, list[ToolCall]]:
    """The message as it is to be sent back, and its calls.

    It is unchanged, unless a call has no id to answer, or arguments that a server would fail to read again.
    """
    sendable, calls = [], []
    for call in message.get("tool_calls") or []:
        function = call["function"]
        arguments = function.get("arguments")
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        command = command_in_arguments(text) if _name_of(function) == TOOL_NAME else _as_command(function)
        if _object_in(text) is None:
            call = {**call, "function": {**function, "arguments": json.dumps({"command": command or ""})}}
        # Mistral's template wants nine letters or digits.
        sendable.append({**call, "id": call.get("id") or uuid4().hex[:9]})
        calls.append(ToolCall(command, sendable[-1]["id"]))
    return {"role": "assistant", **message, **({"tool_calls": sendable} if calls else {})}, calls


def inline(message: Mapping[str, Any], *, most_calls: int | None = None) -> str:
    """A server's message in the text form, with what its parsers took out put back."""
    content = text_of(message.get("content"))
    reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
    functions = [call["function"] for call in message.get("tool_calls") or []][:most_calls]
    calls = "\n".join(map(_element, functions))
    if not calls:
        text = with_reasoning(reasoning, content.strip()) if reasoning else content
    elif not reasoning and "</think>" in content:
        text = f"{content.rstrip()}\n{calls}"
    else:
        text = with_reasoning(f"{reasoning}\n{content}", calls)
    # JSON may escape half of a surrogate pair, which could never be written out again.
    return text.encode(errors="replace").decode()


def text_of(content: Any) -> str:
    """A message's content, which some servers give as a list of parts."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return content or ""


def as_sent(messages: Sequence[Message], settings: Settings) -> list[Message]:
    """The conversation in the form that `settings` name."""
    is_native = settings.tool_format == "native"
    sent = [_native(each) if is_native else _text(each) for each in messages]
    if not is_native and settings.results_role == "tool":
        return sent
    # Several providers refuse a turn that has nothing in it.
    return [
        each
        if text_of(each.get("content")).strip() or each.get("tool_calls")
        else {**each, "content": _NO_TEXT}
        for each in tool_turns_as_user(sent)
    ]


def _text(message: Message) -> Message:
    return {"role": message["role"], "content": message["content"]}


def _native(message: Message) -> Message:
    if "call_id" in message:
        return {**_text(message), "tool_call_id": message["call_id"]}
    return message.get("native") or _text(message)


def _name_of(function: Mapping[str, Any]) -> str:
    return str(function.get("name")).removeprefix("functions.")


def _as_command(function: Mapping[str, Any]) -> str | None:
    return command_of(_name_of(function), _object_in(function.get("arguments")))


def _element(function: Mapping[str, Any]) -> str:
    """The text form has one tool, whose command stands for a call of any other."""
    if command := _as_command(function):
        return call_element(TOOL_NAME, {"command": command})
    return call_element(function.get("name"), function.get("arguments"))


def _object_in(arguments: object) -> dict[str, Any] | None:
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    return arguments if isinstance(arguments, dict) else None
