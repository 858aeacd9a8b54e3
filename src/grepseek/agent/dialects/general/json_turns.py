"""The "json" tool format, in which a server holds each turn of a small model to a schema.

Left free, such a model answers whether or not it has found anything, and forgets its citations. So every
turn first says whether the passages state the answer, and only then can it answer or search.
An episode keeps the turn in the text format, with what the model wrote under `native`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from grepseek.agent.control_tokens import escape_control_tokens
from grepseek.agent.dialects.general.dialect import TOP_FOR_A_SMALL_MODEL
from grepseek.agent.evidence.attaching import with_best_citations
from grepseek.agent.trajectory import NOT_FOUND, Source
from grepseek.models import (
    QUESTION_PREFIX,
    Action,
    Message,
    Tool,
    command_of,
    find_command,
    render_answer,
    render_call,
    split_reasoning,
)

_TEXT = {"type": "string", "minLength": 1}
_MOST_SOURCES = 4
_ASKING = "Do the passages state the answer to this question?"


def schema_of_turn(
    action: Action | None, tools: Sequence[Tool], numbers: Sequence[int] | None, *, may_give_up: bool
) -> dict[str, Any]:
    """`numbers` are those that can be cited, or None for a short answer."""
    forms = []
    if action != "call" and numbers is None:
        forms.append(_form("yes", answer=_TEXT))
    elif action != "call" and numbers:
        sources = {"type": "array", "items": {"enum": list(numbers)}, "maxItems": _MOST_SOURCES}
        forms.append(_form("yes", answer=_TEXT, sources=sources))
    elif action != "call":
        # A count or a listing has no number to cite.
        forms.append(_form("yes", answer=_TEXT))
    if action != "answer":
        forms += [_form("no", **{tool["name"]: _TEXT}) for tool in tools]
    if action == "answer" or (may_give_up and action != "call"):
        forms.append(_form("no", guess=_TEXT) if numbers is None else _form("no"))
    return {"anyOf": forms}


def _form(stated: str, **fields: Mapping[str, Any]) -> dict[str, Any]:
    properties = {"stated": {"enum": [stated]}, **fields}
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def in_text_format(content: str, citable: Mapping[int, Source] | None, question: str) -> str | None:
    """None if the turn is not of the form, as when it was cut short."""
    reasoning, body = split_reasoning(content)
    try:
        turn = json.loads(body, strict=False)
    except (ValueError, RecursionError):
        return None
    match turn:
        case {"answer": str(answer)} | {"guess": str(answer)} if answer.strip():
            if citable is not None:
                named = turn.get("sources") if isinstance(turn.get("sources"), list) else []
                numbers = [number for number in citable if number in named]
                answer = with_best_citations(answer.strip(), numbers, citable, question)
            text = render_answer(reasoning, answer.replace("</", "<\\/"))
        case {"find": str(words)} if words.strip():
            text = render_call(reasoning, find_command(words, top=TOP_FOR_A_SMALL_MODEL))
        case {"read": str(file)} if file.strip():
            text = render_call(reasoning, command_of("read", {"file": file}) or "")
        case {"shell": str(command)} if command.strip():
            text = render_call(reasoning, command)
        case {"stated": "no"}:
            text = render_answer(reasoning, f"{NOT_FOUND}.")
        case _:
            return None
    # JSON may escape half of a surrogate pair, which could never be written out again.
    return text.encode(errors="replace").decode()


def as_plain_messages(messages: Sequence[Message]) -> list[Message]:
    """Results go as the user's plain text, and the question after them, where a small model heeds it."""
    sent: list[Message] = []
    question, results = "", list[str]()
    for message, following in zip(messages, [*messages[1:], None], strict=True):
        if message["role"] == "user":
            question = message["content"].removeprefix(QUESTION_PREFIX)
        elif message["role"] == "tool":
            results.append(_plain_result(json.loads(message["content"])))
        else:
            written = message.get("native") or message
            sent.append({"role": message["role"], "content": written.get("content") or message["content"]})
            continue
        if following is None or following["role"] != "tool":
            asked = f"Question: {question}\n\n{_ASKING}" if results else f"Question: {question}"
            sent.append({"role": "user", "content": "\n\n".join([*results, asked])})
            results = []
    return sent


def _plain_result(fields: Mapping[str, Any]) -> str:
    output = fields["stdout"].strip()
    remarks = [fields.get("stderr", "").strip(), fields.get("notice", "")]
    found = f"Passages:\n{output}" if output else "Nothing was found." if fields.get("command") else ""
    return escape_control_tokens("\n".join(filter(None, [found, *remarks])))
