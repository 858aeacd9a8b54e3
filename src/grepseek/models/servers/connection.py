"""Requests to one server: its key, retries, rate limits and time limits."""

import json
import logging
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin

import httpx2

from grepseek.base import GrepSeekError, ModelError, setting, sleep_unless_cancelled
from grepseek.models.model import STARTING_AGAIN, OnText
from grepseek.models.servers.cancellable_client import CancellableClient
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.servers.providers import is_this_machine
from grepseek.models.servers.rate_limiter import RateLimiter
from grepseek.models.servers.silence_warning import SilenceWarning
from grepseek.models.servers.stream import assemble

_SECONDS_TO_CONNECT = 10
_SECONDS_TO_DESCRIBE = 30
_RETRIES = 2
_LONGEST_PAUSE = 30
_log = logging.getLogger(__name__)


class NoReply(ModelError):
    """The connection failed, or the time ran out."""


class Connection:
    """`timeout` bounds the wait for a reply, or for the next piece of one that is streamed.

    With `socket`, requests go to that Unix socket, whatever host the URL names.
    """

    def __init__(self, base_url: str, key: str | None, timeout: float, socket: str | None = None) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise GrepSeekError("the API key has characters that no key has. Copy it again")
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
        self._timeout = timeout
        self._tls = False if socket else httpx2.create_ssl_context()
        self._idle_clients: list[CancellableClient] = []
        self._rate_limiter = RateLimiter()
        self._silence = SilenceWarning(self.server, timeout)
        self._next_notice = 0.0

    def get(self, path: str) -> Any:
        """The JSON at a path, which is under the base URL unless it starts with "../"."""
        started, refusals = time.monotonic(), 0
        while True:
            try:
                return self._exchange("GET", path, None, None, min(self._timeout, _SECONDS_TO_DESCRIBE))
            except ErrorResponse as complaint:
                if not complaint.is_rate_limit:
                    raise
                refusals += 1
                time.sleep(self._pause_for(complaint, refusals, started))

    def complete(
        self, body: Mapping[str, Any], on_text: OnText | None, cancel: threading.Event | None = None
    ) -> Any:
        """A chat completion, or the `ErrorResponse` or `NoReply` that trying again did not cure."""
        started, failures, refusals = time.monotonic(), 0, 0
        while True:
            if on_text and (failures or refusals):
                on_text(STARTING_AGAIN, True)
            was_paced = self._rate_limiter.wait()
            sent = time.monotonic()
            try:
                completion = self._exchange("POST", "chat/completions", body, on_text, self._timeout, cancel)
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
        method: str,
        path: str,
        body: Mapping[str, Any] | None,
        on_text: OnText | None,
        seconds: float,
        cancel: threading.Event | None = None,
    ) -> Any:
        url = self._url.copy_with(path=urljoin(self._url.path.rstrip("/") + "/", path))
        content = None if body is None else json.dumps(body).encode()
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _SECONDS_TO_CONNECT))
        deadline = time.monotonic() + seconds
        try:
            with self._client() as borrowed, borrowed.hung_up_on(cancel), self._silence.request() as heard:
                client, traced = borrowed.client, {"trace": borrowed.trace}
                request = client.build_request(
                    method, url, content=content, timeout=timeout, extensions=traced
                )
                response = client.send(request, stream=True)
                try:
                    moved = response.next_request
                    if moved and moved.method == method and moved.url.netloc == url.netloc:
                        response.close()
                        response = client.send(moved, stream=True)
                    if response.is_success and "event-stream" in response.headers.get("content-type", ""):
                        return assemble(_events(response, seconds, heard), on_text or (lambda *_: None))
                    return _read(response, deadline)
                finally:
                    response.close()
        except ErrorResponse as complaint:
            # Some servers quote the key that they refuse.
            if self._key and len(self._key) > 7:
                complaint.reason = complaint.reason.replace(self._key, "[the key]")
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
        except (ValueError, AttributeError, TypeError) as error:
            raise ModelError(f"{self.server} did not answer as a model server does ({error})") from error

    @contextmanager
    def _client(self) -> Iterator[CancellableClient]:
        """Each request borrows its own, since a shared pool checks all its connections on every request."""
        try:
            client = self._idle_clients.pop()
        except IndexError:
            headers = {"Content-Type": "application/json", "User-Agent": "grepseek"}
            headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
            # A proxy that is set for the internet could not reach this machine's own servers.
            is_local = is_this_machine(self._url.host)
            try:
                way = httpx2.HTTPTransport(uds=self._socket, verify=False) if self._socket else None
                client = CancellableClient(
                    httpx2.Client(verify=self._tls, headers=headers, trust_env=not is_local, transport=way)
                )
            except ImportError as error:
                raise ModelError(f"cannot use the proxy that your environment names: {error}") from None
        try:
            yield client
        finally:
            self._idle_clients.append(client)


def _read(response: httpx2.Response, deadline: float) -> Any:
    data = bytearray()
    # A server may keep a connection alive with spaces for ever.
    for piece in response.iter_bytes():
        data += piece
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout("")
    text = data.decode(errors="replace")
    if response.is_redirect:
        text = f"it points to {response.headers.get('location')}, which you did not name"
    if not response.is_success:
        raise ErrorResponse(response.status_code, text or response.reason_phrase, response.headers)
    body = json.loads(text)
    if complaint := ErrorResponse.within(body):
        raise complaint
    return body


def _events(response: httpx2.Response, seconds: float, heard: Callable[[], None]) -> Iterator[str]:
    deadline, rest = time.monotonic() + seconds, b""
    # `iter_lines` also breaks at U+2028, which JSON may hold unescaped.
    for piece in response.iter_bytes():
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (data := line[5:].strip()):
                heard()
                deadline = time.monotonic() + seconds
                yield data.decode(errors="replace")
        if time.monotonic() > deadline:
            raise httpx2.ReadTimeout("")


def _may_pass(complaint: ErrorResponse, body: Mapping[str, Any]) -> bool:
    if complaint.cannot_parse_reply:
        # A native call was the model's slip. A call in text will always be in the wrong form.
        return "tools" in body
    return complaint.status in (408, 409) or (complaint.status >= 500 and not complaint.is_about_request)


def _backoff(tries: int) -> float:
    return random.uniform(0.5, 1) * min(0.25 * 2.0 ** min(tries, 10), _LONGEST_PAUSE)
