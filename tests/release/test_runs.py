"""Evaluations, trajectories and cold starts that the release wrote."""

import hashlib
import json
from pathlib import Path

import pyarrow.parquet
import pytest

import grepseek
from tests.release import chat
from tests.release.support import (
    INVENTORY,
    RUNS,
    SAMPLES,
    command_of,
    losses,
    read_json,
    read_rows,
    run,
    settings_of,
    steady,
)

EVALS = [name for name in RUNS if name.startswith("eval")]
COLD_STARTS = [name for name in RUNS if name.startswith("coldstart")]
ROWS = "questions/predictions.jsonl"

# A brief message has "unseen" once the model has used find.
_NOT_IN_EVERY_MESSAGE = {"notice", "unseen"}


def by_id(path):
    rows = read_rows(path)
    assert len({row["id"] for row in rows}) == len(rows)
    return {row["id"]: row for row in rows}


@pytest.mark.parametrize("name", EVALS)
def test_a_stopped_eval_is_finished_as_it_began(samples, name):
    # One question failed, one was answered, and the kill came before the third.
    before, stored = by_id(f"{name}/{ROWS}"), settings_of(name)
    with chat.ChatServer() as server:
        assert run(*command_of(name, server.url), "--resume") == 0

    finished = by_id(f"{name}-finished/{ROWS}")
    conversations = [finished[key]["messages"][:length] for key in ("bridge", "abbey") for length in (2, 4)]
    assert [request["messages"] for request in server.requests] == conversations
    sampling = {"temperature": stored["temperature"], "top_p": stored["top_p"]}
    sampling |= {"model": stored["model"], "max_tokens": stored["max_tokens_per_turn"]}
    for request in server.requests:
        assert {key: request.get(key) for key in sampling} == sampling
        assert "tools" not in request
        prompt = request["messages"][0]["content"]
        assert hashlib.sha256(prompt.encode()).hexdigest() == stored["system_prompt_sha256"]

    after = by_id(f"{name}/{ROWS}")
    assert after["light"] == before["light"]
    assert losses(steady(finished), steady(after)) == []
    for file in ("overall.json", "questions/summary.json"):
        assert losses(steady(read_json(f"{name}-finished/{file}")), steady(read_json(f"{name}/{file}"))) == []


@pytest.mark.parametrize(
    "change", ["--assist", "--temperature 0.9", "--system-prompt prompt.txt", "--limit 2"]
)
def test_a_stopped_eval_refuses_other_settings(samples, change):
    with chat.ChatServer() as server:
        assert run(*command_of("eval-exact", server.url), "--resume", *change.split()) == 2
    assert server.requests == []
    assert read_rows(f"eval-exact/{ROWS}") == read_rows(SAMPLES / "eval-exact" / ROWS)


@pytest.mark.parametrize(
    "folders",
    [
        *EVALS,
        *(f"{name}-finished" for name in EVALS + COLD_STARTS),
        "eval-exact-finished eval-assisted-finished",
    ],
)
def test_report_opens_a_run(samples, folders):
    assert run("report", *folders.split()) == 0
    page = Path(folders.split()[0], "report.html").read_text(encoding="utf-8")
    assert "Who built Harrow Light?" in page and "Tomas Ferrick" in page


def test_a_row_is_read_and_written_again():
    asked = read_json(SAMPLES / "trajectory.json")
    trajectory = grepseek.Trajectory.from_row(asked)
    assert (trajectory.question, trajectory.answer, trajectory.mode) == (
        chat.QUESTION,
        chat.ANSWER,
        "assisted",
    )
    assert [turn.command for turn in trajectory.tool_calls] == [chat.search_for("Vantor Bridge")]
    for row in [asked, *read_rows(SAMPLES / "eval-exact" / ROWS)]:
        # The scores are eval's, and a later format has another number.
        fields = {key: row[key] for key in row if key not in ("em", "f1", "format_version")}
        written = json.loads(json.dumps(grepseek.Trajectory.from_row(row).to_row()))
        assert losses(fields, written) == [] and written["format_version"] >= row["format_version"]


def test_every_stop_reason_is_read():
    row, reasons = read_json(SAMPLES / "trajectory.json"), read_json(INVENTORY)["stop_reasons"]
    assert [
        grepseek.Trajectory.from_row(row | {"stop_reason": each}).stop_reason for each in reasons
    ] == reasons


def tool_fields(messages):
    return {
        key for message in messages if message["role"] == "tool" for key in json.loads(message["content"])
    }


@pytest.mark.parametrize("name", COLD_STARTS)
def test_a_stopped_cold_start_is_finished_as_it_began(samples, name):
    before, stored = read_rows(f"{name}/traces.jsonl"), settings_of(name)
    with chat.ChatServer(chat.teacher) as server:
        assert run(*command_of(name, server.url), "--resume") == 0

    assert bool(server.requests) == (stored["tutor"] == "llm")
    for request in server.requests:
        assert chat.subject_of(request["messages"][-1:]) == "Quillon Abbey"
        assert request["temperature"] == stored["extra_body"]["temperature"] and "tools" not in request

    *kept, added = read_rows(f"{name}/traces.jsonl")
    assert kept == before and added["kept"]
    *released, last = read_rows(f"{name}-finished/sft.jsonl")
    *earlier, new = rows = read_rows(f"{name}/sft.jsonl")
    assert losses(steady(released), steady(earlier)) == []
    # The new trajectory may be worded otherwise, but it must be fit to train on beside the earlier ones.
    assert losses(steady({key: last[key] for key in last if key != "messages"}), steady(new)) == []
    assert new["messages"][0] == {"role": "system", "content": stored["system_prompt"]}
    assert tool_fields(new["messages"]) - _NOT_IN_EVERY_MESSAGE == tool_fields(last["messages"]) - {"notice"}
    assert grepseek.reward(new["messages"], [new["gold_answer"]]) == 1

    table = pyarrow.parquet.read_table(f"{name}/train.parquet").to_pylist()
    assert losses([{"id": row["id"], "messages": row["messages"]} for row in rows], table) == []
    summaries = [steady(read_json(f"{folder}/summary.json")) for folder in (f"{name}-finished", name)]
    assert losses(*summaries) == []
