"""Turning an SDK's exceptions back into those that every API raises."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from grepseek.models.servers.error_response import ErrorResponse

PLACEHOLDER_KEY = "unused"
"""An SDK that is given no key looks for one. The real one is added by the `ServerClient`."""


@contextmanager
def without_sdk_errors(sdk_error: type[Exception]) -> Iterator[None]:
    try:
        yield
    except sdk_error as error:
        cause = error.__cause__
        if isinstance(cause, ErrorResponse | httpx2.HTTPError):
            raise cause from None
        # Any other came as an event in a stream.
        body = getattr(error, "body", None) or str(error)
        raise ErrorResponse.within(body) or ErrorResponse.of_error(body) from None
