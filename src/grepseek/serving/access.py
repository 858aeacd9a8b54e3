"""Who may use the search server."""

import hmac
import ipaddress
import re
from collections.abc import Mapping
from http import HTTPStatus

from grepseek.serving.messages import TOKEN_VARIABLE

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
    if not has_token and not is_loopback(_PORT.sub("", headers.get("Host", "")).strip("[]")):
        reason = f"a server without {TOKEN_VARIABLE} answers only to localhost, 127.0.0.1 and [::1]"
        raise Rejected(HTTPStatus.FORBIDDEN, reason)


def check_token(headers: Mapping[str, str], token: str) -> None:
    scheme, _, given = headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(errors="replace"), token.encode()):
        reason = f"the token is missing or wrong; set {TOKEN_VARIABLE} to the server's"
        raise Rejected(HTTPStatus.UNAUTHORIZED, reason)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() in ("127.0.0.1", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
