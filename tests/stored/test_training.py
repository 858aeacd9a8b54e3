"""Folders of `train adapt`, the records of trained models, and a recipe."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

import grepseek
from tests import scripted
from tests.release import chat
from tests.release.support import losses, read_json, read_rows, run
from tests.stored.support import contents_of

needs_training = pytest.mark.skipif(not find_spec("trl"), reason="it needs the train extra")
PROMPT = "Look it up, then say it."


def resume(folder):
    """The questions are made, so it needs no teacher, and the run has stored every other choice."""
    assert run("train", "adapt", "--corpus", "town", "--out-dir", folder, "--resume") == 0


def check_is_finished(folder, prompt):
    summary = read_json(f"{folder}/summary.json")
    assert (summary["verdict"], summary["questions"]) == ("no clear change", 2)
    assert summary["model"] == f"{folder}/grpo/adapter"
    assert read_json(f"{folder}/grpo/adapter/grepseek.json")["system_prompt"] == prompt
    assert [row["messages"][0]["content"] for row in read_rows(f"{folder}/coldstart/sft.jsonl")] == [
        prompt
    ] * 6
    assert [row["step"] for row in read_rows(f"{folder}/sft/metrics.jsonl")] == [1, 2]
    assert [row["step"] for row in read_rows(f"{folder}/grpo/metrics.jsonl")] == [1]
    held_out = [row["question"] for row in read_rows(f"{folder}/questions/test.jsonl")]
    for stage in ("before", "after"):
        assert [row["question"] for row in read_rows(f"{folder}/{stage}/test/predictions.jsonl")] == held_out
    assert held_out[0] in Path(folder, "report.html").read_text(encoding="utf-8")


@needs_training
def test_adapt_goes_on_from_its_cold_start_with_the_default_prompt_of_its_day(samples):
    folder = Path("adapt-in-coldstart")
    questions = contents_of(folder, "questions/*.jsonl")
    traces = (folder / "coldstart/traces.jsonl").read_bytes()
    prompt = read_json(folder / "coldstart/run.json")["settings"]["system_prompt"]
    resume(folder)
    assert contents_of(folder, "questions/*.jsonl") == questions
    assert (folder / "coldstart/traces.jsonl").read_bytes().startswith(traces)
    check_is_finished(folder, prompt)


@needs_training
def test_adapt_goes_on_from_its_checkpoint(samples):
    folder, done = Path("adapt-in-sft"), ("questions/*.jsonl", "coldstart/*.jsonl", "coldstart/*.parquet")
    before = contents_of(folder, *done)
    # The kill came after step 2 was logged and before it was saved, so that step is done again.
    first, lost = read_rows(folder / "sft/metrics.jsonl")
    resume(folder)
    assert contents_of(folder, *done) == before
    kept, again = read_rows(folder / "sft/metrics.jsonl")
    assert kept == first and again != lost
    # The same loss means the same weights, rows, tokens and labels.
    assert again["loss"] == pytest.approx(lost["loss"], abs=1e-4)
    check_is_finished(folder, PROMPT)


@needs_training
def test_a_finished_adapt_does_no_work_again(samples):
    folder, results = Path("adapt-finished"), ("**/*.jsonl", "**/*.safetensors")
    before, summary = contents_of(folder, *results), read_json(folder / "summary.json")
    resume(folder)
    assert contents_of(folder, *results) == before
    assert losses(summary, read_json(folder / "summary.json")) == []
    check_is_finished(folder, PROMPT)


@pytest.mark.parametrize(("stages", "split"), [(["before", "after"], "test"), (["coldstart"], "train")])
def test_report_opens_the_stages_of_a_finished_adapt(samples, stages, split):
    assert run("report", *(f"adapt-finished/{stage}" for stage in stages), "--out", "report.html") == 0
    page = Path("report.html").read_text(encoding="utf-8")
    questions = [row["question"] for row in read_rows(f"adapt-finished/questions/{split}.jsonl")]
    assert questions and all(question in page for question in questions)


@pytest.mark.parametrize("folder", ["adapt-finished/grpo/model", "adapt-finished/grpo/adapter", "checked"])
def test_a_models_record_becomes_its_settings(samples, folder):
    record = read_json(f"{folder}/grepseek.json")
    del record["format"]
    with (
        chat.ChatServer(model=str(samples / folder)) as server,
        grepseek.open_corpus("corpus.jsonl") as corpus,
    ):
        agent = grepseek.Agent(corpus, grepseek.open_model(base_url=server.url))
        assert agent.ask(chat.QUESTION).answer == chat.ANSWER
    assert {name: getattr(agent.settings, name) for name in record} == record
    assert [request["messages"][0]["content"] for request in server.requests] == [PROMPT] * 2


def test_a_model_that_checks_support_still_withholds_a_guess(samples):
    guess = [scripted.call(chat.search_for("Vantor Bridge")), scripted.answer(chat.ANSWER)]
    with (
        scripted.ScriptedServer(guess, models=[str(samples / "checked")]) as server,
        grepseek.open_corpus("corpus.jsonl") as corpus,
    ):
        agent = grepseek.Agent(corpus, grepseek.open_model(base_url=server.url))
        trajectory = agent.ask("Who painted the ceiling of Zorn Chapel?")
    assert (trajectory.stop_reason, trajectory.withheld) == ("not_found", chat.ANSWER)
    assert [(request["temperature"], request["max_tokens"]) for request in server.requests] == [(0, 256)] * 2


def test_a_recipe_sets_the_precision_and_lifts_a_models_cap(samples, capsys):
    command = (
        "train grpo --recipe uncapped.toml --model checked --input questions.jsonl --corpus corpus.jsonl"
    )
    assert run(*command.split(), "--dry-run") == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["precision"], shown["episode"]["max_tokens_per_turn"]) == ("bf16", None)
    assert (shown["episode"]["system_prompt"], shown["episode"]["tool_max_tokens"]) == (PROMPT, 300)
