import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from grepseek import GrepSeekError, ServerModel
from grepseek.base.errors import ModelError
from grepseek.models.formats.wire import parse_turn
from grepseek.models.model import ContextOverflow, Reply
from tests.scripted import Response, ScriptedServer, answer, call, completion, failure

QUESTION = [{"role": "system", "content": "Prompt."}, {"role": "user", "content": "Query: Who?"}]
TURN = call("ls", "why")
ACTION = TURN.partition("</think>\n")[2]
STRUCTURED = [{"id": "1", "type": "function", "function": {"name": "shell", "arguments": '{"command":"ls"}'}}]


def reply_to(entry):
    with ScriptedServer([entry]) as server:
        return ServerModel(server.url).reply(QUESTION)


def test_the_request_has_no_sampling_that_was_not_chosen_and_no_tools():
    with ScriptedServer([completion({"content": "a"}, "length", usage={"total_tokens": 9})]) as server:
        assert ServerModel(server.url, api_key="key").reply(QUESTION) == Reply("a", "length", 9)
    assert server.requests == [{"model": "scripted", "messages": QUESTION}]
    assert server.authorization == "Bearer key"


@pytest.mark.parametrize(
    "message",
    [
        {"content": TURN},
        {"content": f"\n\n{ACTION}", "reasoning_content": "why\n"},
        {"content": ACTION, "reasoning": "why"},
        {"content": None, "reasoning": "why", "tool_calls": STRUCTURED},
        {"content": "why", "tool_calls": STRUCTURED},
        {"content": "<think>\nwhy\n</think>\n", "tool_calls": STRUCTURED},
    ],
)
def test_every_shape_of_reply_becomes_the_same_turn(message):
    assert reply_to(message).content == TURN


def test_tags_in_a_reasoning_field_are_not_actions():
    assert parse_turn(reply_to({"content": None, "reasoning": answer("Eve")}).content).answer is None


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 16384 tokens. However, you requested 17000 tokens.",
        "the request exceeds the available context size, try increasing it",
        "The decoder prompt (length 17000) is longer than the maximum model length of 16384.",
    ],
)
def test_an_overflow_is_named(message):
    with pytest.raises(ContextOverflow):
        reply_to(failure(400, message))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (failure(400, "top_p is wrong"), "400: top_p is wrong"),
        (failure(401, "who are you"), "give one with `api_key`"),
        (failure(500, "it broke"), "500: it broke"),
        (Response(422, {"detail": "no such field"}), "422: no such field"),
        (Response(200, {"choices": []}), "no chat completion"),
        (Response(200, b"<html>"), "127.0.0.1"),
    ],
)
def test_other_failures_name_their_cause(entry, message):
    with pytest.raises(ModelError, match=message) as raised:
        reply_to(entry)
    assert not isinstance(raised.value, ContextOverflow)


def test_a_passing_failure_is_retried():
    entries = iter([failure(503, "busy"), TURN])
    with ScriptedServer(lambda _: next(entries)) as server:
        assert ServerModel(server.url).reply(QUESTION).content == TURN


def test_a_server_with_no_tool_role_gets_results_as_user_messages():
    def script(messages):
        refusal = failure(400, "messages with role 'tool' must be a response to 'tool_calls'")
        return refusal if messages[-1]["role"] == "tool" else messages[-1]["content"]

    messages = [*QUESTION, {"role": "assistant", "content": TURN}, {"role": "tool", "content": "{}"}]
    with ScriptedServer(script) as server:
        model = ServerModel(server.url)
        replies = [model.reply(messages).content for _ in range(2)]
    assert replies == ["<tool_response>\n{}\n</tool_response>"] * 2
    assert len(server.requests) == 3


def test_a_choice_of_models_is_left_to_the_user():
    with (
        ScriptedServer([], models=["a", "b"]) as server,
        pytest.raises(ModelError, match=r"name one of the models.*a, b"),
    ):
        ServerModel(server.url)


def test_a_wrong_base_url_is_explained():
    with pytest.raises(GrepSeekError, match="not a base URL"):
        ServerModel("127.0.0.1:8000")
    with ScriptedServer([]) as server, pytest.raises(ModelError, match="ends in /v1"):
        ServerModel(server.url.removesuffix("/v1"))


def test_requests_are_all_in_flight_at_once():
    together = threading.Barrier(120, timeout=600)

    def script(_):
        together.wait()
        return TURN

    with ScriptedServer(script) as server, ThreadPoolExecutor(120) as pool:
        replies = list(pool.map(ServerModel(server.url).reply, [QUESTION] * 120))
    assert {reply.content for reply in replies} == {TURN}


def test_a_subclass_cannot_override_reply_since_an_agent_would_pass_it_by():
    with pytest.raises(TypeError, match="override respond"):
        type("Logged", (ServerModel,), {"reply": lambda self, messages: Reply("")})


def test_a_reply_is_asked_for_with_what_the_model_was_given():
    sampling = {"temperature": 0.25, "top_p": 0.5, "max_tokens": 9}
    messages = [{"role": "user", "content": "Who?"}]
    with ScriptedServer([answer("Ada")]) as server:
        model = ServerModel(server.url, "named", api_key="key", extra_body={"top_k": 3}, **sampling)
        assert model.reply(messages).content == answer("Ada")
    [request] = server.requests
    wanted = sampling | {"model": "named", "top_k": 3, "messages": messages}
    assert {key: request.get(key) for key in wanted} == wanted
    assert server.authorization == "Bearer key"
