import json
from dataclasses import replace

import pytest

from grepseek import GrepSeekError, Result, Trajectory
from grepseek.agent.episode import Episode
from grepseek.agent.trajectory import StopReason
from grepseek.models.settings import Settings
from tests.scripted import answer, call


@pytest.fixture
def trajectory():
    episode = Episode("Who?", Settings(system_prompt="Prompt.", assist=True))
    episode.take_turn("?", 1.0)
    episode.take_turn(call("ls"), 1.0)
    episode.take_result(Result(b"\xff", route="programs"), 0.5)
    episode.take_turn(answer("Ada"), 1.0)
    return replace(episode.trajectory(4.0), id="q1", gold_answers=["Ada"])


def test_a_row_has_the_references_fields_and_the_mode(trajectory):
    row = trajectory.to_row()
    turns = row.pop("turns")
    assert len(row.pop("messages")) == 7
    assert row == {
        "id": "q1",
        "question": "Who?",
        "gold_answers": ["Ada"],
        "prediction": "Ada",
        "finish_reason": "answer",
        "n_assistant_turns": 3,
        "n_tool_calls": 1,
        "error": None,
        "llm_time_s": 3.0,
        "tool_time_s": 0.5,
        "total_time_s": 4.0,
        "stop_reason": "answer",
        "mode": "assisted",
        "tool_output_unit": "characters",
        "tool_format": "text",
        "passages": [],
        "citation_faults": [],
        "format_version": 1,
        "sources": [],
    }
    assert turns[2]["parse"] == {
        "tool_call_json": '{"name": "shell", "arguments": {"command": "ls"}}',
        "parsed_command": "ls",
        "answer": None,
        "error": None,
    }
    assert turns[3]["tool_result"]["command"] == "ls"


@pytest.mark.parametrize("reason", StopReason)
def test_a_row_reads_back_the_same(trajectory, reason):
    stopped = replace(trajectory, stop_reason=reason)
    assert stopped.finish_reason in ("answer", "max_turns", "parse_error", "api_error", "exception")
    assert Trajectory.from_row(json.loads(json.dumps(stopped.to_row()))) == stopped


def test_the_raw_output_stays_in_memory(trajectory):
    assert trajectory.tool_calls[0].result.stdout == b"\xff"


def test_a_row_of_the_references_is_read():
    read = Trajectory.from_row({"id": 3, "question": "Who?", "finish_reason": "api_error", "turns": None})
    assert (read.id, read.stop_reason, read.mode) == ("3", "model_error", "exact")


@pytest.mark.parametrize(
    ("row", "message"),
    [({"question": "Who?"}, "finish_reason"), ([], "not a row"), ({"format_version": 2}, "upgrade")],
)
def test_other_rows_are_refused(row, message):
    with pytest.raises(GrepSeekError, match=message):
        Trajectory.from_row(row)
