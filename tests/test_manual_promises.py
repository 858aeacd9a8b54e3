"""What the manual of baac04b promises to a user's program, where no other test holds the code to it."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import grepseek
from grepseek.cli.main import main
from tests.scripted import ScriptedServer
from tests.serving.server import Server
from tests.stored import chat
from tests.stored.support import HERE

INPUTS = HERE / "inputs"
CORPUS = INPUTS / "corpus.jsonl"


class OwnModel:
    def reply(self, messages):
        return grepseek.Reply(chat.agent(messages))


class OwnSearcher:
    def __init__(self, corpus):
        self._corpus = corpus
        self._calls = []

    def run(self, command, *, timeout=60.0, max_bytes=1 << 20, assist=False):
        self._calls.append((command, timeout, assist))
        result = self._corpus.run(command, timeout=timeout, max_bytes=max_bytes, assist=assist)
        return grepseek.Result(result.stdout, result.stderr, result.exit_code)


@pytest.fixture
def corpus():
    with grepseek.open_corpus(CORPUS) as corpus:
        yield corpus


@pytest.fixture
def tokenizer():
    return Tokenizer.from_file(str(INPUTS / "base/tokenizer.json"))


@pytest.fixture(scope="module")
def search_server():
    with Server(CORPUS) as server:
        yield server


@pytest.mark.parametrize("assist", [False, True])
def test_a_model_needs_only_reply_and_a_searcher_only_run(corpus, assist):
    searcher, model, seen = OwnSearcher(corpus), OwnModel(), []
    agent = grepseek.Agent(searcher, model, assist=assist, tool_timeout=7)
    trajectory = agent.ask(chat.QUESTION, on_turn=seen.append)
    assert agent.model is model and agent.corpus is searcher
    assert (trajectory.error, trajectory.answer, trajectory.stop_reason) == (None, chat.ANSWER, "answer")
    assert (chat.search_for("Vantor Bridge"), 7, assist) in searcher._calls
    assert trajectory.messages[0] == {"role": "system", "content": agent.settings.system_prompt}
    # Such a model is given no schema of tools, so only the prompt can say how to call one.
    assert "<tool_call>" in agent.settings.system_prompt
    assert len(seen) == 3 and seen == trajectory.turns
    assert [source["title"] for source in trajectory.sources] == ["Vantor Bridge"]
    assert grepseek.reward(trajectory.messages, [chat.ANSWER]) == 1


def test_a_model_may_have_a_tokenizer_and_a_context(corpus, tokenizer):
    model = OwnModel()
    assert grepseek.Agent(corpus, model).ask(chat.QUESTION).tool_output_unit == "characters"
    model.tokenizer, model.context_tokens = tokenizer, 5000
    # The passage is within 60 tokens of four characters, and beyond 60 of this tokenizer's.
    agent = grepseek.Agent(corpus, model, tool_max_tokens=60)
    trajectory = agent.ask(chat.QUESTION)
    assert (trajectory.tool_output_unit, trajectory.tool_calls[0].truncated) == ("tokens", True)
    assert agent.settings.context_tokens == 5000


def test_an_agent_shows_and_follows_what_it_was_given(corpus, tokenizer):
    given = {"system_prompt": "Mine.", "assist": True, "brief": True, "max_turns": 1}
    given |= {"tool_max_tokens": 33, "tool_timeout": 4.5, "context_tokens": 999}
    agent = grepseek.Agent(corpus, OwnModel(), tokenizer=tokenizer, **given)
    assert {name: getattr(agent.settings, name) for name in given} == given
    trajectory = agent.ask(chat.QUESTION)
    assert trajectory.messages[0]["content"] == "Mine."
    assert (trajectory.stop_reason, trajectory.mode) == ("max_turns", "assisted")
    assert trajectory.tool_output_unit == "tokens"


def test_a_missing_corpus_raises_our_error(tmp_path):
    with pytest.raises(grepseek.GrepSeekError):
        grepseek.Corpus(tmp_path / "missing.jsonl")


def test_ask_sends_the_key_and_the_name_that_it_was_given():
    flags = ["--corpus", str(CORPUS), "--exact", "--model", "named", "--api-key", "key"]
    with ScriptedServer(chat.agent) as server:
        assert main(["ask", chat.QUESTION, "--base-url", server.url, *flags]) == 0
    assert [request["model"] for request in server.requests] == ["named"] * 2
    assert server.authorization == "Bearer key"


def test_the_environment_names_the_cache_that_a_corpus_is_built_in(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path))
    assert main(["corpus", "build", str(INPUTS / "notes")]) == 0
    built = Path(capsys.readouterr().out.strip())
    assert built.is_file() and built.is_relative_to(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_the_environment_sets_the_threads():
    script = (
        "import grepseek, os; corpus = grepseek.Corpus('corpus.jsonl'); corpus.run('rg Tey corpus.jsonl'); "
        "print(len(os.listdir('/proc/self/task')))"
    )

    def threads(number):
        environment = os.environ | {"GREPSEEK_THREADS": str(number)}
        return int(subprocess.check_output([sys.executable, "-c", script], cwd=INPUTS, env=environment))

    assert threads(7) - threads(2) == 5


def test_the_routes_answer_with_their_fields(search_server):
    search = {"command": "rg -F Vantor corpus.jsonl", "timeout": 30, "max_bytes": 1000, "assist": False}
    fields = dict.fromkeys(("stdout_base64", "stderr_base64", "notice", "route", "explanation"), str)
    fields |= {"exit_code": int, "timed_out": bool, "truncated": bool}
    for route, body, status, wanted in [
        ("/v1/search", search, 200, fields),
        ("/v1/batch", {"searches": [search]}, 200, fields),
        ("/v1/search", {}, 400, {"error": str}),
    ]:
        got, text = search_server.request("POST", route, body)
        assert (got, {key: type(json.loads(text)[key]) for key in wanted}) == (status, wanted)


def test_every_metric_is_there(search_server):
    # A series with labels is listed only once it has been counted.
    for body in ({"command": "rg Tey corpus.jsonl"}, {}):
        search_server.request("POST", "/v1/search", body)
    text = search_server.request("GET", "/metrics")[1].decode()
    series = ["searches_total{outcome=", "rejected_requests_total{status=", "search_seconds_bucket{le="]
    series += ["search_seconds_count ", "search_seconds_sum "]
    series += ["pending_searches ", "running_searches ", "cache_bytes "]
    assert [each for each in series if f"\ngrepseek_{each}" not in text] == []


def test_the_program_tells_its_version(capsys):
    with pytest.raises(SystemExit) as stopped:
        main(["--version"])
    assert (stopped.value.code, capsys.readouterr().out) == (0, f"grepseek {version('grepseek')}\n")
