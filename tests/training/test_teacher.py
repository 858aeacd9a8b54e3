import pytest

from grepseek.models.servers.openai_compatible import ServerModel
from grepseek.training.data.coldstart.llm.replies import Reasoning
from grepseek.training.data.teacher import InvalidReply, Teacher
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
        return completion({"role": "assistant"} | cut, "length") if "max_tokens" in request else None

    assert ask_twice(habit) == [160, None, None]


def test_a_server_that_refuses_to_cut_thinking_short_is_asked_with_no_cap():
    refusal = failure(
        400, "Could not finish the message because max_tokens or model output limit was reached."
    )
    assert ask_twice(lambda request: refusal if "max_tokens" in request else None)[-2:] == [None, None]


def test_a_teacher_that_repeats_itself_is_never_let_run_on():
    asked = []

    def habit(request):
        asked.append(request["max_tokens"])
        return completion({"role": "assistant", "content": '{"reasoning": "' + "so " * 150}, "length")

    with pytest.raises(InvalidReply, match="too long"):
        ask_twice(habit)
    assert asked == [160] * 3


def test_the_users_own_cap_stands():
    assert ask_twice(None, max_tokens=999) == [999, 999]
