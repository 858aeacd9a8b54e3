"""Requests to one server: its key, retries, rate limits and time limits."""

import logging
import random
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx2

from grepseek.base import GrepSeekError, ModelError, setting, sleep_unless_cancelled
from grepseek.models.model import STARTING_AGAIN, OnText
from grepseek.models.servers.apis.api import Api, Body, Completion, fetch_json
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.servers.providers import is_this_machine
from grepseek.models.servers.rate_limiter import RateLimiter
from grepseek.models.servers.server_client import ServerClient
from grepseek.models.servers.silence_warning import SilenceWarning

_SECONDS_TO_DESCRIBE = 30
_RETRIES = 2
_LONGEST_PAUSE = 30
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SECRET_HEADER = re.compile(r"auth|key|token|secret|cookie|password", re.I)
_log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")


class NoReply(ModelError):
    """The connection failed, or the time ran out."""


class Connection:
    """`timeout` bounds the wait for a reply, or for the next piece of one that is streamed.

    `headers` go with every request, and win over our own. With `socket`, requests go to that Unix socket,
    whatever host the URL names.
    """

    def __init__(
        self,
        base_url: str,
        key: str | None,
        timeout: float,
        headers: Mapping[str, str],
        socket: str | None = None,
    ) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise GrepSeekError("the API key has characters that no key has. Copy it again")
        for name, value in headers.items():
            # Neither is repeated, in case a key is in it.
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
                raise GrepSeekError("a header has characters that no header may have")
        if not timeout > 0:
            raise GrepSeekError("the request timeout must be above 0")
        try:
            url = httpx2.URL(base_url)
        except httpx2.InvalidURL as error:
            raise GrepSeekError(f"{base_url!r} is not a base URL: {error}") from None
        shown = str(url.copy_with(userinfo=b"", query=None)) if url.userinfo or url.query else base_url
        self.server = "llama.cpp" if socket else shown
        """The address, fit to be shown."""
        self._socket = socket
        self._url = url
        self._key = key
        self._headers = {name.lower(): value.strip() for name, value in headers.items()}
        secrets = [
            value.split()[-1]
            for name, value in self._headers.items()
            if value and _SECRET_HEADER.search(name)
        ]
        self._secrets = [each for each in (key, *secrets) if each and len(each) > 7]
        self._timeout = timeout
        self._tls = False if socket else httpx2.create_ssl_context()
        self._idle_clients: list[ServerClient] = []
        self._rate_limiter = RateLimiter()
        self._silence = SilenceWarning(self.server, timeout)
        self._next_notice = 0.0

    def fetch(self, path: str, body: Body | None = None) -> Any:
        """The JSON at a path, which is under the base URL unless it starts with "../". A body is posted."""
        started, refusals = time.monotonic(), 0
        while True:
            try:
                seconds = min(self._timeout, _SECONDS_TO_DESCRIBE)
                return self._exchange(lambda client: fetch_json(client, path, body), seconds)
            except ErrorResponse as complaint:
                if not complaint.is_rate_limit:
                    raise
                refusals += 1
                time.sleep(self._pause_for(complaint, refusals, started))

    def complete(
        self, api: Api, body: Body, on_text: OnText | None, cancel: threading.Event | None
    ) -> Completion:
        """A turn, or the `ErrorResponse` or `NoReply` that trying again did not cure."""

        def send(client: ServerClient) -> Completion:
            return api.send(client, body, on_text or (lambda *_: None))

        started, failures, refusals = time.monotonic(), 0, 0
        while True:
            if on_text and (failures or refusals):
                on_text(STARTING_AGAIN, True)
            was_paced = self._rate_limiter.wait()
            sent = time.monotonic()
            try:
                completion = self._exchange(send, self._timeout, api.key_header, cancel)
            except NoReply:
                # A request that used up its time gets one more try, and not two.
                failures += _RETRIES if time.monotonic() - sent >= self._timeout and not failures else 1
                if failures > _RETRIES:
                    raise
                sleep_unless_cancelled(_backoff(failures), cancel)
            except ErrorResponse as complaint:
                if complaint.is_rate_limit:
                    refusals += 1
                    self._rate_limiter.refused(was_paced)
                    sleep_unless_cancelled(self._pause_for(complaint, refusals, started), cancel)
                    continue
                failures += 1
                if failures > _RETRIES or not _may_pass(complaint, body):
                    raise
                pause = min(complaint.retry_after or _backoff(failures), _LONGEST_PAUSE)
                sleep_unless_cancelled(pause, cancel)
            else:
                self._rate_limiter.accepted()
                return completion

    def _pause_for(self, complaint: ErrorResponse, refusals: int, started: float) -> float:
        """A rate limit is an error only once nothing at all has got through for the whole timeout."""
        now, pause = time.monotonic(), complaint.retry_after or _backoff(refusals)
        if now + pause - max(started, self._rate_limiter.last_accepted) > self._timeout:
            raise complaint
        if now >= self._next_notice:
            self._next_notice = now + 60
            _log.warning("slowing down, since %s answered %d: %s", self.server, complaint.status, complaint)
        return pause

    def _exchange(
        self,
        send: Callable[[ServerClient], Outcome],
        seconds: float,
        key_header: str | None = None,
        cancel: threading.Event | None = None,
    ) -> Outcome:
        headers = {"content-type": "application/json", "user-agent": "grepseek"}
        if self._key:
            headers[key_header or "authorization"] = self._key if key_header else f"Bearer {self._key}"
        try:
            with (
                self._client() as client,
                self._silence.request() as heard,
                client.exchange(headers | self._headers, seconds, heard, cancel),
            ):
                return send(client)
        except ErrorResponse as complaint:
            # Some servers quote the key that they refuse.
            for secret in self._secrets:
                complaint.reason = complaint.reason.replace(secret, "[the key]")
            complaint.args = (complaint.reason,)
            raise
        except httpx2.ReadTimeout:
            raise NoReply(
                f"no reply from the model server at {self.server} in {seconds:g} s. "
                f"{setting('request_timeout')} allows longer"
            ) from None
        except httpx2.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise NoReply(f"no reply from the model server at {self.server} ({cause})") from error
        except (ValueError, AttributeError, LookupError, TypeError) as error:
            raise ModelError(f"{self.server} did not answer as a model server does ({error})") from error

    @contextmanager
    def _client(self) -> Iterator[ServerClient]:
        """Each request borrows its own, since a shared pool checks all its connections on every request."""
        try:
            client = self._idle_clients.pop()
        except IndexError:
            # A proxy that is set for the internet could not reach this machine's own servers.
            is_local = is_this_machine(self._url.host)
            try:
                way = httpx2.HTTPTransport(uds=self._socket, verify=False) if self._socket else None
                client = ServerClient(self._url, verify=self._tls, trust_env=not is_local, transport=way)
            except (ImportError, ValueError, httpx2.InvalidURL) as error:
                raise ModelError(f"cannot use the proxy that your environment names: {error}") from None
        try:
            yield client
        finally:
            self._idle_clients.append(client)


def _may_pass(complaint: ErrorResponse, body: Mapping[str, Any]) -> bool:
    if complaint.cannot_parse_reply:
        # A native call was the model's slip. A call in text will always be in the wrong form.
        return "tools" in body
    return complaint.status in (408, 409) or (complaint.status >= 500 and not complaint.is_about_request)


def _backoff(tries: int) -> float:
    return random.uniform(0.5, 1) * min(0.25 * 2.0 ** min(tries, 10), _LONGEST_PAUSE)
