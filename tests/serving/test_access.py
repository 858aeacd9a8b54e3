"""Who and what the server turns away."""

import json

import pytest

from grepseek import GrepSeekError
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.serving.listener import bind_port
from tests.serving.server import JSON, Server

SEARCH = {"command": "head -n 1 corpus.jsonl"}


@pytest.fixture(scope="module")
def server():
    with Server(DEMO_CORPUS) as server:
        yield server


def test_any_address_but_loopback_needs_a_token():
    # The refusal comes before any socket is made.
    for host in ("0.0.0.0", "::", "search.example"):
        with pytest.raises(GrepSeekError, match="needs a token"), bind_port(host, 0, has_token=False):
            pass


def test_a_token_guards_all_but_health(monkeypatch):
    with Server(DEMO_CORPUS, token="s3cret\n") as server:
        for token in (None, "s3cre", "s3cret2"):
            with pytest.raises(GrepSeekError, match="token is missing or wrong"):
                server.connect(token=token)
        with pytest.raises(GrepSeekError, match="printable ASCII"):
            server.connect(token="s3\ncret")
        assert server.request("POST", "/v1/search", SEARCH, JSON | {"Authorization": "Bearer é"})[0] == 401
        assert server.request("GET", "/metrics")[0] == server.request("POST", "/v1/describe")[0] == 401
        assert server.connect(token="s3cret").describe().size == DEMO_CORPUS.stat().st_size
        assert server.request("GET", "/health", headers={"Host": "node-7:8700"})[0] == 200
        monkeypatch.setenv("GREPSEEK_TOKEN", "s3cret")
        assert b"Eiffel" in server.connect().run(SEARCH["command"]).stdout


@pytest.mark.parametrize(
    ("method", "route", "headers", "status"),
    [
        ("POST", "/v1/search", JSON | {"Origin": "https://page.example"}, 403),
        ("POST", "/v1/batch", JSON | {"Origin": "null"}, 403),
        ("OPTIONS", "/v1/search", {"Origin": "http://localhost:3000"}, 403),
        ("POST", "/v1/search", {"Content-Type": "text/plain"}, 415),
        ("POST", "/v1/search", JSON | {"Host": "rebound.example:8700"}, 403),
        ("GET", "/metrics", {"Host": "127.0.0.1.rebound.example"}, 403),
        ("GET", "/v1/search", {}, 405),
        ("POST", "/v1/search", JSON | {"Host": "[::1]:8700"}, 200),
        ("POST", "/v1/search", JSON | {"Host": "LOCALHOST"}, 200),
    ],
)
def test_a_web_page_cannot_drive_it(server, method, route, headers, status):
    assert server.request(method, route, SEARCH, headers)[0] == status


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("search", b"", "not JSON"),
        ("search", b"\xff{", "not JSON"),
        ("search", b"[" * 100_000, "not JSON"),
        ("search", b"[]", '"command"'),
        ("search", {"command": 3}, '"command"'),
        ("search", SEARCH | {"max_byte": 3}, "only the fields"),
        ("search", SEARCH | {"timeout": float("nan")}, "timeout"),
        ("search", SEARCH | {"timeout": "5"}, "timeout"),
        ("search", SEARCH | {"timeout": 1e6}, "at most 3600"),
        ("search", SEARCH | {"max_bytes": 1 << 40}, "max_bytes"),
        ("search", SEARCH | {"assist": "no"}, "assist"),
        ("search", SEARCH | {"assist": 1}, "assist"),
        ("search", SEARCH | {"timeout": True}, "timeout"),
        ("search", SEARCH | {"timeout": 10**400}, "timeout"),
        ("search", SEARCH | {"max_bytes": 3.0}, "max_bytes"),
        ("search", SEARCH | {"max_bytes": None}, "max_bytes"),
        ("batch", {"searches": [SEARCH, SEARCH | {"timeout": 0}]}, "timeout"),
        ("batch", SEARCH, '"searches"'),
        ("batch", {"searches": [SEARCH] * 1001}, "at most 1000"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_request_is_told_why(server, route, body, cause):
    status, answer = server.request("POST", f"/v1/{route}", body)
    assert status == 400 and cause in json.loads(answer)["error"]


def test_an_oversized_request_is_refused_before_its_body_is_sent(server):
    status, answer = server.request("POST", "/v1/search", None, JSON | {"Content-Length": str(1 << 40)})
    assert status == 413 and b"at most 4 MiB" in answer
    assert server.request("POST", "/v1/search", iter([b" " * (1 << 20)] * 5))[0] == 413


def test_the_longest_commands_fit_in_a_batch(server):
    results = server.connect().run_many(["\N{ROCKET}" * 5000] * 130)
    assert [result.exit_code for result in results] == [-2] * 130
