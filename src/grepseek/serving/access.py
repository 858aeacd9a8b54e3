"""Who may use the search server, and who may use the page."""

import hmac
import ipaddress
import re
import secrets
import socket
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus

from grepseek.corpus import TOKEN_VARIABLE

_PORT = re.compile(r":[0-9]*$")


class Rejected(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def check_not_a_web_page(headers: Mapping[str, str], *, has_token: bool) -> None:
    # A browser adds Origin to every POST. A page that points its own name at 127.0.0.1 can GET
    # without one, but must send that name as the Host.
    if "Origin" in headers:
        raise Rejected(HTTPStatus.FORBIDDEN, "requests from web pages are not served")
    if not has_token and not is_loopback(_host_in(headers)):
        reason = f"a server without {TOKEN_VARIABLE} answers only to localhost, 127.0.0.1 and [::1]"
        raise Rejected(HTTPStatus.FORBIDDEN, reason)


def check_token(headers: Mapping[str, str], token: str) -> None:
    if not _bears(headers, token):
        reason = f"the token is missing or wrong; set {TOKEN_VARIABLE} to the server's"
        raise Rejected(HTTPStatus.UNAUTHORIZED, reason)


def _bears(headers: Mapping[str, str], token: str) -> bool:
    scheme, _, given = headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(errors="replace"), token.encode())


def _host_in(headers: Mapping[str, str]) -> str:
    return _PORT.sub("", headers.get("Host", "")).strip("[]")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() in ("127.0.0.1", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class PageGuard:
    """Its secret travels in a header, and never in a cookie, which a browser would also send for another
    site's request and to every other port of this machine.
    """

    def __init__(self, host: str, token: str | None) -> None:
        self.secret = secrets.token_urlsafe(24)
        self._keys = [self.secret, *filter(None, [token])]
        self._tickets: list[str] = []
        self._is_shared = not is_loopback(host)
        self._names = {host.lower(), name := socket.gethostname().lower(), f"{name.partition('.')[0]}.local"}

    def new_ticket(self) -> str:
        """It can be exchanged for the secret once. Other users can read the command that starts a browser."""
        self._tickets.append(secrets.token_urlsafe(24))
        return self._tickets[-1]

    def check_site(self, headers: Mapping[str, str]) -> None:
        if not self._is_own(_host_in(headers)):
            names = "this machine's name and its addresses" if self._is_shared else "localhost and 127.0.0.1"
            raise Rejected(HTTPStatus.FORBIDDEN, f"this page answers only to {names}")
        if "Origin" in headers and headers["Origin"].partition("://")[2] != headers.get("Host"):
            raise Rejected(HTTPStatus.FORBIDDEN, "requests from other sites are not served")

    def check_secret(self, headers: Mapping[str, str], *, takes_ticket: bool) -> None:
        for ticket in self._tickets if takes_ticket else ():
            if _bears(headers, ticket):
                self._tickets.remove(ticket)
                return
        if not any(_bears(headers, key) for key in self._keys):
            raise Rejected(HTTPStatus.UNAUTHORIZED, "Open the whole address that grepseek ui printed.")

    def _is_own(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot be known by a bare address."""
        with suppress(ValueError):
            return ipaddress.ip_address(host).is_loopback or self._is_shared
        return is_loopback(host) or (self._is_shared and host.lower() in self._names)
