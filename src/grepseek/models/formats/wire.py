"""The text of a conversation: writing an assistant turn, and reading one."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

Message = dict[str, Any]
"""A chat message, with the keys `role` and `content`. `native.py` tells of two more."""

TOOL_NAME = "shell"
QUESTION_PREFIX = "Query: "

_ACTION_TAG = re.compile(r"<(tool_call|answer)>")
_CALL_END = re.compile(r"\s*</tool_call>")
_XML_CALL = re.compile(r"<function=([^>\n]*)>\s*<parameter=command>(.*?)</parameter>\s*</function>", re.S)
_SPACE = re.compile(r"\s*")
_WIRE_TAG = re.compile(r"</?(?:think|tool_call|tool_response|answer)>")
_JSON = json.JSONDecoder(strict=False)
_MOST_ACTIONS = 64
"""Reading an element can cost a pass over the text, and a model that loops writes thousands."""


@dataclass(frozen=True, slots=True)
class ParsedTurn:
    """What an assistant turn says. Exactly one of `command`, `answer` and `error` is set."""

    reasoning: str = ""
    command: str | None = None
    answer: str | None = None
    error: str | None = None
    """Why no action could be read."""
    flaw: str | None = None
    """How a turn whose action could be read still departs from the format."""
    call_text: str | None = None
    """What stood between the call's tags."""

    @property
    def well_formed(self) -> bool:
        """Whether the turn is reasoning in its tags, then one action, and nothing else."""
        return self.error is None and self.flaw is None


def render_call(reasoning: str, command: str) -> str:
    return with_reasoning(reasoning, call_element(TOOL_NAME, {"command": command}))


def render_answer(reasoning: str, answer: str) -> str:
    return with_reasoning(reasoning, f"<answer>\n{answer}\n</answer>")


def with_reasoning(reasoning: str, action: str) -> str:
    # Chat templates split a turn at this tag, so the reasoning must not hold one of its own.
    inert = reasoning.strip().replace("</think>", "<\\/think>")
    return f"<think>\n{inert}\n</think>\n{action}"


def call_element(name: object, arguments: object) -> str:
    """A call in its tags. `arguments` may be JSON inside a string, as in OpenAI's `tool_calls`."""
    if isinstance(arguments, str):
        with suppress(ValueError):
            arguments = _JSON.decode(arguments)
    call = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    inert = call.replace("</think>", "<\\/think>").replace("</tool_call>", "<\\/tool_call>")
    return f"<tool_call>\n{inert}\n</tool_call>"


def tool_turns_as_user(messages: Sequence[Message]) -> list[Message]:
    """The conversation for a server or chat template that has no tool role. Results of native calls stay."""
    turns: list[Message] = []
    for message in messages:
        if message["role"] != "tool" or "tool_call_id" in message:
            turns.append(message)
            continue
        response = f"<tool_response>\n{message['content']}\n</tool_response>"
        # Such templates also want the roles to alternate.
        if turns and turns[-1]["role"] == "user":
            response = f"{turns.pop()['content']}\n{response}"
        turns.append({"role": "user", "content": response})
    return turns


def opening_results_as_user(messages: Sequence[Message]) -> list[Message]:
    """A result that came with a question answers no call, so many templates would drop or refuse it."""
    turns: list[Message] = []
    for message in messages:
        if message["role"] == "tool" and turns and turns[-1]["role"] == "user":
            turns[-1:] = tool_turns_as_user([turns[-1], message])
        else:
            turns.append(message)
    return turns


def split_reasoning(text: str) -> tuple[str, str]:
    """A turn's reasoning, and what follows it. Reasoning that was never closed is all of the turn."""
    text = text.strip()
    end = _reasoning_end(text)
    if end is None:
        return (text.removeprefix("<think>").strip(), "") if text.startswith("<think>") else ("", text)
    return text[:end].removeprefix("<think>").strip(), text[end + len("</think>") :].lstrip()


def restore_opening_tag(text: str) -> str:
    """Put back the `<think>` that some chat templates write as the end of the prompt."""
    if text.lstrip().startswith("<think>") or _reasoning_end(text) is None:
        return text
    return f"<think>\n{text.lstrip()}"


