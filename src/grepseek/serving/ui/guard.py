"""Who may use the page.

The secret travels in a header, and never in a cookie, which a browser would also send for another site's
request and to every other port of this machine.
"""

import ipaddress
import secrets
import socket
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus

from grepseek.serving.access import Rejected, bears, host_in, is_loopback


class Guard:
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
        if not self._is_own(host_in(headers)):
            names = "this machine's name and its addresses" if self._is_shared else "localhost and 127.0.0.1"
            raise Rejected(HTTPStatus.FORBIDDEN, f"this page answers only to {names}")
        if "Origin" in headers and headers["Origin"].partition("://")[2] != headers.get("Host"):
            raise Rejected(HTTPStatus.FORBIDDEN, "requests from other sites are not served")

    def check_secret(self, headers: Mapping[str, str], *, takes_ticket: bool) -> None:
        for ticket in self._tickets if takes_ticket else ():
            if bears(headers, ticket):
                self._tickets.remove(ticket)
                return
        if not any(bears(headers, key) for key in self._keys):
            raise Rejected(HTTPStatus.UNAUTHORIZED, "Open the whole address that grepseek ui printed.")

    def _is_own(self, host: str) -> bool:
        """Another site can point its own name at this machine, but cannot be known by a bare address."""
        with suppress(ValueError):
            return ipaddress.ip_address(host).is_loopback or self._is_shared
        return is_loopback(host) or (self._is_shared and host.lower() in self._names)
