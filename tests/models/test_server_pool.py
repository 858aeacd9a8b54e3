import pytest

from grepseek import GrepSeekError
from grepseek.base.errors import ModelError
from grepseek.models.model import ContextOverflow
from grepseek.models.servers.pool import ServerPool
from grepseek.models.servers.server_model import ServerModel
from tests.scripted import ScriptedModel, ScriptedServer

FIRST_TURN = [{"role": "user", "content": "?"}]
SECOND_TURN = [*FIRST_TURN, {"role": "assistant", "content": "!"}]


def test_a_dead_server_costs_no_turn_and_is_passed_over():
    dead, alive = ScriptedModel([ModelError("down")]), ScriptedModel(["one", "two"])
    pool = ServerPool([dead, alive])
    assert [pool.reply(turn).content for turn in (FIRST_TURN, SECOND_TURN, FIRST_TURN)] == [
        "one",
        "two",
        "one",
    ]
    assert len(dead.conversations) == 1


def test_a_conversation_stays_on_its_server_though_another_is_free():
    def first(messages):
        # While this server is busy, a new conversation starts on the other.
        return pool.reply(FIRST_TURN).content if len(messages) == 1 else "first"

    pool = ServerPool([ScriptedModel(first), ScriptedModel(["second", "second"])])
    assert pool.reply(FIRST_TURN).content == "second"
    assert pool.reply(SECOND_TURN).content == "second"


def test_an_overflow_is_not_tried_elsewhere_and_the_last_failure_is_raised():
    spare = ScriptedModel([ModelError("also down")])
    with pytest.raises(ContextOverflow):
        ServerPool([ScriptedModel([ContextOverflow("full")]), spare]).reply(FIRST_TURN)
    assert spare.conversations == []
    with pytest.raises(ModelError, match="also down"):
        ServerPool([ScriptedModel([ModelError("down")]), spare]).reply(FIRST_TURN)


def test_servers_of_different_models_are_refused():
    with ScriptedServer([], models=["a"]) as a, ScriptedServer([], models=["b"]) as b:
        servers = [ServerModel(a.url), ServerModel(b.url)]
    with pytest.raises(GrepSeekError, match=r"different models \(a, b\)"):
        ServerPool(servers)
