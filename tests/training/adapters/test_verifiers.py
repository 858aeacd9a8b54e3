"""verifiers plays whole episodes against a scripted model on loopback. `.ci/adapters` runs these."""

import asyncio
from importlib.util import find_spec

import pytest

if not find_spec("verifiers"):
    pytest.skip("verifiers needs an environment of its own: run .ci/adapters", allow_module_level=True)

from verifiers.v1.cli.resolve import narrow_config
from verifiers.v1.clients import ModelContext
from verifiers.v1.configs.cli.eval import EvalConfig
from verifiers.v1.configs.client import EvalClientConfig
from verifiers.v1.utils.loaders import load_environment, resolve_env_config

from grepseek import GrepSeekError
from grepseek.training.adapters import verifiers as adapter
from tests.scripted import Response, ScriptedServer, failure
from tests.training.adapters.games import RULES, observed, rolled_out, turns_of, write_questions


def policy(messages):
    """Its server takes the reasoning out of the text, as vLLM's parser does."""
    turn, cut_short = turns_of(messages[1]["content"].removeprefix("Query: "))[len(messages) // 2 - 1]
    reasoning, _, content = turn.removeprefix("<think>").partition("</think>")
    message = {"role": "assistant", "content": content, "reasoning_content": reasoning}
    choice = {"index": 0, "message": message, "finish_reason": "length" if cut_short else "stop"}
    return Response(
        200, {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}
    )


def play_all(corpus, folder, monkeypatch, before=lambda _: None, policy=policy):
    monkeypatch.setenv("SCRIPTED_KEY", "none")
    questions = str(write_questions(folder / "q.jsonl"))
    taskset = {"id": "grepseek-verifiers", "corpus": str(corpus.path), "questions": questions, "rules": RULES}
    environment = load_environment(resolve_env_config({"taskset": taskset}))
    assert environment.config.agent.runtime.type == "subprocess"
    tasks = list(environment.taskset)
    before(tasks)

    async def play(url):
        context = ModelContext("scripted", EvalClientConfig(base_url=url, api_key_var="SCRIPTED_KEY"))
        async with environment.serving():
            return await asyncio.gather(*(environment.run_episode(task, context) for task in tasks))

    with ScriptedServer(policy) as server:
        episodes = asyncio.run(play(server.url))
    return {task.data.question: episode.traces[0] for task, episode in zip(tasks, episodes, strict=True)}


def test_its_traces_have_what_our_rollout_does(tiny_corpus, tmp_path, monkeypatch):
    played = {}
    for question, trace in play_all(tiny_corpus, tmp_path, monkeypatch).items():
        assert trace.ok, trace.errors
        (branch,) = trace.branches
        shown = observed(message.model_dump() for message in branch.messages)
        played[question] = (shown, trace.reward, trace.info["stop_reason"])
    assert played == rolled_out(tiny_corpus)


def test_a_full_context_earns_nothing_and_is_no_error(tiny_corpus, tmp_path, monkeypatch):
    def small(messages):
        return (
            failure(400, "This model's maximum context length is 9 tokens")
            if messages[2:]
            else policy(messages)
        )

    trace = play_all(tiny_corpus, tmp_path, monkeypatch, policy=small)["right"]
    assert (trace.ok, trace.reward, trace.info["stop_reason"]) == (True, 0, "context_overflow")


def test_a_failed_search_is_an_error_and_not_a_reward(tiny_corpus, tmp_path, monkeypatch):
    def close(tasks):
        adapter._environment(tasks[0].data.config.model_dump_json()).corpus.close()

    traces = play_all(tiny_corpus, tmp_path, monkeypatch, close)
    assert (traces["right"].ok, traces["right"].rewards, traces["malformed"].ok) == (False, {}, True)


def test_its_command_line_can_start_from_the_id_alone():
    config = narrow_config(EvalConfig, ["--env.taskset.id", "grepseek-verifiers"])().env
    with pytest.raises(GrepSeekError, match=r"env\.taskset\.corpus"):
        list(load_environment(config).taskset)
