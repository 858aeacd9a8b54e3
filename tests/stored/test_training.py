"""Folders of `train adapt`, `sft` and `grpo`, trained models and their records, and recipes."""

import json
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest

import grepseek
from tests import scripted
from tests.stored import chat
from tests.stored.support import HERE, command_of, contents_of, losses, read_json, read_rows, run, settings_of

needs_training = pytest.mark.skipif(not find_spec("trl"), reason="it needs the train extra")
PROMPT = "Look it up, then say it."
RECORD = read_json(HERE / "38ae881/sft-finished/model/grepseek.json")
GRPO = "grpo --model base --input questions.jsonl --corpus corpus.jsonl"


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
        scripted.ScriptedServer(chat.agent, models=[str(samples / folder)]) as server,
        grepseek.open_corpus("corpus.jsonl") as corpus,
    ):
        agent = grepseek.Agent(corpus, grepseek.open_model(base_url=server.url))
        assert agent.ask(chat.QUESTION).answer == chat.ANSWER
    assert {name: getattr(agent.settings, name) for name in record} == record
    assert [request["messages"][0]["content"] for request in server.requests] == [PROMPT] * 2


def test_a_model_that_checks_support_still_withholds_a_guess(samples, reader):
    guess = [scripted.call(chat.search_for("Vantor Bridge")), scripted.answer(chat.ANSWER)]
    with (
        scripted.ScriptedServer(guess, models=[str(samples / "checked")]) as server,
        grepseek.open_corpus("corpus.jsonl") as corpus,
    ):
        agent = grepseek.Agent(corpus, grepseek.open_model(base_url=server.url))
        trajectory = agent.ask("Who painted the ceiling of Zorn Chapel?")
    assert (trajectory.stop_reason, trajectory.answer) == ("not_found", None) and trajectory.withheld
    assert [(request["temperature"], request["max_tokens"]) for request in server.requests] == [(0, 256)] * 2


def test_a_recipe_sets_the_precision_and_lifts_a_models_cap(samples, capsys):
    command = (
        "train grpo --recipe uncapped.toml --model checked --input questions.jsonl --corpus corpus.jsonl"
    )
    assert run(*command.split(), "--dry-run") == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["precision"], shown["episode"]["max_tokens_per_turn"]) == ("bf16", None)
    assert (shown["episode"]["system_prompt"], shown["episode"]["tool_max_tokens"]) == (PROMPT, 300)


def dry_run(capsys, arguments):
    assert run("train", *arguments.split(), "--dry-run") == 0
    return json.loads(capsys.readouterr().out)


def episode_of(agent):
    names = ("system_prompt", "assist", "brief", "max_turns", "tool_max_tokens")
    return {name: getattr(agent.settings, name) for name in names}


def test_every_setting_of_a_recipe_is_read(samples, capsys):
    recipe = tomllib.loads(Path("recipe.toml").read_text())
    shared = {key: recipe[key] for key in ("seed", "activation_checkpointing", "episode", "lora")}
    shown = dry_run(capsys, "sft --recipe recipe.toml --input coldstart-labels-finished")
    assert losses(shared | {"model": recipe["sft"].pop("model"), "sft": recipe["sft"]}, shown) == []
    shown = dry_run(capsys, f"{GRPO} --recipe recipe.toml --set grpo.steps=13")
    assert losses(shared | {"grpo": recipe["grpo"] | {"steps": 13}, "reward": recipe["reward"]}, shown) == []

    # verl trains all weights, so it refuses a recipe with LoRA.
    sections = Path("recipe.toml").read_text().split("\n\n")
    Path("full.toml").write_text("\n\n".join(each for each in sections if not each.startswith("[lora]")))
    assert losses(recipe["verl"], dry_run(capsys, f"{GRPO} --recipe full.toml --backend verl")["verl"]) == []


@pytest.mark.parametrize("recipe", ["cpu", "lora", "paper"])
def test_a_built_in_recipe_keeps_its_name(samples, capsys, recipe):
    assert dry_run(capsys, f"sft --recipe {recipe} --input coldstart-labels-finished")["conversations"] == 3


