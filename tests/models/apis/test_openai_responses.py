"""OpenAI's Responses API. Requests must fit its SDK's types, and replies are built from them."""

from contextlib import contextmanager

import pytest
from openai.types import responses
from openai.types.responses import response_create_params as params

from grepseek import Agent, open_model
from grepseek.base.errors import ModelError
from grepseek.models.model import ContextOverflow, Request
from tests.models.apis.exchanges import CALL, QUESTION, SCHEMA, after, asking, named_events, served
from tests.models.apis.sdk_types import faults
from tests.scripted import Response, ScriptedServer, failure

REASONING = responses.ResponseReasoningItem(
    type="reasoning", id="rs_1", summary=[{"type": "summary_text", "text": "Look."}], encrypted_content="e30"
)
SEARCH = responses.ResponseFunctionToolCall(
    type="function_call", id="fc_1", call_id="call_1", name="shell", arguments='{"command": "rg Utzon"}'
)
USAGE = responses.ResponseUsage(
    input_tokens=900,
    output_tokens=20,
    total_tokens=920,
    input_tokens_details={"cached_tokens": 800, "cache_write_tokens": 0},
    output_tokens_details={"reasoning_tokens": 10},
)


def said(text):
    part = responses.ResponseOutputText(type="output_text", text=text, annotations=[])
    return responses.ResponseOutputMessage(
        type="message", id="msg_1", role="assistant", status="completed", content=[part]
    )


def response(*output, **fields):
    fields |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "usage": USAGE}
    return responses.Response(id="1", object="response", created_at=0, model="m", output=output, **fields)


def whole(*output, **fields):
    return Response(200, response(*output, **fields).to_dict())


def delta(text):
    place = {"item_id": "msg_1", "output_index": 0, "content_index": 0, "sequence_number": 0}
    return responses.ResponseTextDeltaEvent(
        type="response.output_text.delta", delta=text, logprobs=[], **place
    )


def request_faults(body):
    kind = params.ResponseCreateParamsStreaming if body.get("stream") else params.ResponseCreateParamsBase
    return faults(body, kind)


@contextmanager
def openai(*replies, **options):
    with served("openai:m", "/v1/responses", replies, api_key="key", **options) as (model, sent, server):
        yield model, sent, server
    assert [fault for body in sent for fault in request_faults(body)] == []


def test_the_check_of_types_finds_what_the_api_would_refuse():
    result = {"type": "function_call_output", "tool_call_id": "1", "output": ""}
    for wrong in ({"max_tokens": 9}, {"input": [result]}, {"reasoning": {"effort": "off"}}, {"store": "no"}):
        assert request_faults({"model": "m", **wrong})


def test_a_call_goes_back_with_its_reasoning_and_nothing_is_stored():
    with openai(whole(REASONING, SEARCH), whole(said("Utzon"))) as (model, sent, server):
        first = model.respond(asking(action="call", max_tokens_per_turn=500))
        assert (first.prompt_tokens, first.context_used) == (900, 920)
        assert "Look." in first.content and first.content.endswith(CALL)
        assert model.respond(asking(after(first), action="answer")).content == "Utzon"
    result = {"type": "function_call_output", "call_id": "call_1", "output": "Utzon"}
    assert sent[1]["input"] == [*QUESTION, REASONING.to_dict(), SEARCH.to_dict(), result]
    assert [(body["store"], body["tool_choice"]) for body in sent] == [(False, "required"), (False, "none")]
    assert [tool["name"] for tool in sent[0]["tools"]] == ["find", "shell"]
    assert (sent[0]["max_output_tokens"], server.headers["Authorization"]) == (500, "Bearer key")


def test_an_agent_searches_and_answers(demo):
    with openai(whole(REASONING, SEARCH), whole(said("Utzon did [1]."))) as (model, sent, _):
        trajectory = Agent(demo, model, cite=True).ask("Who designed the opera house?")
    assert (trajectory.answer, len(sent)) == ("Utzon did [1].", 2)


def test_a_stream_is_passed_on_and_one_that_breaks_off_is_asked_for_again():
    end = responses.ResponseCompletedEvent(
        type="response.completed", response=response(said("Utzon")), sequence_number=2
    )
    pieces = []
    with openai(named_events([delta("Eif")]), named_events([delta("Utz"), delta("on"), end])) as (model, *_):
        reply = model.respond(asking(on_text=lambda text, is_reasoning: is_reasoning or pieces.append(text)))
    assert (reply.content, pieces) == ("Utzon", ["Eif", "Utz", "on"])


def test_an_error_in_a_stream_is_shown():
    error = responses.ResponseErrorEvent(
        type="error", code="invalid_prompt", message="No.", sequence_number=0
    )
    with openai(named_events([error])) as (model, sent, _), pytest.raises(ModelError, match="400: No"):
        model.respond(asking(on_text=print))
    assert len(sent) == 1


def test_a_schema_is_sent_and_a_cut_turn_is_known():
    cut = whole(said("{"), status="incomplete", incomplete_details={"reason": "max_output_tokens"})
    with openai(cut) as (model, sent, _):
        assert model.respond(Request(QUESTION, schema=SCHEMA)).finish_reason == "length"
    assert sent[0]["text"]["format"]["schema"] == SCHEMA


def test_thinking_is_turned_down_as_far_as_the_model_allows():
    error = {"message": "Unsupported value: 'none' is not supported.", "param": "reasoning.effort"}
    with openai(Response(400, {"error": error}), whole(said("Utzon"))) as (model, sent, _):
        for think in (False, False, True, None):
            model.respond(asking(think=think))
    efforts = [body.get("reasoning", {}).get("effort") for body in sent]
    assert efforts == ["none", "low", "low", "medium", None]


def test_a_request_above_the_accounts_limit_is_too_long_and_not_a_spent_quota():
    refusal = failure(429, "Request too large for m on tokens per min (TPM): Limit 30000, Requested 41000.")
    with openai(refusal) as (model, sent, _), pytest.raises(ContextOverflow):
        model.respond(asking())
    assert len(sent) == 1


def test_the_users_fields_and_headers_are_sent_and_none_from_the_sdks_variables(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    options = {"extra_body": {"reasoning": {"summary": "auto"}}, "headers": {"X-Team": "docs"}}
    with openai(whole(said("Utzon")), **options) as (model, sent, server):
        model.respond(asking(think=True))
    assert sent[0]["reasoning"] == {"effort": "medium", "summary": "auto"}
    assert server.headers["X-Team"] == "docs" and "org-private" not in str(server.headers)


@pytest.mark.parametrize("body", [b"<html>", {"choices": []}, []])
def test_a_reply_of_another_kind_is_an_error(body):
    with (
        openai(Response(200, body)) as (model, *_),
        pytest.raises(ModelError, match="did not answer as a model server"),
    ):
        model.respond(asking())


def test_a_query_in_the_address_stays_a_query():
    with ScriptedServer([], routes={"/v1/responses?api-version=1": lambda _: whole(said("Utzon"))}) as server:
        model = open_model("openai:m", f"{server.url}?api-version=1", api_key="key")
        assert model.respond(asking()).content == "Utzon"
