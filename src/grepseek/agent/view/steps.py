"""A conversation as a page shows it: thoughts, commands, passages, and what to highlight."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from grepseek.models import parse_turn, read_turn
from grepseek.search import Refusal, parse, read_options
from grepseek.text import Passage

_NOT_LITERAL = re.compile(
    r"\\[a-zA-Z](?:\{[^}]*\})?|\[[^]]*\]|\{[^}]*\}|\(\?[a-z:]*|\\?[|()+?]|(?<!\\)[.*^$]"
)
_UNICODE_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})")


def steps_of(row: Mapping[str, Any]) -> dict[str, Any]:
    """The steps come from `messages`, which every kind of row has."""
    steps: list[dict[str, Any]] = []
    parses = [turn.get("parse") for turn in row.get("turns") or [] if turn.get("role") == "assistant"]
    commands = [(turn.get("tool_result") or {}).get("command") for turn in _tool_turns(row)]
    for message in row.get("messages") or []:
        content = message["content"] or ""
        if message["role"] == "assistant":
            stored = parses.pop(0) if parses else None
            turn = read_turn(content) if stored and not stored.get("error") else parse_turn(content)
            steps.append({"thought": turn.reasoning, "command": turn.command, "answer": turn.answer})
            if turn.error is not None:
                steps[-1] |= {"malformed": turn.error, "thought": content}
        elif message["role"] == "tool":
            command = commands.pop(0) if commands else None
            if not steps or "passages" in steps[-1]:  # An opening search, or a further call of a turn.
                steps.append({"thought": "", "answer": None})
            steps[-1] |= result_step(command or steps[-1].get("command"), content)
    if "confidence" in row or "doubt" in row:
        # What the check made of the model's answer is the row's own.
        steps = [step | {"thought": "", "isProposal": True} if step.get("answer") else step for step in steps]
    return {"steps": steps, "error": row.get("error") or row.get("doubt"), "sources": row.get("sources")}


def result_step(command: str | None, content: str) -> dict[str, Any]:
    """The part of a step that a tool message gives."""
    return {"command": command, **_output(content), "terms": _search_terms(command or "")}


def _tool_turns(row: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [turn for turn in row.get("turns") or [] if turn.get("role") == "tool"]


def _output(content: str) -> dict[str, Any]:
    try:
        payload = json.loads(content)
        stdout, remarks = payload["stdout"], [payload.get("stderr"), payload.get("notice")]
        absence = payload.get("absence")
    except (ValueError, KeyError, TypeError):
        stdout, remarks, absence = content, [], None
    passages = [Passage.parse(line) for line in stdout.split("\n") if line.strip()]
    return {
        **({"absence": absence} if absence else {}),
        "passages": [[passage.id, passage.title, passage.text] for passage in passages],
        "remarks": [remark for remark in remarks if remark],
    }


def _search_terms(command: str) -> list[str]:
    """The text that the command looked for. Of a regex, its literal parts: a page runs no model's regex."""
    try:
        calls = [read_options(stage) for stage in parse(command)]
    except Refusal:
        return []
    terms: list[str] = []
    for call in calls:
        if call.program in ("rg", "grep") and not call.has("invert-match"):
            for pattern in call.values("regexp") or call.operands[:1]:
                # Passages are shown decoded, so the pattern is too.
                decoded = _UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), pattern)
                parts = [decoded] if call.has("fixed-strings") else _NOT_LITERAL.split(decoded)
                terms += [part.replace("\\", "").strip('" ') for part in parts]
    return [term for term in terms if len(term) > 1]


def with_steps(package: str, *names: str) -> str:
    """The files of a package, all `.css` or all `.js`, as one."""
    shared = files(__package__) / f"steps.{names[0].rpartition('.')[2]}"
    parts = [shared, *(files(package) / name for name in names)]
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)