@pytest.mark.parametrize("file", ["", "train.parquet", "sft.jsonl"])
@pytest.mark.parametrize("name", ["coldstart-labels", "coldstart-brief", "coldstart-llm"])
def test_sft_takes_the_prompt_and_the_mode_of_a_cold_start(samples, capsys, name, file):
    stored = settings_of(name)
    episode = {"system_prompt": stored["system_prompt"]}
    episode |= {key: stored["rules"][key] for key in ("assist", "brief")}
    shown = dry_run(capsys, f"sft --recipe sft.toml --model base --input {name}-finished/{file}")
    assert losses({"conversations": 3, "episode": episode}, shown) == []


@needs_training
@pytest.mark.parametrize("name", ["sft", "grpo"])
def test_stopped_training_goes_on_from_its_checkpoint(samples, name, monkeypatch):
    # The sample was trained in fp32, and its loss is compared more closely than bf16 rounds.
    for probe in ("_is_avx512_bf16_supported", "_is_amx_tile_supported"):
        monkeypatch.setattr(f"torch.cpu.{probe}", lambda: False)
    # The kill came after step 2 was logged and before it was saved, so that step is done again.
    first, lost = read_rows(f"{name}/metrics.jsonl")
    assert run(*command_of(name), "--resume") == 0
    kept, again = read_rows(f"{name}/metrics.jsonl")
    assert kept == first and again != lost and lost.keys() <= again.keys()
    if name == "sft":
        # The same loss means the same weights, rows, tokens and labels.
        assert again["loss"] == pytest.approx(lost["loss"], abs=1e-4)
    else:
        # The count of tokens so far holds each rollout's prompt.
        state = read_json("grpo/checkpoints/checkpoint-2/trainer_state.json")["log_history"]
        before, after = (entry["num_tokens"] for entry in state if "num_tokens" in entry)
        assert after == pytest.approx(2 * before, abs=30)
    with grepseek.Corpus("corpus.jsonl") as corpus:
        assert losses(episode_of(grepseek.Agent(corpus, f"{name}/model")), settings_of(name)["episode"]) == []


@needs_training
@pytest.mark.parametrize("part", ["model", "adapter"])
def test_a_trained_model_runs_in_process_as_it_was_trained(samples, part):
    model = grepseek.LocalModel(f"sft-finished/{part}", device="cpu", temperature=0, max_tokens=2)
    with grepseek.Corpus("corpus.jsonl") as corpus:
        agent = grepseek.Agent(corpus, model)
        trajectory = agent.ask(chat.QUESTION)
    assert losses(episode_of(agent), RECORD) == []
    assert trajectory.messages[0]["content"] == RECORD["system_prompt"]
    # Its weights are random, so it writes nonsense.
    assert (trajectory.mode, trajectory.stop_reason) == ("assisted", "malformed_turn")


@pytest.mark.parametrize("part", ["model", "adapter"])
def test_grpo_takes_the_prompt_and_the_mode_of_a_trained_model(samples, capsys, part):
    shown = dry_run(capsys, f"{GRPO} --recipe grpo.toml --model sft-finished/{part}")
    assert losses({key: RECORD[key] for key in ("system_prompt", "assist", "brief")}, shown["episode"]) == []


@pytest.mark.parametrize("command", ["ask", "eval"])
def test_a_trained_model_on_a_server_is_run_as_it_was_trained(samples, command):
    questions = [chat.QUESTION] if command == "ask" else ["--input", "questions.jsonl", "--limit", 1]
    folder = str(samples / "sft-finished/model")
    keeps_searching = chat.call(chat.search_for("vantor bridge"))
    with scripted.ScriptedServer(lambda _: keeps_searching, models=[folder]) as server:
        status = run(command, *questions, "--corpus", "corpus.jsonl", "--base-url", server.url)
    assert (status, len(server.requests)) == (int(command == "ask"), RECORD["max_turns"])
    for request in server.requests:
        assert request["messages"][0]["content"] == RECORD["system_prompt"] and "tools" not in request
    # Found in spite of its case, brief, and cut at the limit in the model's own tokens, which are bytes.
    passage = "Vantor Bridge: Vantor Bridge was designed by Ilse Marrow, and crosses the Tey"
    payload = json.dumps({"stdout": passage[: RECORD["tool_max_tokens"]]})
    assert server.requests[1]["messages"][-1] == {"role": "tool", "content": payload}
