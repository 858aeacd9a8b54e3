"""Questions that `corpus questions` made, and a cold start."""

import json
from pathlib import Path

import pyarrow.parquet
import pytest

import grepseek
from tests import scripted
from tests.release.support import read_json, read_rows, run
from tests.stored.support import command_of
from tests.training.questions.town import honest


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
