"""The requests that the search server accepts."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from grepseek.search import DEFAULT_MAX_BYTES, DEFAULT_TIMEOUT, LONGEST_QUESTION, MOST_SHOWN, NO_FOCUS, Focus

LARGEST_BATCH = 1000
LONGEST_TIMEOUT = 3600


class BadRequest(Exception):
    """The message says what to send instead."""


class SearchRequest(BaseModel):
    """The arguments of one `Searcher.run`."""

    model_config = ConfigDict(strict=True, frozen=True)

    command: str
    timeout: float = Field(DEFAULT_TIMEOUT, gt=0, le=LONGEST_TIMEOUT)
    max_bytes: int = Field(DEFAULT_MAX_BYTES, ge=0, le=DEFAULT_MAX_BYTES)
    assist: bool = False
    question: str | None = Field(None, max_length=LONGEST_QUESTION)
    shown: list[str] = Field([], max_length=MOST_SHOWN, fail_fast=True)
    rerank: bool = False

    @property
    def focus(self) -> Focus:
        return Focus.of(self.question, self.shown, self.rerank) if self.assist else NO_FOCUS


class _Batch(BaseModel):
    model_config = ConfigDict(strict=True)

    searches: list[object] = Field(max_length=LARGEST_BATCH)


_REMEDIES = {
    "command": 'a search must be a JSON object with a "command" that is a string',
    "timeout": f"timeout must be a number of seconds above 0 and at most {LONGEST_TIMEOUT}",
    "max_bytes": f"max_bytes must be a whole number from 0 to {DEFAULT_MAX_BYTES}",
    "assist": "assist must be true or false",
    "question": f"question must be text of at most {LONGEST_QUESTION:,} characters",
    "shown": f"shown must be a list of at most {MOST_SHOWN:,} passage ids, each a string",
    "rerank": "rerank must be true or false",
}


def read_query(fields: Any) -> SearchRequest:
    """It takes parsed JSON, since pydantic's parser refuses the escapes of bytes that are not UTF-8."""
    try:
        query = SearchRequest.model_validate(fields)
    except ValidationError as error:
        name, *_ = error.errors()[0]["loc"] or ("command",)
        raise BadRequest(_REMEDIES[str(name)]) from None
    # extra="forbid" makes an error for each field, and a request full of them stalls the server for seconds.
    if len(fields) > len(query.model_fields_set):
        raise BadRequest(f"a search has only the fields {', '.join(SearchRequest.model_fields)}")
    return query


def read_batch(fields: object) -> list[SearchRequest]:
    try:
        batch = _Batch.model_validate(fields)
    except ValidationError as error:
        if error.errors()[0]["type"] == "too_long":
            raise BadRequest(f"a batch may have at most {LARGEST_BATCH} searches") from None
        raise BadRequest('a batch must be a JSON object with a list of "searches"') from None
    return [read_query(search) for search in batch.searches]
