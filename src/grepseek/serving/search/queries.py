"""The requests that the search server accepts."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from grepseek.search import (
    DEFAULT_MAX_BYTES,
    DEFAULT_TIMEOUT,
    LONGEST_QUESTION,
    MOST_RANKED,
    MOST_SHOWN,
    NO_FOCUS,
    BestPassages,
    Focus,
    Query,
    default_top,
)

LARGEST_BATCH = 1000
LONGEST_TIMEOUT = 3600
_MOST_PATHS, _LONGEST_PATH = 1000, 4096
_Path = Annotated[str, Field(max_length=_LONGEST_PATH)]


class BadRequest(Exception):
    """The message says what to send instead."""


class _Body(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)


class _Limits(_Body):
    timeout: float = Field(DEFAULT_TIMEOUT, gt=0, le=LONGEST_TIMEOUT)
    max_bytes: int = Field(DEFAULT_MAX_BYTES, ge=0, le=DEFAULT_MAX_BYTES)
    shown: list[str] = Field([], max_length=MOST_SHOWN, fail_fast=True)
    rerank: bool = False
    within: list[_Path] = Field([], max_length=_MOST_PATHS, fail_fast=True)


class _SearchBody(_Limits):
    command: str
    assist: bool = False
    only_passages: bool = False
    question: str | None = Field(None, max_length=LONGEST_QUESTION)


class _FindBody(_Limits):
    words: str = Field(max_length=LONGEST_QUESTION)
    top: int | None = Field(None, ge=1, le=MOST_RANKED)
    per_file: int | None = Field(None, ge=1, le=MOST_RANKED)
    paths: list[_Path] = Field([], max_length=_MOST_PATHS, fail_fast=True)
    then: str = ""
    numbered: bool = False


class _FilesBody(_Body):
    path: _Path = ""


class _Batch(_Body):
    searches: list[object] = Field(max_length=LARGEST_BATCH)


_REMEDIES = {
    "command": 'a search must be a JSON object with a "command" that is a string',
    "timeout": f"timeout must be a number of seconds above 0 and at most {LONGEST_TIMEOUT}",
    "max_bytes": f"max_bytes must be a whole number from 0 to {DEFAULT_MAX_BYTES}",
    "assist": "assist must be true or false",
    "only_passages": "only_passages must be true or false",
    "question": f"question must be text of at most {LONGEST_QUESTION:,} characters",
    "shown": f"shown must be a list of at most {MOST_SHOWN:,} passage ids, each a string",
    "rerank": "rerank must be true or false",
    "words": f'a find must be a JSON object with "words" of at most {LONGEST_QUESTION:,} characters',
    "top": f"top must be a whole number from 1 to {MOST_RANKED:,}",
    "per_file": f"per_file must be a whole number from 1 to {MOST_RANKED:,}",
    "paths": f"paths must be a list of at most {_MOST_PATHS:,} files, folders or globs",
    "within": f"within must be a list of at most {_MOST_PATHS:,} files, folders or globs",
    "then": "then must be a pipeline, as a string",
    "numbered": "numbered must be true or false",
    "path": 'the request must be a JSON object, and any "path" in it a file, a folder or a glob',
}


Asked = TypeVar("Asked", bound=_Body)


def read_query(fields: Any) -> Query:
    asked = _read(_SearchBody, fields, "command")
    focus = Focus.of(asked.question, asked.shown, asked.rerank) if asked.assist else NO_FOCUS
    return Query(
        asked.command,
        asked.timeout,
        asked.max_bytes,
        asked.assist,
        focus,
        within=tuple(asked.within),
        only_passages=asked.only_passages,
    )


def read_find_query(fields: Any) -> Query:
    asked = _read(_FindBody, fields, "words")
    top = asked.top or default_top(asked.per_file)
    best = BestPassages(
        top, tuple(asked.paths), tuple(asked.within), asked.then, asked.numbered, asked.per_file
    )
    return Query(best, asked.timeout, asked.max_bytes, True, Focus.of(asked.words, asked.shown, asked.rerank))


def read_path(fields: Any) -> str:
    return _read(_FilesBody, fields, "path").path


def _read(kind: type[Asked], fields: Any, main_field: str) -> Asked:
    """It takes parsed JSON, since pydantic's parser refuses the escapes of bytes that are not UTF-8."""
    try:
        asked = kind.model_validate(fields)
    except ValidationError as error:
        name, *_ = error.errors()[0]["loc"] or (main_field,)
        raise BadRequest(_REMEDIES[str(name)]) from None
    # extra="forbid" makes an error for each field, and a request full of them stalls the server for seconds.
    if len(fields) > len(asked.model_fields_set):
        known = dict.fromkeys([main_field, *kind.model_fields])
        raise BadRequest(f"the request has only the fields {', '.join(known)}")
    return asked


def read_batch(fields: object) -> list[Query]:
    try:
        batch = _Batch.model_validate(fields)
    except ValidationError as error:
        if error.errors()[0]["type"] == "too_long":
            raise BadRequest(f"a batch may have at most {LARGEST_BATCH} searches") from None
        raise BadRequest('a batch must be a JSON object with a list of "searches"') from None
    return [read_query(search) for search in batch.searches]
