"""The release's routes, metrics and MCP tools."""

import base64
import json

import pytest

import grepseek
from tests.release import chat, surface
from tests.release.support import INVENTORY, losses, read_json

RELEASED = read_json(INVENTORY)


@pytest.fixture(scope="module")
def url():
    with surface.search_server() as url:
        yield url


def test_every_route_answers_with_its_fields(url):
    assert losses(RELEASED["routes"], surface.routes(url)) == []


def test_a_batch_gives_a_line_for_each_search(url):
    searches = [{"command": "rg -c Tey corpus.jsonl"}, {"command": "true"}]
    _, text = surface.request(url, "POST /v1/batch", {"searches": searches})
    counted, refused = map(json.loads, text.splitlines())
    assert (base64.b64decode(counted["stdout_base64"]), refused["exit_code"]) == (b"2\n", -2)
    # The release's client opens with an empty batch, and takes anything in the answer for a fault.
    assert surface.request(url, "POST /v1/batch", {"searches": []}) == (200, "")


def test_every_metric_is_there(url):
    assert set(RELEASED["metrics"]) - set(surface.metrics(url)) == set()


def test_a_client_finds_its_token_in_the_environment(url, monkeypatch):
    monkeypatch.setenv("GREPSEEK_TOKEN", surface.TOKEN)
    with grepseek.connect(url) as client:
        assert client.run("rg -c Tey corpus.jsonl").stdout == b"2\n"


def test_every_mcp_tool_takes_its_arguments(samples):
    (samples / "notes/bridge.md").write_text("Vantor Bridge was designed by Ilse Marrow.")
    calls = [
        ("shell", {"command": "rg -F Mondays corpus.jsonl"}),
        ("read", {"id": "prices.csv#1", "neighbours": 0}),
        ("ask", {"question": chat.QUESTION}),
    ]
    tools, (found, read, answered) = surface.mcp_session(samples / "notes", calls)
    assert losses(RELEASED["mcp"], tools) == []
    assert "Mira opens on Mondays." in found
    assert "Tea" in read and "Scone" not in read
    assert answered.startswith(chat.ANSWER) and "bridge.md" in answered
