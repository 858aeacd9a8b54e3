"""Who may use a server."""

import hmac
import ipaddress
import re
from collections.abc import Mapping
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
    if not has_token and not is_loopback(host_in(headers)):
        reason = f"a server without {TOKEN_VARIABLE} answers only to localhost, 127.0.0.1 and [::1]"
        raise Rejected(HTTPStatus.FORBIDDEN, reason)


def check_token(headers: Mapping[str, str], token: str) -> None:
    if not bears(headers, token):
        reason = f"the token is missing or wrong; set {TOKEN_VARIABLE} to the server's"
        raise Rejected(HTTPStatus.UNAUTHORIZED, reason)


def bears(headers: Mapping[str, str], token: str) -> bool:
    scheme, _, given = headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(errors="replace"), token.encode())


def host_in(headers: Mapping[str, str]) -> str:
    return _PORT.sub("", headers.get("Host", "")).strip("[]")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() in ("127.0.0.1", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
