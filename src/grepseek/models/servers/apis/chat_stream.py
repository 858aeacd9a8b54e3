"""Putting a streamed completion together, as it would have come in one piece."""

from collections.abc import Iterable
from typing import Any

from grepseek.models.formats.native import text_of
from grepseek.models.model import OnText
from grepseek.models.servers.apis.api import read_json
from grepseek.models.servers.error_response import ErrorResponse

_GROWING = ("content", "reasoning", "reasoning_content", "refusal", "arguments", "text", "summary")


def assemble(events: Iterable[bytes], on_text: OnText) -> dict[str, Any]:
    """`events` are the `data` of server-sent events. Every field is kept, since some must be sent back."""
    completion: dict[str, Any] = {}
    message: dict[str, Any] = {"role": "assistant", "content": None}
    finish_reason, tokens = None, list[int]()
    for event in events:
        if event == b"[DONE]":
            finish_reason = finish_reason or "stop"
            break
        chunk = read_json(event)
        completion |= {key: value for key, value in chunk.items() if value}
        for choice in (chunk.get("choices") or [])[:1]:
            delta = choice.get("delta") or {}
            finish_reason = choice.get("finish_reason") or finish_reason
            tokens += choice.get("token_ids") or []
            if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
                on_text(reasoning, True)
            if text := text_of(delta.get("content")):
                on_text(text, False)
            _add(message, {**delta, "content": text or None})
    if finish_reason is None:
        raise ErrorResponse.broken_off()
    for call in message.get("tool_calls", []):
        call.pop("index", None)
        call.setdefault("type", "function")
    return completion | {
        "choices": [{"message": message, "finish_reason": finish_reason, "token_ids": tokens}]
    }


def _add(whole: dict[str, Any], piece: dict[str, Any]) -> None:
    for key, value in piece.items():
        if value is None:
            continue
        if key in _GROWING and isinstance(value, str):
            whole[key] = (whole.get(key) or "") + value
        elif key in ("tool_calls", "reasoning_details") and value:
            items = whole.setdefault(key, [])
            for item in value:
                _add(_continued(items, item), item)
        elif isinstance(value, dict):
            _add(whole.setdefault(key, {}), value)
        elif value != [] and not whole.get(key):
            whole[key] = value


def _continued(items: list[dict[str, Any]], piece: dict[str, Any]) -> dict[str, Any]:
    """The item that a piece adds to, which may be a new one. Gemini gives whole calls with no index."""
    for item in items[::-1]:
        agrees = all(not piece.get(key) or item.get(key) in (None, "", piece[key]) for key in ("id", "type"))
        starts_a_call = bool((piece.get("function") or {}).get("name")) and not piece.get("id")
        if agrees and (
            not starts_a_call if piece.get("index") is None else item.get("index") == piece["index"]
        ):
            return item
    items.append({})
    return items[-1]
