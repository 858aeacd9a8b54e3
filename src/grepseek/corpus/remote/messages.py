"""What the search server and its client say to each other: JSON, with output in base64.

The server checks requests in `queries`. A client must not import that: loading pydantic would
add half as much again to the time of `grepseek search --corpus URL`.
"""

import base64
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

from grepseek.base import GrepSeekError
from grepseek.search import Description, Identity, OutputForm, Result

TOKEN_VARIABLE = "GREPSEEK_TOKEN"
_SENT_IF_SET = ("reranker", "rerank_failure", "absent_words", "absent_in_part", "line_numbers", "places")
_PIECE = 3 << 16
"""Base64 joins up only in threes of bytes."""


class Route(StrEnum):
    SEARCH = "/v1/search"
    FIND = "/v1/find"
    BATCH = "/v1/batch"
    FILES = "/v1/files"
    DESCRIBE = "/v1/describe"
    IDENTITY = "/v1/identity"


def write_result(result: Result) -> bytes:
    return b"".join(write_result_in_pieces(result))


def write_result_in_pieces(result: Result) -> Iterator[bytes]:
    """One line. The output is joined on, which spares the JSON encoder a pass over it."""
    rest: dict[str, object] = {
        "stderr_base64": base64.b64encode(result.stderr).decode(),
        "exit_code": result.exit_code,
        "timed_out": result.timed_out,
        "truncated": result.truncated,
        "notice": result.notice,
        "route": result.route,
        "explanation": result.explanation,
        "form": result.form._asdict(),
    } | {name: value for name in _SENT_IF_SET if (value := getattr(result, name))}
    yield b'{"stdout_base64": "'
    for start in range(0, len(result.stdout), _PIECE):
        yield base64.b64encode(result.stdout[start : start + _PIECE])
    yield b'", %b\n' % json.dumps(rest)[1:].encode()


def write_error(message: str) -> bytes:
    return json.dumps({"error": message}).encode() + b"\n"


def read_result(line: bytes) -> Result:
    with _reading(line) as fields:
        if "stdout_base64" in fields and "form" not in fields:
            raise GrepSeekError("it is older than this client: upgrade it")
        return Result(
            base64.b64decode(fields["stdout_base64"]),
            base64.b64decode(fields["stderr_base64"]),
            fields["exit_code"],
            timed_out=fields["timed_out"],
            truncated=fields["truncated"],
            notice=fields["notice"],
            route=fields["route"],
            explanation=fields["explanation"],
            reranker=fields.get("reranker", ""),
            rerank_failure=fields.get("rerank_failure", ""),
            printed_as=OutputForm(
                **{name: each for name, each in fields["form"].items() if name in OutputForm._fields}
            ),
            placed_by=fields.get("places", ()),
            line_numbers=tuple(fields.get("line_numbers", ())),
            absent_words=tuple(fields.get("absent_words", ())),
            absent_in_part=fields.get("absent_in_part", False),
        )


def write_description(corpus: Description) -> bytes:
    """Without its sources, which are paths on the server's machine."""
    optional: dict[str, object] = {"unread": corpus.unread, "left_out": corpus.left_out}
    optional |= {"has_texts": corpus.has_texts, "progress": corpus.progress}
    fields = {"raw": corpus.raw, "size": corpus.size} | {key: each for key, each in optional.items() if each}
    return json.dumps(fields).encode()


def read_description(body: bytes) -> Description:
    with _reading(body) as fields:
        unread, left_out = (tuple(map(tuple, fields.get(key, ()))) for key in ("unread", "left_out"))
        more = {key: fields[key] for key in ("has_texts", "progress") if key in fields}
        return Description(raw=fields["raw"], size=fields["size"], unread=unread, left_out=left_out, **more)


def read_files(body: bytes) -> list[str]:
    with _reading(body) as fields:
        return list(fields["files"])


def read_identity(body: bytes) -> Identity:
    with _reading(body) as fields:
        return Identity(fields["text"], fields["documents"], fields["newest"], fields["changed_at"])


@contextmanager
def _reading(answer: bytes) -> Iterator[Any]:
    """Raises `GrepSeekError` for the server's error, and for an answer that lacks what is asked of it."""
    try:
        fields = json.loads(answer)
        if "error" in fields:
            raise GrepSeekError(str(fields["error"]))
        yield fields
    except (ValueError, KeyError, TypeError):
        raise GrepSeekError(f"its answer is not one that `grepseek serve` gives: {answer[:80]!r}") from None


def read_token(token: str | None = None) -> str | None:
    """`token`, or else the environment's. A file's closing newline is no part of it."""
    token = (os.environ.get(TOKEN_VARIABLE, "") if token is None else token).strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise GrepSeekError(f"the token ({TOKEN_VARIABLE}) must be printable ASCII with no spaces")
    return token or None
