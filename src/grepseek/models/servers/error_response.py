"""Reading a server's error. Few have codes that say what is wrong, so their words are what is read."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum (model )?(context|length)|max[_-]model[_-]len"
    r"|(prompt|input) is too long|too many tokens|max_(completion_)?tokens.{0,30} (too large|at least 1)"
    r"|input token count.{0,40} exceeds|no user query found|exceed context limit",
    re.I,
)
_TEMPLATE = re.compile(r"jinja|template|roles must alternate|raise_exception", re.I)
_CANNOT_PARSE = re.compile(
    r"^(unexpected )?EOF$|XML syntax error|(error parsing|failed to parse) (tool call|input)"
    r"|tool_use_failed|failed to call a function|model called a tool|does not match the expected",
    re.I,
)
_TOOLS = re.compile(r"tool|function[ _]?call", re.I)
_SCHEMAS = re.compile(r"response_format|json_schema|structured output|text\.format|output_config", re.I)
_THINKING = re.compile(r"think|reasoning|chat_template_kwargs", re.I)
_PAST_REASONING = re.compile(r"signature|encrypted.content|thinking`? blocks?|\brs_\w", re.I)
_FINAL_QUOTA = re.compile(r"insufficient_quota|PerDay|per[- ]day|spend limit", re.I)
_OVERLOADED = re.compile(r'overloaded|high demand|"UNAVAILABLE"')
_PARAMETER = re.compile(r'"param":\s*"([^"]+)"')
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')
_LONGEST = 600
_STATUSES = {
    "invalid_prompt": 400,
    "invalid_request_error": 400,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "insufficient_quota": 429,
    "overloaded_error": 529,
}
"""For the kinds of error that OpenAI and Anthropic send in a stream, whose own status is 200."""


class ErrorResponse(Exception):
    """An error status, or an error that was sent inside a 200."""

    def __init__(self, status: int, body: str, headers: Mapping[str, str] | None = None) -> None:
        self.status = status
        self.body = body
        self.retry_after = _retry_after(headers or {}, body)
        reason = " ".join(_reason(body).split())
        # llama-server quotes the template first, and gives the cause last.
        half = _LONGEST // 2
        self.reason = reason if len(reason) <= _LONGEST else f"{reason[:half]} ... {reason[-half:]}"
        super().__init__(self.reason)
        # OpenAI may name the field that it refuses only beside its message.
        self._subject = " ".join([self.reason, *_PARAMETER.findall(body)[:1]])

    @classmethod
    def within(cls, body: Any) -> "ErrorResponse | None":
        """The error in a completion or in a piece of one. OpenRouter sends its 200 before it has a reply."""
        match body:
            case {"error": error} | {"choices": [{"error": error}, *_]} if error:
                return cls.of_error(error)
        return None

    @classmethod
    def of_error(cls, error: Any) -> "ErrorResponse":
        """From an error that came with no status of its own."""
        code, kind = (error.get("code"), error.get("type")) if isinstance(error, dict) else (None, None)
        status = code if isinstance(code, int) and 400 <= code < 600 else None
        status = status or _STATUSES.get(str(code)) or _STATUSES.get(str(kind)) or 500
        return cls(status, json.dumps({"error": error}))

    @classmethod
    def broken_off(cls) -> "ErrorResponse":
        return cls(502, "the reply broke off")

    @property
    def is_overflow(self) -> bool:
        if self.status == 429:
            # One request has more tokens than OpenAI allows the account in a minute, so no wait would help.
            return "Request too large" in self.reason
        return self.status == 413 or (self.status in (400, 422, 500) and bool(_OVERFLOW.search(self.reason)))

    @property
    def is_rate_limit(self) -> bool:
        """Whether waiting will help. Under load, Anthropic answers 529 and Gemini 503."""
        if self.status == 503:
            return bool(_OVERLOADED.search(self.body))
        return self.status in (429, 529) and not self.is_overflow and not _FINAL_QUOTA.search(self.body)

    @property
    def is_about_request(self) -> bool:
        """Whether the same request would fail again. llama-server gives a template's complaint as 500."""
        is_template = self.status == 500 and bool(_TEMPLATE.search(self.reason))
        return self.status in (400, 422) or is_template or self.is_overflow

    @property
    def cannot_parse_reply(self) -> bool:
        """The server looked for its own kind of call in what the model wrote, and failed."""
        return self.status in (400, 500) and bool(_CANNOT_PARSE.search(self.reason))

    @property
    def refuses_tools(self) -> bool:
        names_tools = self.status in (400, 404, 422, 500, 501) and bool(_TOOLS.search(self.reason))
        return names_tools or (self.status == 500 and self.is_about_request)

    @property
    def refuses_schemas(self) -> bool:
        return not self.is_overflow and bool(_SCHEMAS.search(self._subject))

    @property
    def is_about_thinking(self) -> bool:
        return bool(_THINKING.search(self._subject))

    @property
    def refuses_past_reasoning(self) -> bool:
        """Signed reasoning is bound to the account, and for Claude to all that came before it."""
        return bool(_PAST_REASONING.search(self.reason))

    def refuses_cap(self, cap: int) -> bool:
        """Whether a lower cap on a turn's tokens might be taken. OpenAI counts it against a rate limit."""
        is_quoted = re.search(rf"\b{cap}\b", self.reason.replace(",", ""))
        is_named = self.names("max_tokens") and not self.names("unsupported")
        return self.is_about_request and bool(is_quoted or is_named or self.status == 429)

    def names(self, field: str) -> bool:
        return self.is_about_request and bool(re.search(rf"\b{field}\b", self._subject, re.I))


def _reason(body: Any, depth: int = 0) -> str:
    if isinstance(body, str) and depth < 6:
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    match body:
        case str():
            return body
        case {"message": outer, "metadata": {"raw": cause}} if cause:
            return f"{outer}: {_reason(cause, depth + 1)}"
        case {"message": inner} | {"error": inner} | {"detail": inner} if inner and depth < 6:
            return _reason(inner, depth + 1)
        case [{"error": inner}, *_]:
            return _reason(inner, depth + 1)
        case [{"loc": list(), "msg": _}, *_] if all(isinstance(each, dict) for each in body):
            # FastAPI's own also echo the request, which would seem to name every field.
            return "; ".join(f"{each.get('loc')}: {each.get('msg')}" for each in body)
    return json.dumps(body, ensure_ascii=False)


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    with suppress(ValueError):
        return float(found[1]) if (found := _RETRY_DELAY.search(body)) else None
    return None
