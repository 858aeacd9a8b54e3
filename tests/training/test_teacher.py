from typing import Literal

import pytest

from grepseek import GrepSeekError, open_model
from grepseek.models.default_model import DEFAULT_BASE
from grepseek.models.servers.server_model import ServerModel
from grepseek.runtime.chat.converted import converted_chat_model
from grepseek.training.data.coldstart.llm.replies import Reasoning
from grepseek.training.data.outcome import Dropped, DropReason
from grepseek.training.data.prompts import Shape
from grepseek.training.data.teacher import Teacher, open_teacher
from tests.scripted import ScriptedServer, completion, failure

GOOD = '{"reasoning": "Fine."}'


def ask_twice(habit, **fields):
    with ScriptedServer(lambda _: GOOD, habit=habit) as server:
        teacher = Teacher([ServerModel(server.url)], fields=fields)
        for _ in range(2):
            assert teacher.ask("plan", Reasoning, [], record="Question: Why?").reasoning == "Fine."
    return [request.get("max_tokens") for request in server.requests]


@pytest.mark.parametrize("cut", [{"content": "<think>Let me see"}, {"content": None}, {"content": '{"rea'}])
def test_a_teacher_that_thinks_is_not_cut_short_again(cut):
    def habit(request):
        return completion({"role": "assistant"} | cut, "length") if request["max_tokens"] == 160 else None

    assert ask_twice(habit) == [160, 8192, 8192]


def test_a_server_that_refuses_to_cut_thinking_short_is_given_room_to_think():
    refusal = failure(
        400, "Could not finish the message because max_tokens or model output limit was reached."
    )
    assert ask_twice(lambda request: refusal if request["max_tokens"] == 160 else None)[-2:] == [8192, 8192]


def test_a_teacher_is_asked_not_to_think_and_one_that_still_does_is_not_greedy():
    def habit(request):
        return request["max_tokens"] == 160 and completion({"content": "<think>Let me see"}, "length")

    with ScriptedServer(lambda _: GOOD, habit=habit, models=[{"id": "m", "max_model_len": 4096}]) as server:
        open_teacher(base_url=server.url).ask("answer", Reasoning, [], record="", question="Why?", problem="")
    assert [(each["max_tokens"], each["temperature"]) for each in server.requests] == [(160, 0), (2048, 0.6)]
    assert server.requests[0]["chat_template_kwargs"] == {"enable_thinking": False}


def test_a_teacher_that_repeats_itself_is_never_let_run_on():
    asked = []

    def habit(request):
        asked.append(request["max_tokens"])
        return completion({"role": "assistant", "content": '{"reasoning": "' + "so " * 150}, "length")

    with pytest.raises(Dropped, match="too long") as raised:
        ask_twice(habit)
    assert raised.value.reason == DropReason.INVALID_REPLY
    assert asked == [160] * 3


def test_the_users_own_cap_stands():
    assert ask_twice(None, max_tokens=999) == [999, 999]


def test_every_server_of_a_pool_gets_the_schema():
    with ScriptedServer(lambda _: failure(404, "Gone.")) as down, ScriptedServer(lambda _: GOOD) as up:
        teacher = open_teacher(open_model(base_url=[down.url, up.url]), extra_body={"top_k": 7})
        assert teacher.ask("plan", Reasoning, [], record="Question: Why?").reasoning == "Fine."
    schema = {"name": "Reasoning", "strict": True, "schema": Reasoning.model_json_schema()}
    for [request] in (down.requests, up.requests):
        assert request["response_format"] == {"type": "json_schema", "json_schema": schema}
        assert (request["temperature"], request["top_k"]) == (0.6, 7)


def test_a_gguf_file_is_held_to_the_schema():
    pytest.importorskip("xllamacpp")
    try:
        weights = converted_chat_model(DEFAULT_BASE).weights
    except GrepSeekError as error:
        pytest.skip(str(error))

    class Colour(Shape):
        # No prompt has this name or this value, so only the schema can have put them in the reply.
        shade_of_the_door: Literal["vermilion"]

    teacher, trace = open_teacher(str(weights)), []
    teacher.ask("plan", Colour, trace, record="Question: Why?")
    assert trace == [{"stage": "plan", "reply": {"shade_of_the_door": "vermilion"}}]
