"""What to leave out of a request, or to put another way, when a server refuses it."""

from typing import Any

from grepseek.models.formats.roles import PLAINER_ROLES
from grepseek.models.servers.error_response import ErrorResponse

Body = dict[str, Any]

SAMPLING = ("top_p", "temperature")
"""A server that takes only one of them keeps the temperature."""
_DISPENSABLE = (*SAMPLING, "stream_options", "stream", "tool_choice", "grammar")
_MESSAGE_FIELDS = ("role", "content", "tool_calls", "tool_call_id")


def with_fallbacks(body: Body, fallbacks: frozenset[str]) -> Body:
    body = {key: value for key, value in body.items() if key not in fallbacks.intersection(_DISPENSABLE)}
    if "stream" in fallbacks:
        body.pop("stream_options", None)
    if "max_tokens" in fallbacks and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    if "message_fields" in fallbacks:
        body["messages"] = [
            {key: each[key] for key in _MESSAGE_FIELDS if key in each} for each in body["messages"]
        ]
    plainness = 2 if "system_role" in fallbacks else int("tool_role" in fallbacks)
    return body | {"messages": PLAINER_ROLES[plainness](body["messages"])}


def fallback_for(complaint: ErrorResponse, sent: Body, *, has_schema: bool) -> str | None:
    """One more thing to give up, or None if the complaint is about nothing of the kind."""
    if has_schema and complaint.refuses_schemas:
        return "schema"
    if complaint.is_overflow or complaint.cannot_parse_reply or not complaint.is_about_request:
        return None
    if named := next((name for name in _DISPENSABLE if name in sent and complaint.names(name)), None):
        return named
    if "max_tokens" in sent and complaint.names("max_completion_tokens"):
        return "max_tokens"
    messages = sent["messages"]
    if any(complaint.names(key) for each in messages for key in each if key not in _MESSAGE_FIELDS):
        return "message_fields"
    # A result that answers no native call is refused in too many words to list.
    if any(each["role"] == "tool" and "tool_call_id" not in each for each in messages):
        return "tool_role"
    if messages[1:] and messages[0]["role"] == "system":
        about_system = any(map(complaint.names, ("system", "developer instruction", "alternate")))
        return "system_role" if about_system else None
    return None
