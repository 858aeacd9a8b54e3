"""Ollama's own API, imitated for the models and faults that the real one's test cannot have."""

import pytest

from grepseek.base.errors import ModelError
from grepseek.models.model import FormatRefused
from tests.models.apis.exchanges import ARGUMENTS, CALL, after, asking, json_lines, served
from tests.scripted import Response

DONE = {"done": True, "done_reason": "stop", "prompt_eval_count": 900, "eval_count": 20}
ANSWER = json_lines({"message": {"content": "Utzon"}}, DONE)


def ollama(*replies, family="qwen3", name="ollama:m", shown=None, **options):
    facts = {"general.architecture": family, f"{family}.context_length": 262144}
    shown = {"model_info": facts, "capabilities": ["completion", "tools"], **(shown or {})}
    routes = {"/api/show": lambda _: Response(200, shown)}
    pages = {"/api/version": {"version": "0.24.0"}}
    return served(name, "/api/chat", replies, routes=routes, pages=pages, **options)


@pytest.mark.parametrize("name", ["ollama:m", None])
def test_a_call_goes_back_with_its_thinking_and_its_result_names_its_function(name):
    call = {"tool_calls": [{"id": "a", "function": {"name": "shell", "arguments": ARGUMENTS}}]}
    first = json_lines({"message": {"thinking": "Look."}}, {"message": call}, DONE)
    with ollama(first, ANSWER, name=name) as (model, sent, _):
        reply = model.respond(asking())
        assert reply.content.endswith(CALL) and (reply.prompt_tokens, reply.context_used) == (900, 920)
        assert model.respond(asking(after(reply))).content == "Utzon"
    *_, turn, result = sent[1]["messages"]
    assert (turn["thinking"], turn["tool_calls"][0]["function"]["arguments"]) == ("Look.", ARGUMENTS)
    assert (result["tool_name"], result["tool_call_id"]) == ("shell", "a")
    # Sampling is left to the model's own file.
    assert (sent[0]["options"], sent[0]["truncate"]) == ({"num_ctx": 16384}, False)


@pytest.mark.parametrize(
    ("shown", "variable", "context"),
    [
        ({}, "32768", 32768),
        ({}, "lots", 16384),
        ({"parameters": "top_k  20\nnum_ctx  8192"}, "32768", 8192),
        ({"remote_host": "https://example.com"}, "", 262144),
    ],
)
def test_the_context_is_the_one_that_the_user_gave_ollama(shown, variable, context, monkeypatch):
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", variable)
    with ollama(ANSWER, shown=shown, extra_body={"options": {"top_k": 5}}) as (model, sent, _):
        model.respond(asking())
        description = model.describe()
    assert (description.context_tokens, sent[0]["options"]) == (context, {"num_ctx": context, "top_k": 5})
    assert description.is_hosted == ("remote_host" in shown) != description.enforces_schemas


@pytest.mark.parametrize(("family", "switch"), [("qwen3", False), ("gptoss", "low")])
def test_thinking_is_turned_off(family, switch):
    with ollama(ANSWER, family=family) as (model, sent, _):
        model.respond(asking(think=False))
    assert sent[0]["think"] == switch


def test_a_parsers_error_in_the_stream_asks_for_another_format():
    broken = json_lines({"message": {"thinking": "Look."}}, {"error": "unexpected EOF"})
    with ollama(broken) as (model, *_), pytest.raises(FormatRefused):
        model.reply(asking().messages)


def test_a_stream_that_never_ends_is_no_turn():
    with ollama(json_lines({"message": {"content": "Utz"}})) as (model, *_), pytest.raises(ModelError):
        model.respond(asking())


def test_a_field_of_sampling_goes_among_the_options():
    with ollama(ANSWER, extra_body={"seed": 7, "keep_alive": 0}) as (model, sent, _):
        model.respond(asking())
    assert (sent[0]["options"], sent[0]["keep_alive"]) == ({"num_ctx": 16384, "seed": 7}, 0)
