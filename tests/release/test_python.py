"""The release's Python names, and a user's own model and searcher."""

import inspect
import pkgutil

import pytest
from tokenizers import Tokenizer

import grepseek
from grepseek.models.model import Reply
from tests.release import chat, surface
from tests.release.support import INPUTS, INVENTORY, SAMPLES, read_json

RELEASED = read_json(INVENTORY)


def split(parameters):
    """The parameters that may be given by position, and the others."""
    names = parameters.split(", ") if parameters else []
    end = next((index for index, name in enumerate(names) if name.startswith("*")), len(names))
    return names[:end], [name for name in names[end:] if name != "*"]


def check_parameters(released, function, label):
    """Every call that was valid still is, and binds as it did."""
    old_positional, old_named = split(released)
    positional, named = split(now := surface.parameters(function))
    change = f"{label}({released}) is now {label}({now})"
    in_order = [name.rstrip("=") for name in positional[: len(old_positional)]]
    assert in_order == [name.rstrip("=") for name in old_positional], change
    assert "/" not in positional, change
    # What was optional stays so, and whatever is required already was.
    old, new = {*old_positional, *old_named}, {*positional, *named}
    assert all(name in new or f"{name}=" in new for name in old), change
    assert all(name in old or name.endswith("=") or name.startswith("*") for name in new), change


def check_members(label, thing):
    released = RELEASED["objects"][label]
    assert [name for name in released if not hasattr(thing, name)] == []
    for name, parameters in released.items():
        if parameters is None:
            assert not inspect.isroutine(getattr(thing, name)), f"{label}.{name} is now a method"
        else:
            check_parameters(parameters, getattr(thing, name), f"{label}.{name}")


@pytest.fixture(scope="module")
def objects():
    with surface.search_server() as url, surface.objects(url) as objects:
        yield objects


@pytest.fixture
def corpus():
    with grepseek.Corpus(INPUTS / "corpus.jsonl") as corpus:
        yield corpus


def test_every_name_is_exported():
    assert [name for name in RELEASED["all"] if name not in grepseek.__all__] == []
    assert [name for name in RELEASED["all"] if not hasattr(grepseek, name)] == []


@pytest.mark.parametrize("name", RELEASED["callables"])
def test_a_class_or_function_takes_its_arguments(name):
    check_parameters(RELEASED["callables"][name], pkgutil.resolve_name(name), name)


@pytest.mark.parametrize("label", [label for label in RELEASED["objects"] if label != "local_model"])
def test_an_object_has_its_attributes_and_methods(objects, label):
    check_members(label, objects[label])


def test_a_local_model_has_its_attributes_and_methods():
    pytest.importorskip("torch")
    check_members("local_model", grepseek.LocalModel(str(SAMPLES / "base"), device="cpu"))


def test_a_client_searches(objects):
    command = chat.search_for("Harrow Light")
    assert objects["client"].run(command) == objects["corpus"].run(command)
    counts = objects["client"].run_many(["rg -c Tey corpus.jsonl", "rg -c reef corpus.jsonl"])
    assert [result.stdout for result in counts] == [b"2\n", b"1\n"]


def test_a_missing_corpus_raises_our_error(tmp_path):
    with pytest.raises(grepseek.GrepSeekError):
        grepseek.Corpus(tmp_path / "missing.jsonl")


class OwnModel:
    def reply(self, messages):
        return Reply(chat.agent(messages))


class OwnSearcher:
    def __init__(self, corpus):
        self._corpus = corpus
        self._calls = []

    def run(self, command, *, timeout=60.0, max_bytes=1 << 20, assist=False):
        self._calls.append((command, timeout, assist))
        result = self._corpus.run(command, timeout=timeout, max_bytes=max_bytes, assist=assist)
        return grepseek.Result(result.stdout, result.stderr, result.exit_code)


@pytest.mark.parametrize("assist", [False, True])
def test_a_model_needs_only_reply_and_a_searcher_only_run(corpus, assist):
    searcher, model, seen = OwnSearcher(corpus), OwnModel(), []
    agent = grepseek.Agent(searcher, model, assist=assist, tool_timeout=7)
    trajectory = agent.ask(chat.QUESTION, on_turn=seen.append)
    assert (trajectory.error, trajectory.answer, trajectory.stop_reason) == (None, chat.ANSWER, "answer")
    assert (chat.search_for("Vantor Bridge"), 7, assist) in searcher._calls
    assert agent.model is model and agent.corpus is searcher
    assert trajectory.messages[0] == {"role": "system", "content": agent.system_prompt}
    # Such a model is given no schema of tools, so only the prompt can say how to call one.
    assert "<tool_call>" in agent.system_prompt
    assert len(seen) == 3 and seen == trajectory.turns
    assert [source["title"] for source in trajectory.sources] == ["Vantor Bridge"]
    assert grepseek.reward(trajectory.messages, [chat.ANSWER]) == 1


def test_a_model_may_have_a_tokenizer_and_a_context(corpus):
    model = OwnModel()
    assert grepseek.Agent(corpus, model).ask(chat.QUESTION).tool_output_unit == "characters"
    model.tokenizer = Tokenizer.from_file(str(SAMPLES / "base/tokenizer.json"))
    model.context_tokens = 5000
    # The passage is within 60 tokens of four characters, and beyond 60 of this tokenizer's.
    agent = grepseek.Agent(corpus, model, tool_max_tokens=60)
    trajectory = agent.ask(chat.QUESTION)
    assert (trajectory.tool_output_unit, trajectory.tool_calls[0].truncated) == ("tokens", True)
    assert agent.rules.context_tokens == 5000


def test_an_agent_shows_and_follows_what_it_was_given(corpus):
    rules = {"assist": True, "brief": True, "max_turns": 1}
    rules |= {"tool_max_tokens": 33, "tool_timeout": 4.5, "context_tokens": 999}
    tokenizer = Tokenizer.from_file(str(SAMPLES / "base/tokenizer.json"))
    agent = grepseek.Agent(corpus, OwnModel(), system_prompt="Mine.", tokenizer=tokenizer, **rules)
    assert {name: getattr(agent.rules, name) for name in rules} == rules
    trajectory = agent.ask(chat.QUESTION)
    assert agent.system_prompt == trajectory.messages[0]["content"] == "Mine."
    assert (trajectory.stop_reason, trajectory.mode) == ("max_turns", "assisted")
    assert trajectory.tool_output_unit == "tokens"


def test_a_server_model_sends_what_it_was_given():
    sampling = {"temperature": 0.25, "top_p": 0.5, "max_tokens": 9}
    messages = [{"role": "user", "content": chat.QUESTION}]
    with chat.ChatServer() as server:
        model = grepseek.ServerModel(server.url, "named", api_key="key", extra_body={"top_k": 3}, **sampling)
        assert model.reply(messages, seed=4).content == chat.agent(messages)
    [request] = server.requests
    wanted = sampling | {"model": "named", "top_k": 3, "seed": 4, "messages": messages}
    assert {key: request.get(key) for key in wanted} == wanted
    assert server.authorizations == ["Bearer key"]
