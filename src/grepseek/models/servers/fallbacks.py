"""What to leave out of a request, or to put another way, when a server refuses it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from grepseek.models.formats.native import as_sent
from grepseek.models.formats.roles import PLAINER_ROLES
from grepseek.models.model import Request
from grepseek.models.servers.apis.api import PROVIDER_ITEMS, Api, Body
from grepseek.models.servers.error_response import ErrorResponse

SAMPLING = ("top_p", "temperature")
"""A server that takes only one of them keeps the temperature."""
STALE_REASONING = "stale_reasoning"
"""It is not remembered, since it comes of dropping one conversation's old results."""
LOWER_CAP, LOW_CAP = "lower_cap", 4096
"""A general model's usual cap is more than some models may write in a turn, and all take this one."""
_DISPENSABLE = (*SAMPLING, "stream_options", "stream", "tool_choice", "grammar", "cache_control")
_MESSAGE_FIELDS = ("role", "content", "tool_calls", "tool_call_id")


class Attempt:
    """A request in one API's form, with the user's `fields`, and without what the `fallbacks` give up."""

    def __init__(
        self, api: Api, model: str, request: Request, fields: Mapping[str, Any], fallbacks: frozenset[str]
    ) -> None:
        request = replace(request, schema=None) if "schema" in fallbacks else request
        self._has_schema = request.schema is not None
        self._messages = as_sent(request.messages, request.settings)
        if "message_fields" in fallbacks or STALE_REASONING in fallbacks:
            self._messages = [
                {key: each[key] for key in _MESSAGE_FIELDS if key in each} for each in self._messages
            ]
        has_tool_role = api.takes_bare_results and "tool_role" not in fallbacks
        plainness = 2 if "system_role" in fallbacks else int(not has_tool_role)
        self._messages = PLAINER_ROLES[plainness](self._messages)

        # Each API has its own place for these, whether they were given as settings or as fields.
        settings, fields = request.settings, dict(fields)
        has_newer_name = "max_tokens" in fallbacks or "max_completion_tokens" in fields
        cap = fields.pop("max_completion_tokens", settings.max_tokens_per_turn or None)
        self.sampling = {
            "temperature": fields.pop("temperature", settings.temperature),
            "top_p": fields.pop("top_p", settings.top_p),
            "max_tokens": fields.pop("max_tokens", cap),
        }
        cap = self.sampling["max_tokens"]
        self._high_cap = cap if settings.general and cap and cap > LOW_CAP else None
        if self._high_cap and LOWER_CAP in fallbacks:
            self.sampling["max_tokens"], self._high_cap = LOW_CAP, None
        body = api.body(model, request, self._messages, self.sampling)
        if has_newer_name and api.has_two_names_for_the_cap:
            body["max_completion_tokens"] = body.pop("max_tokens")

        switches = () if settings.think is None else api.thinking_switches(settings.think, body)
        named = {f"think={settings.think} {number}": switch for number, switch in enumerate(switches)}
        self._switch = next((name for name in named if name not in fallbacks), None)
        body |= named.get(self._switch or "", {})
        given_up = fallbacks.intersection(_DISPENSABLE) | (
            {"stream_options"} if "stream" in fallbacks else set()
        )
        body = merged({key: value for key, value in body.items() if value is not None}, api.placed(fields))
        self.body = {key: value for key, value in body.items() if key not in given_up}

    def fallback_for(self, complaint: ErrorResponse) -> str | None:
        """One more thing to give up, or None if the complaint is about nothing of the kind."""
        sent, messages = self.body, self._messages
        if self._has_schema and complaint.refuses_schemas:
            return "schema"
        if self._high_cap and complaint.refuses_cap(self._high_cap):
            return LOWER_CAP
        if complaint.is_overflow or complaint.cannot_parse_reply or not complaint.is_about_request:
            return None
        if named := next((name for name in _DISPENSABLE if name in sent and complaint.names(name)), None):
            return named
        is_unsupported = complaint.names("max_tokens") and complaint.names("unsupported")
        if "max_tokens" in sent and (is_unsupported or complaint.names("max_completion_tokens")):
            return "max_tokens"
        if complaint.refuses_past_reasoning and any(PROVIDER_ITEMS in each for each in messages):
            return STALE_REASONING
        sends_fields = not any(PROVIDER_ITEMS in each for each in messages)
        others = (key for each in messages for key in each if key not in _MESSAGE_FIELDS)
        if sends_fields and any(map(complaint.names, others)):
            return "message_fields"
        if self._switch and complaint.is_about_thinking:
            return self._switch
        # A result that answers no native call is refused in too many words to list.
        if any(each["role"] == "tool" and "tool_call_id" not in each for each in messages):
            return "tool_role"
        if messages[1:] and messages[0]["role"] == "system":
            about_system = any(map(complaint.names, ("system", "developer instruction", "alternate")))
            return "system_role" if about_system else None
        return None


def merged(body: Mapping[str, Any], fields: Mapping[str, Any]) -> Body:
    """An object in `fields` adds to one in the body, so that one of Ollama's `options` leaves the others."""
    inner = {
        name: body[name] | value
        for name, value in fields.items()
        if isinstance(value, dict) and isinstance(body.get(name), dict)
    }
    return {**body, **fields, **inner}
