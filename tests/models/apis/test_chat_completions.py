"""What is sent as chat completions to each kind of server."""

import subprocess
import sys

import pytest
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

from grepseek import open_model
from grepseek.base.errors import ModelError
from grepseek.models.model import Request
from grepseek.models.servers import connection
from grepseek.models.settings import Settings
from tests.models.apis.exchanges import QUESTION, SCHEMA, after, asking
from tests.models.apis.sdk_types import faults
from tests.scripted import Response, ScriptedServer, call, completion, failure, native

VLLM = [{"id": "m", "owned_by": "vllm"}]


def test_geminis_requests_fit_the_types_of_the_api_that_it_imitates():
    with ScriptedServer([native("rg Utzon"), "Utzon"]) as server:
        model = open_model("gemini:m", server.url)
        first = model.respond(asking(on_text=print, think=False, max_tokens_per_turn=99))
        model.respond(asking(after(first), on_text=print, think=True))
    assert [
        fault for body in server.requests for fault in faults(body, CompletionCreateParamsStreaming)
    ] == []
    assert [body["reasoning_effort"] for body in server.requests] == ["none", "medium"]


def test_gemini_under_load_is_waited_for():
    error = {"code": 503, "message": "This model is experiencing high demand.", "status": "UNAVAILABLE"}
    entries = iter([*[Response(503, [{"error": error}])] * 4, "Utzon"])
    with ScriptedServer(lambda _: next(entries)) as server:
        assert open_model("gemini:m", server.url).reply(QUESTION).content == "Utzon"


@pytest.mark.parametrize(("name", "control"), [("anthropic/m", {"type": "ephemeral"}), ("openai/m", None)])
def test_openrouter_is_asked_to_cache_only_for_claude(name, control):
    with ScriptedServer(["Utzon"]) as server:
        open_model(f"openrouter:{name}", server.url).respond(asking(think=False))
    [body] = server.requests
    assert (body.get("cache_control"), body["reasoning"]) == (control, {"enabled": False})


def test_a_switch_for_thinking_that_is_refused_is_not_sent_again():
    refusal = failure(400, "property 'chat_template_kwargs' is unsupported")
    with ScriptedServer(["Utzon"], habit=lambda body: "chat_template_kwargs" in body and refusal) as server:
        model = open_model(base_url=server.url)
        assert [model.respond(asking(think=False)).content for _ in range(2)] == ["Utzon"] * 2
    assert [body.get("chat_template_kwargs") for body in server.requests] == [
        {"enable_thinking": False},
        None,
        None,
    ]


def test_a_schema_keeps_its_order_and_comes_with_no_tools():
    request = Request(QUESTION, Settings(tool_format="json"), "call", print, schema={"anyOf": [SCHEMA]})
    with ScriptedServer(["{}"], models=VLLM) as server:
        open_model(base_url=server.url).respond(request)
    [body] = server.requests
    assert list(body["response_format"]["json_schema"]["schema"]["anyOf"][0]["properties"]) == [
        "zebra",
        "apple",
    ]
    assert not body.keys() & {"tools", "tool_choice", "grammar"}


def discarding(body):
    """vLLM's reply when its parser has taken a call out."""
    reply = completion({"content": None, "reasoning": "I will search."})
    if body.get("return_token_ids"):
        reply.body["choices"][0]["token_ids"] = [1, 2]
    return reply


def test_a_call_that_vllms_parser_discards_is_recovered_from_its_tokens():
    routes = {"/detokenize": lambda body: Response(200, {"prompt": f"{call('ls')}<|im_end|>"})}
    with ScriptedServer([], habit=discarding, models=VLLM, routes=routes) as server:
        model = open_model(base_url=server.url)
        assert [model.reply(QUESTION).content for _ in range(2)] == [call("ls")] * 2
    assert len(server.requests) == 3


def test_a_call_that_cannot_be_recovered_names_the_option_that_lost_it():
    with (
        ScriptedServer([], habit=discarding, models=VLLM) as server,
        pytest.raises(ModelError, match="without --tool-call-parser"),
    ):
        open_model(base_url=server.url).reply(QUESTION)


@pytest.mark.parametrize("proxy", ["socks://127.0.0.1:1", "http://127.0.0.1:port"])
def test_a_bad_proxy_is_blamed_and_not_the_server(proxy, monkeypatch):
    monkeypatch.setattr(connection, "is_this_machine", lambda host: False)
    monkeypatch.setenv("ALL_PROXY", proxy)
    monkeypatch.setenv("all_proxy", proxy)
    with ScriptedServer(["Utzon"]) as server, pytest.raises(ModelError, match="cannot use the proxy"):
        open_model("m", server.url).reply(QUESTION)


def test_no_sdk_is_loaded_for_a_server_of_ones_own():
    script = (
        "import sys, grepseek; grepseek.open_model(base_url=sys.argv[1]).reply([]); "
        "print({'openai', 'anthropic'} & set(sys.modules))"
    )
    with ScriptedServer(["Utzon"]) as server:
        assert subprocess.check_output([sys.executable, "-c", script, server.url], text=True) == "set()\n"
