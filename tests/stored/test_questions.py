"""Questions that `corpus questions` made, and cold starts."""

import json
from pathlib import Path

import pyarrow.parquet
import pytest

import grepseek
from tests import scripted
from tests.stored import chat
from tests.stored.support import command_of, losses, read_json, read_rows, run, settings_of, steady
from tests.training.questions.town import honest

# A brief message has "unseen" once the model has used find.
_NOT_IN_EVERY_MESSAGE = {"notice", "unseen"}


def questions_in(folder):
    return {split: read_rows(f"{folder}/{split}.jsonl") for split in ("train", "test")}


@pytest.mark.parametrize(
    ("folder", "more", "earlier", "count"),
    [("questions", [], 5, 12), ("questions-finished", ["--count", 15], 12, 15)],
)
def test_questions_are_added_to_those_that_were_made(samples, folder, more, earlier, count):
    attempts = Path(folder, "attempts.jsonl")
    before, kept = attempts.read_bytes(), [row for row in read_rows(attempts) if row["kept"]]
    with scripted.ScriptedServer(honest) as server:
        assert run(*command_of("questions", server.url), "--out-dir", folder, *more, "--resume") == 0

    assert attempts.read_bytes().startswith(before)
    made = questions_in(folder)
    rows = made["train"] + made["test"]
    assert len({row["id"] for row in rows}) == len({row["question"] for row in rows}) == len(rows) == count
    assert read_json(f"{folder}/summary.json")["kept"] == count and len(kept) == earlier
    for attempt in kept:
        [row] = [row for row in made[attempt["split"]] if row["id"] == attempt["id"]]
        assert (row["question"], row["golden_answers"]) == (attempt["question"], attempt["golden_answers"])
        assert row["metadata"]["evidence"] == attempt["evidence"]
    # A document that was held out before the resume must stay held out after it.
    train, test = (
        {each["file"] for row in side for each in row["metadata"]["evidence"]} for side in made.values()
    )
    assert train and test and not train & test


def test_made_questions_are_scored(samples):
    with scripted.ScriptedServer([scripted.answer("1710")]) as server:
        arguments = ["--input", "questions-finished/test.jsonl", "--corpus", "town", "--base-url", server.url]
        assert run("eval", *arguments, "--out-dir", "scored") == 0
    scores = {row["question"]: row["f1"] for row in read_rows("scored/test/predictions.jsonl")}
    assert scores.pop("When did Coldwick Mill start work?") == 1
    assert list(scores.values()) == [0, 0, 0]


def test_made_questions_give_a_cold_start(samples):
    grepseek.cold_start("town", "questions-finished/train.jsonl", "taught")
    rows = {row["question"]: row for row in read_rows("taught/sft.jsonl")}
    assert rows.keys() == {row["question"] for row in questions_in("questions-finished")["train"]}
    # Only its stored evidence tells the tutor that this question needs two passages.
    bridge = rows["When did the builder of Coldford Mill pass away?"]
    assert [message["role"] for message in bridge["messages"]].count("tool") == 2


def test_a_stopped_cold_start_is_finished_as_it_began(samples, capsys):
    traces = Path("coldstart/traces.jsonl")
    before, prompt = traces.read_bytes(), read_json("coldstart/run.json")["settings"]["system_prompt"]
    earlier = [row["messages"] for row in read_rows(traces)]
    assert run(*command_of("coldstart"), "--resume") == 0

    assert traces.read_bytes().startswith(before)
    rows = read_rows("coldstart/sft.jsonl")
    assert [row["id"] for row in rows] == ["bridge", "light", "abbey"]
    assert [row["messages"] for row in rows[:2]] == earlier
    assert rows[2]["messages"][0] == {"role": "system", "content": prompt}
    assert grepseek.reward(rows[2]["messages"], ["Renée Dask"]) == 1
    table = pyarrow.parquet.read_table("coldstart/train.parquet")
    assert table["messages"].to_pylist() == [row["messages"] for row in rows]

    capsys.readouterr()
    assert run(*"train sft --recipe sft.toml --model base --input coldstart --dry-run".split()) == 0
    episode = json.loads(capsys.readouterr().out)["episode"]
    assert (episode["system_prompt"], episode["assist"], episode["brief"]) == (prompt, True, False)


def tool_fields(messages):
    return {
        key for message in messages if message["role"] == "tool" for key in json.loads(message["content"])
    }


@pytest.mark.parametrize("name", ["coldstart-labels", "coldstart-brief", "coldstart-llm"])
def test_a_stopped_cold_start_is_finished_as_38ae881_finished_it(samples, name):
    before, stored = read_rows(f"{name}/traces.jsonl"), settings_of(name)
    with scripted.ScriptedServer(chat.teacher) as server:
        url = server.url if stored["tutor"] == "llm" else None
        assert run(*command_of(name, url), "--resume") == 0

    assert bool(server.requests) == (stored["tutor"] == "llm")
    for request in server.requests:
        assert chat.subject_of(request["messages"][-1:]) == "Quillon Abbey"
        assert request["temperature"] == stored["extra_body"]["temperature"] and "tools" not in request

    *kept, added = read_rows(f"{name}/traces.jsonl")
    assert kept == before and added["kept"]
    *finished, last = read_rows(f"{name}-finished/sft.jsonl")
    *earlier, new = rows = read_rows(f"{name}/sft.jsonl")
    assert losses(steady(finished), steady(earlier)) == []
    # The new trajectory may be worded otherwise, but it must be fit to train on beside the earlier ones.
    assert losses(steady({key: last[key] for key in last if key != "messages"}), steady(new)) == []
    assert new["messages"][0] == {"role": "system", "content": stored["system_prompt"]}
    assert tool_fields(new["messages"]) - _NOT_IN_EVERY_MESSAGE == tool_fields(last["messages"]) - {"notice"}
    assert grepseek.reward(new["messages"], [new["gold_answer"]]) == 1

    table = pyarrow.parquet.read_table(f"{name}/train.parquet").to_pylist()
    assert losses([{"id": row["id"], "messages": row["messages"]} for row in rows], table) == []
    summaries = [steady(read_json(f"{folder}/summary.json")) for folder in (f"{name}-finished", name)]
    assert losses(*summaries) == []
