"""Anthropic's Messages API. Requests must fit its SDK's types, and replies are built from them."""

import json
from contextlib import contextmanager

import pytest
from anthropic import Anthropic, types
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from pydantic import TypeAdapter

from grepseek import Agent
from grepseek.base.errors import ModelError
from grepseek.models.model import ContextOverflow, Request
from tests.models.apis.exchanges import ARGUMENTS, CALL, QUESTION, SCHEMA, after, asking, named_events, served
from tests.models.apis.sdk_types import faults
from tests.scripted import Response

EVENT = TypeAdapter(types.RawMessageStreamEvent)
CACHED = {"cache_control": {"type": "ephemeral"}}
THINKING = (
    types.ThinkingBlock(type="thinking", thinking="", signature=""),
    types.ThinkingDelta(type="thinking_delta", thinking="Look."),
    types.SignatureDelta(type="signature_delta", signature="c2ln"),
)


def said(*pieces):
    deltas = (types.TextDelta(type="text_delta", text=piece) for piece in pieces)
    return types.TextBlock(type="text", text=""), *deltas


def search(id):
    delta = types.InputJSONDelta(type="input_json_delta", partial_json=json.dumps(ARGUMENTS))
    return types.ToolUseBlock(type="tool_use", id=id, name="shell", input={}), delta


def streamed(*blocks, stop_reason="end_turn"):
    """Each block is given as its start and its deltas."""
    usage = types.Usage(
        input_tokens=5, output_tokens=1, cache_read_input_tokens=800, cache_creation_input_tokens=95
    )
    message = types.Message(id="1", type="message", role="assistant", model="m", content=[], usage=usage)
    events = [{"type": "message_start", "message": message}]
    for index, (start, *deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": each} for each in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 20}}
    return named_events(map(EVENT.validate_python, [*events, ending, {"type": "message_stop"}]))


def refusal(message):
    error = types.InvalidRequestError(type="invalid_request_error", message=message)
    return Response(400, types.ErrorResponse(type="error", error=error).to_dict())


@contextmanager
def anthropic(*replies, **options):
    with served("anthropic:m", "/v1/messages", replies, api_key="key", **options) as (model, sent, server):
        yield model, sent, server
    assert [fault for body in sent for fault in faults(body, MessageCreateParamsStreaming)] == []


def test_signed_thinking_goes_back_and_the_conversation_is_cached_up_to_its_end():
    replies = streamed(THINKING, search("a"), search("b")), streamed(said("Utz", "on"))
    pieces = []
    with anthropic(*replies, headers={"anthropic-workspace-id": "w"}) as (model, sent, server):
        first = model.respond(asking(on_text=lambda *piece: pieces.append(piece)))
        assert first.content.endswith(CALL) and (first.prompt_tokens, first.context_used) == (900, 920)
        last = model.respond(
            asking(after(first), action="answer", on_text=lambda *piece: pieces.append(piece))
        )
    assert (last.content, pieces) == ("Utzon", [("Look.", True), ("Utz", False), ("on", False)])
    question, turn, results = (each["content"] for each in sent[1]["messages"])
    assert turn[0] == {"type": "thinking", "thinking": "Look.", "signature": "c2ln"}
    assert [each["id"] for each in turn[1:]] == [each["tool_use_id"] for each in results] == ["a", "b"]
    assert sent[0]["system"] == sent[1]["system"] == [{"type": "text", "text": "Prompt.", **CACHED}]
    assert sent[0]["messages"][0]["content"] == [question[0] | CACHED]
    assert results[-1].items() > CACHED.items() and json.dumps(sent[1]).count("cache_control") == 2
    assert sent[1]["tool_choice"] == {"type": "none"} and sent[0]["tools"] == sent[1]["tools"]
    version = Anthropic(api_key="key").default_headers["anthropic-version"]
    names = ("x-api-key", "anthropic-version", "anthropic-workspace-id", "Authorization")
    assert [server.headers[name] for name in names] == ["key", version, "w", None]


def test_an_agent_searches_and_answers(demo):
    with anthropic(streamed(said("\n"), search("a")), streamed(said("Utzon did [1]."))) as (model, sent, _):
        trajectory = Agent(demo, model, cite=True).ask("Who designed the opera house?")
    assert (trajectory.answer, len(sent)) == ("Utzon did [1].", 2)
    # A block of nothing but spaces would be refused.
    assert [each["type"] for each in sent[1]["messages"][1]["content"]] == ["tool_use"]


def test_thinking_that_is_no_longer_valid_is_left_out_of_that_request_only():
    stale = refusal("messages.1.content.0: Invalid `signature` in `thinking` block")
    with anthropic(streamed(THINKING, search("a")), stale, streamed(said("Utzon"))) as (model, sent, _):
        conversation = after(model.respond(asking()))
        assert [model.respond(asking(conversation)).content for _ in range(2)] == ["Utzon"] * 2
    assert ["c2ln" in json.dumps(body) for body in sent[1:]] == [True, False, True]


def test_thinking_is_switched_in_the_way_that_the_model_takes():
    older = refusal("adaptive thinking is not supported on this model")
    with anthropic(older, streamed(said("Utzon"))) as (model, sent, _):
        for think in (True, False, None):
            model.respond(asking(think=think, max_tokens_per_turn=4096))
    switches = [{"type": "adaptive"}, {"type": "enabled", "budget_tokens": 2048}, {"type": "disabled"}, None]
    assert [body.get("thinking") for body in sent] == switches


def test_a_temperature_that_a_newer_model_refuses_is_left_out():
    replies = refusal("`temperature` is deprecated for this model."), streamed(said("Utzon"))
    with served("anthropic:m", "/v1/messages", replies) as (model, sent, _):
        assert model.respond(asking(temperature=0.6)).content == "Utzon"
    assert model.refused_settings() == ["temperature"]
    assert faults(sent[1], MessageCreateParamsStreaming) == []


def test_a_request_for_one_object_caches_only_what_others_share():
    with anthropic(streamed(said("{"), stop_reason="max_tokens")) as (model, sent, _):
        assert model.respond(Request(QUESTION, schema=SCHEMA)).finish_reason == "length"
    assert list(sent[0]["output_config"]["format"]["schema"]["properties"]) == ["zebra", "apple"]
    assert "cache_control" in sent[0]["system"][0] and "cache_control" not in json.dumps(sent[0]["messages"])


def test_being_overloaded_in_mid_stream_is_waited_out():
    error = types.OverloadedError(type="overloaded_error", message="Overloaded")
    overloaded = named_events([types.ErrorResponse(type="error", error=error)])
    with anthropic(overloaded, streamed(said("Utzon"))) as (model, *_):
        assert model.respond(asking()).content == "Utzon"


@pytest.mark.parametrize(
    ("reply", "kind", "shown"),
    [
        (refusal("prompt is too long: 210000 tokens > 200000 maximum"), ContextOverflow, "210000"),
        (refusal("Your credit balance is too low"), ModelError, "400: Your credit"),
        (streamed(stop_reason="refusal"), ModelError, "declined to answer"),
        (named_events([EVENT.validate_python({"type": "message_stop"})]), ModelError, "127.0.0.1"),
    ],
)
def test_a_failure_names_its_cause(reply, kind, shown):
    with anthropic(reply) as (model, *_), pytest.raises(kind, match=shown):
        model.respond(asking())
