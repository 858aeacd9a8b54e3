"""Asking a teacher model for a reply of a fixed shape."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import ValidationError

from grepseek.agent.model import ContextOverflow, ModelError, Reply
from grepseek.agent.open_model import open_model
from grepseek.agent.server_model import ServerModel
from grepseek.agent.server_pool import ServerPool
from grepseek.agent.servers.providers import split_name
from grepseek.agent.settings import PAPER_TEMPERATURE
from grepseek.agent.wire import Message
from grepseek.errors import GrepSeekError
from grepseek.training.coldstart.llm.replies import Shape
from grepseek.training.coldstart.outcome import Dropped, Reason, Trace

PAPER_SAMPLING = {"temperature": PAPER_TEMPERATURE, "top_p": 1.0}
_TRIES = 3
_ABOUT_SCHEMAS = re.compile(r"response_format|json_schema|structured output", re.I)
_PROMPTS = Environment(
    loader=PackageLoader("grepseek.training.coldstart.llm", "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
)
_log = logging.getLogger(__name__)

Wanted = TypeVar("Wanted", bound=Shape)


def open_servers(
    model: str | ServerModel | None,
    base_url: str | Sequence[str] | None,
    *,
    api_key: str | None,
    request_timeout: float,
) -> list[ServerModel]:
    """A teacher's servers, one by one, since each may or may not take a schema."""
    urls = [base_url] if isinstance(base_url, str) else list(base_url or [])
    if isinstance(model, ServerModel) and not urls:
        return [model]
    if not isinstance(model, str | None) or not (urls or split_name(model or "")[0]):
        raise GrepSeekError(
            "a teacher runs on a server: give --model PROVIDER:NAME, or a name with --base-url"
        )
    opened = [
        open_model(model, url, api_key=api_key, request_timeout=request_timeout) for url in urls or [""]
    ]
    return cast(list[ServerModel], opened)


class Teacher:
    """One model on any number of servers. It keeps nothing between requests, so roles share no knowledge."""

    def __init__(self, servers: Sequence[ServerModel], fields: Mapping[str, Any] = PAPER_SAMPLING) -> None:
        """`fields` go into every request."""
        schemaless: set[str] = set()
        self._pools = {
            shape: ServerPool([_Constrained(server, shape, fields, schemaless) for server in servers])
            for shape in Shape.__subclasses__()
        }

    def ask(self, stage: str, shape: type[Wanted], trace: Trace, **fields: Any) -> Wanted:
        """Send the prompt prompts/`stage`.jinja, and validate the reply."""
        prompt = _PROMPTS.get_template(f"{stage}.jinja").render(**fields)
        complaint = ""
        for _ in range(_TRIES):
            # A bad reply is not shown again: the Planner's may hold a lucky guess.
            note = f"\n\nYour last reply could not be used: {complaint}." if complaint else ""
            reply = self._pools[shape].reply([{"role": "user", "content": prompt + note}])
            try:
                value = shape.model_validate(_json_object(reply.content))
            except ValidationError as error:
                complaint = "; ".join(
                    f"{'.'.join(map(str, each['loc'])) or 'the reply'}: {each['msg']}"
                    for each in error.errors()
                )
            except ValueError:
                complaint = (
                    "it was cut short" if reply.finish_reason == "length" else "it holds no JSON object"
                )
            else:
                trace.append({"stage": stage, "reply": value.model_dump()})
                return value
            trace.append({"stage": stage, "invalid": complaint, "text": reply.content[:2000]})
        raise Dropped(Reason.INVALID_REPLY, f"no valid reply at the stage {stage!r}: {complaint}")


class _Constrained:
    """A server that is asked to keep to a JSON schema, unless it has said that it cannot."""

    def __init__(
        self, server: ServerModel, shape: type[Shape], fields: Mapping[str, Any], schemaless: set[str]
    ) -> None:
        self.name = server.name
        self._server = server
        self._fields = dict(fields)
        self._schemaless = schemaless
        schema = {"name": shape.__name__, "strict": True, "schema": shape.model_json_schema()}
        self._format = {"type": "json_schema", "json_schema": schema}

    def reply(self, messages: Sequence[Message]) -> Reply:
        url = self._server.base_url
        if url not in self._schemaless:
            try:
                return self._server.reply(messages, **self._fields | {"response_format": self._format})
            except ModelError as error:
                if isinstance(error, ContextOverflow) or not _ABOUT_SCHEMAS.search(str(error)):
                    raise
            if url not in self._schemaless:
                self._schemaless.add(url)
                _log.warning("%s takes no JSON schema, so only the prompts ask for one", url)
        return self._server.reply(messages, **self._fields)


def _json_object(text: str) -> Any:
    """The first object after any reasoning. Unconstrained models wrap theirs in fences and prose."""
    if not text.lstrip().startswith("{"):
        text = text.partition("</think>")[2] or text
    for brace in re.finditer(r'\{\s*"', text):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder(strict=False).raw_decode(text, brace.start())[0]
    raise ValueError("no JSON object")
