"""The "json" tool format, in which a server holds each turn of a small model to a schema.

Left to choose between answering and searching, such a model answers from memory, or repeats its search.
So a turn has one task: either to read the passages, or to write the next search. The instruction comes
last, where a small model heeds it. An episode keeps the turn in the text format, with what the model wrote
under `native`.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from grepseek.agent import evidence
from grepseek.agent.control_tokens import escape_control_tokens
from grepseek.agent.trajectory import NOT_FOUND, Source
from grepseek.models import (
    QUESTION_PREFIX,
    Message,
    Request,
    Settings,
    Tool,
    find_command,
    parse_turn,
    render_answer,
    render_call,
    split_reasoning,
)

TOP = 3
"""A laptop takes seconds to read each passage, and a small model is misled by those that fit less well."""

# The wording matters, and `benchmarks.answers.run tuning` tries it. With "NONE" for its word, or with no
# sentence about yes and no, the model declines every question whose answer is no.
_SHORT_ANSWER = (
    'Give "answer": only a name, date, number, yes or no. If the passages do not say, "answer" is "UNKNOWN".'
)
_CITED_ANSWER = (
    'Give "answer", one short sentence, and "passage", its number. A question of yes or no is answered with '
    'Yes or No and the reason. If the passages do not say, "answer" is "NOT STATED".'
)
_DECLINING = re.compile(r"\b(?:UNKNOWN|NOT STATED)\b|(?i:^\W*(?:unknown|not stated)\W*$)")
# Without this, the next search is the question again, and not for the name that the passages gave.
_KNOWN = 'Give "known", in a few words, who or what the passages show the question to be about. Then give'
_TEXT = {"type": "string", "minLength": 1}
_BRIEF_TEXT = {**_TEXT, "maxLength": 200}


def json_request(
    messages: Sequence[Message],
    settings: Settings,
    tools: Sequence[Tool],
    citable: Mapping[int, Source],
    *,
    is_to_search: bool,
) -> Request:
    # Offered more than one way to search, a small model puts the argument of one into another.
    tool = next(each for name in ("find", "shell") for each in tools if each["name"] == name)
    fields: dict[str, Mapping[str, Any]]
    if is_to_search:
        fields = {"known": _BRIEF_TEXT} if _has_results(messages) else {}
        fields[tool["name"]] = _BRIEF_TEXT
    else:
        fields = {"answer": _TEXT}
        if citable:
            fields["passage"] = {"enum": sorted(citable)}
    schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
    return Request(_as_plain_messages(messages, settings, tool, is_to_search), settings, schema=schema)


def in_text_format(content: str, citable: Mapping[int, Source] | None, question: str) -> str | None:
    """None if the turn is not of the form, as when it was cut short. `citable` is None for a short answer."""
    reasoning, body = split_reasoning(content)
    try:
        turn = json.loads(body, strict=False)
    except (ValueError, RecursionError):
        return None
    if isinstance(turn, dict) and isinstance(known := turn.get("known"), str):
        reasoning = f"{reasoning}\n{known}"
    match turn:
        case {"answer": str(answer)} if answer.strip():
            if _DECLINING.search(answer) or evidence.finds_nothing(answer):
                answer = f"{NOT_FOUND}."
            elif citable is not None:
                named = next((number for number in citable if number == turn.get("passage")), None)
                answer = evidence.attach_citations(answer.strip(), citable, question, named)
            # A tag that was copied from a passage would end the answer there.
            text = render_answer(reasoning, answer.replace("</answer>", "<\\/answer>"))
        case {"find": str(words)} if words.strip():
            text = render_call(reasoning, find_command(words, top=TOP))
        case {"shell": str(command)} if command.strip():
            text = render_call(reasoning, command)
        case _:
            return None
    # JSON may escape half of a surrogate pair, which could never be written out again.
    return text.encode(errors="replace").decode()


def _has_results(messages: Sequence[Message]) -> bool:
    return any(message["role"] == "tool" for message in messages)


def _as_plain_messages(
    messages: Sequence[Message], settings: Settings, tool: Tool, is_to_search: bool
) -> list[Message]:
    """Earlier messages come out just as they were sent before, so that a server can reuse its cache."""
    sent: list[Message] = []
    question, results = "", list[Mapping[str, Any]]()
    for index, (message, following) in enumerate(zip(messages, [*messages[1:], None], strict=True)):
        if message["role"] == "user":
            question = message["content"].removeprefix(QUESTION_PREFIX)
        elif message["role"] == "tool":
            results.append(json.loads(message["content"]))
        else:
            written = message.get("native") or message
            sent.append({"role": message["role"], "content": written.get("content") or message["content"]})
            continue
        if following is not None and following["role"] == "tool":
            continue
        parts = [*map(_plain_result, results), f"Question: {question}"]
        if is_to_search if following is None else parse_turn(following["content"]).command:
            parts.append(_search_instruction(tool, _has_results(messages[: index + 1])))
        else:
            parts.append(_CITED_ANSWER if settings.cite else _SHORT_ANSWER)
        sent.append({"role": "user", "content": "\n\n".join(filter(None, parts))})
        results = []
    return sent


def _search_instruction(tool: Tool, has_results: bool) -> str:
    lead = _KNOWN if has_results else "Give"
    if tool["name"] == "find":
        return f'{lead} "find", a short search for the one fact that is still missing.'
    return f'{lead} "shell", one line that searches for what is missing. {tool["description"]}'


def _plain_result(fields: Mapping[str, Any]) -> str:
    output = fields["stdout"].strip()
    remarks = [fields.get("stderr", "").strip(), fields.get("notice", "")]
    found = f"Passages:\n{output}" if output else "Nothing was found." if fields.get("command") else ""
    return escape_control_tokens("\n".join(filter(None, [found, *remarks])))