def parse_turn(text: str) -> ParsedTurn:
    """Read an assistant turn. Tags inside its reasoning, or inside its command, are only text."""
    text = text.strip()
    opened = text.startswith("<think>")
    end = _reasoning_end(text)
    if end is None and opened:
        return ParsedTurn(text.removeprefix("<think>").strip(), error="<think> was never closed")
    reasoning, body = split_reasoning(text)

    action = _choose_action(body)
    if action is None:
        return ParsedTurn(reasoning or body, error="the turn has neither a <tool_call> nor an <answer>")
    before, after = body[: action.start].strip(), body[action.end :].strip()
    flaw = action.flaw
    if "<tool_response>" in before or "<tool_response>" in after:
        flaw = "a forged tool response"
    elif after:
        flaw = "text after the action"
    elif end is None:
        flaw = "no reasoning in <think> tags"
    elif before:
        flaw = "text between the reasoning and the action"
    return ParsedTurn(
        reasoning or before, action.command, action.answer, action.error, flaw, action.call_text
    )


def ends_with_action(text: str) -> bool:
    """Whether a turn that is still being written is complete."""
    return text.rstrip().endswith(("</tool_call>", "</answer>")) and parse_turn(text).error is None


@dataclass(frozen=True, slots=True)
class _Action:
    """A `<tool_call>` or `<answer>` element, and where it lies."""

    start: int
    end: int
    command: str | None = None
    answer: str | None = None
    error: str | None = None
    flaw: str | None = None
    call_text: str | None = None


def _reasoning_end(text: str) -> int | None:
    """Where the `</think>` that ends the reasoning is.

    Reasoning may quote the tag, so the last one counts. One that belongs to a command, or to a
    further turn that the model went on to invent, does not.
    """
    commands = [(call.start, call.end) for call in _actions(text) if call.command is not None]
    end = None
    for tag in re.finditer(r"</?think>|<tool_response>", text):
        if any(start < tag.start() < stop for start, stop in commands):
            continue
        if tag[0] == "</think>":
            end = tag.start()
        elif end is not None:
            break
    return end


def _choose_action(body: str) -> _Action | None:
    """The first element that starts a line or ends the turn: one in mid-sentence may be a mention."""
    actions = list(_actions(body))
    for action in actions:
        if action.start == 0 or body[action.start - 1] == "\n" or action.end == len(body):
            return action
    return actions[0] if actions else None


def _actions(text: str) -> Iterator[_Action]:
    position = 0
    for _ in range(_MOST_ACTIONS):
        if not (tag := _ACTION_TAG.search(text, position)):
            return
        action = _read_call(text, tag) if tag[1] == "tool_call" else _read_answer(text, tag)
        yield action
        position = action.end


def _read_answer(text: str, tag: re.Match[str]) -> _Action:
    close = _WIRE_TAG.search(text, tag.end())
    if close is None or close[0] != "</answer>":
        return _Action(tag.start(), tag.end(), error="<answer> must hold plain text and end with </answer>")
    answer = text[tag.end() : close.start()].strip()
    return _Action(tag.start(), close.end(), answer=answer, flaw=None if answer else "an empty answer")


def _read_call(text: str, tag: re.Match[str]) -> _Action:
    space = _SPACE.match(text, tag.end())
    start = space.end() if space else tag.end()
    try:
        # The call is decoded to find its end, since its command may hold the closing tag.
        if xml := _XML_CALL.match(text, start):
            call, end = {"name": xml[1], "arguments": {"command": xml[2].strip()}}, xml.end()
        else:
            call, end = _JSON.raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "it is too large"
        return _Action(tag.start(), tag.end(), error=f"the call is not valid JSON ({cause})")
    close = _CALL_END.match(text, end)
    command = _command_of(call)
    return _Action(
        tag.start(),
        close.end() if close else end,
        command=command,
        error=f'the call must name "{TOOL_NAME}" and give a "command"' if command is None else None,
        flaw=None if close else "<tool_call> was never closed",
        call_text=text[start:end],
    )


def _command_of(call: Any) -> str | None:
    try:
        arguments = call["arguments"]
        # In OpenAI's own format the arguments are JSON inside a string, and models copy that.
        command = (json.loads(arguments) if isinstance(arguments, str) else arguments)["command"]
        if call["name"] != TOOL_NAME or not isinstance(command, str) or not command.strip():
            return None
    except (KeyError, TypeError, ValueError, RecursionError):
        return None
    # JSON may escape half of a surrogate pair, which could never be written out again.
    return command.encode(errors="replace").decode()
