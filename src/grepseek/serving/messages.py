"""What the search server and its client say to each other: JSON, with output in base64."""

import base64
import json
import os
import re
from dataclasses import dataclass
from typing import Any

from grepseek.errors import GrepSeekError
from grepseek.search.result import DEFAULT_MAX_BYTES, DEFAULT_TIMEOUT, Result

SEARCH_ROUTE = "/v1/search"
BATCH_ROUTE = "/v1/batch"
DESCRIBE_ROUTE = "/v1/describe"
TOKEN_VARIABLE = "GREPSEEK_TOKEN"

LARGEST_REQUEST = 4 << 20
LARGEST_BATCH = 1000
LONGEST_TIMEOUT = 3600


class BadRequest(Exception):
    """The message says what to send instead."""


@dataclass(frozen=True, slots=True)
class Query:
    """The arguments of one `Searcher.run`."""

    command: str
    timeout: float = DEFAULT_TIMEOUT
    max_bytes: int = DEFAULT_MAX_BYTES
    assist: bool = False


def read_query(fields: Any) -> Query:
    if not isinstance(fields, dict) or not isinstance(fields.get("command"), str):
        raise BadRequest('a search must be a JSON object with a "command" that is a string')
    try:
        query = Query(**fields)
    except TypeError:
        raise BadRequest("a search has only the fields command, timeout, max_bytes and assist") from None
    if type(query.timeout) not in (int, float) or not 0 < query.timeout <= LONGEST_TIMEOUT:
        raise BadRequest(f"timeout must be a number of seconds above 0 and at most {LONGEST_TIMEOUT}")
    if type(query.max_bytes) is not int or not 0 <= query.max_bytes <= DEFAULT_MAX_BYTES:
        raise BadRequest(f"max_bytes must be a whole number from 0 to {DEFAULT_MAX_BYTES}")
    if type(query.assist) is not bool:
        raise BadRequest("assist must be true or false")
    return query


def read_batch(fields: Any) -> list[Query]:
    if not isinstance(fields, dict) or not isinstance(searches := fields.get("searches"), list):
        raise BadRequest('a batch must be a JSON object with a list of "searches"')
    if len(searches) > LARGEST_BATCH:
        raise BadRequest(f"a batch may have at most {LARGEST_BATCH} searches")
    return [read_query(search) for search in searches]


def write_result(result: Result) -> bytes:
    """One line. The output is joined on, which spares the JSON encoder a pass over it."""
    rest = {
        "stderr_base64": base64.b64encode(result.stderr).decode(),
        "exit_code": result.exit_code,
        "timed_out": result.timed_out,
        "truncated": result.truncated,
        "notice": result.notice,
        "route": result.route,
        "explanation": result.explanation,
    }
    stdout = base64.b64encode(result.stdout)
    return b'{"stdout_base64": "%b", %b\n' % (stdout, json.dumps(rest)[1:].encode())


def write_error(message: str) -> bytes:
    return json.dumps({"error": message}).encode() + b"\n"


def read_result(line: bytes) -> Result:
    """Raises `GrepSeekError` for an error, and for anything else that is not a result."""
    try:
        fields = json.loads(line)
        if "error" in fields:
            raise GrepSeekError(str(fields["error"]))
        return Result(
            base64.b64decode(fields["stdout_base64"]),
            base64.b64decode(fields["stderr_base64"]),
            fields["exit_code"],
            timed_out=fields["timed_out"],
            truncated=fields["truncated"],
            notice=fields["notice"],
            route=fields["route"],
            explanation=fields["explanation"],
        )
    except (ValueError, KeyError, TypeError):
        raise GrepSeekError(f"its answer is not one that `grepseek serve` gives: {line[:80]!r}") from None


def read_token(token: str | None = None) -> str | None:
    """`token`, or else the environment's. A file's closing newline is no part of it."""
    token = (os.environ.get(TOKEN_VARIABLE, "") if token is None else token).strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise GrepSeekError(f"the token ({TOKEN_VARIABLE}) must be printable ASCII with no spaces")
    return token or None
