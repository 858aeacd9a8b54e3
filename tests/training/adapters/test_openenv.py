"""OpenEnv's own client and server, on loopback. `.ci/adapters` makes their environment and runs these."""

import asyncio
import socket
import threading
from contextlib import contextmanager
from importlib.util import find_spec

import pytest

if not find_spec("openenv"):
    pytest.skip("OpenEnv needs an environment of its own: run .ci/adapters", allow_module_level=True)

import uvicorn
from openenv.core.generic_client import GenericEnvClient

import grepseek
from grepseek.cli.main import main
from grepseek.training.adapters.openenv import openenv_app
from tests.training import script, tiny
from tests.training.adapters.games import RULES, observed, rolled_out, turns_of, write_questions


@contextmanager
def serving(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def test_sessions_at_once_give_what_our_rollout_does(tiny_corpus, tmp_path):
    async def play(url, position, question):
        async with GenericEnvClient(base_url=url) as client:
            results = [await client.reset(seed=position)]
            for turn, cut_short in turns_of(question):
                results.append(await client.step({"turn": turn, "cut_short": cut_short}))
            assert (await client.state())["step_count"] == len(results) - 1
        assert [result.done for result in results] == [False] * (len(results) - 1) + [True]
        shown = observed(message for result in results for message in result.observation["messages"])
        return question, (shown, results[-1].reward, results[-1].observation["stop_reason"])

    async def play_all(url):
        return dict(await asyncio.gather(*(play(url, *each) for each in enumerate(script.SCRIPT))))

    app = openenv_app(grepseek.Environment(tiny_corpus, **RULES), write_questions(tmp_path / "q.jsonl"))
    with serving(app) as url:
        assert asyncio.run(play_all(url)) == rolled_out(tiny_corpus)


def test_a_trainer_may_bring_its_question_and_an_outage_has_no_reward(tiny_corpus):
    with grepseek.Corpus(tiny_corpus.path) as corpus:
        app = openenv_app(grepseek.Environment(corpus))
    with serving(app) as url, GenericEnvClient(base_url=url).sync() as client:
        with pytest.raises(RuntimeError, match="no questions"):
            client.reset()
        first = client.reset(question="Capital of Peru?", golden_answers=["Lima"])
        assert first.observation["messages"][1]["content"] == "Query: Capital of Peru?"
        result = client.step({"turn": tiny.search_for("Peru")})
    assert (result.done, result.reward) == (True, None)


def test_the_mcp_command_says_that_it_cannot_run_beside_openenv(tiny_corpus, capsys):
    assert main(["mcp", "--corpus", str(tiny_corpus.path)]) == 2
    assert "version 2" in capsys.readouterr().err
