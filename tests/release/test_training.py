"""Recipes, training folders and trained models that the release wrote or read."""

import json
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest

import grepseek
from tests.release import chat
from tests.release.support import SAMPLES, command_of, losses, read_json, read_rows, run, settings_of

needs_training = pytest.mark.skipif(not find_spec("trl"), reason="it needs the train extra")
RECORD = read_json(SAMPLES / "sft-finished/model/grepseek.json")
GRPO = "grpo --model base --input questions.jsonl --corpus corpus.jsonl"


def dry_run(capsys, arguments):
    assert run("train", *arguments.split(), "--dry-run") == 0
    return json.loads(capsys.readouterr().out)


def rules_of(agent):
    names = ("assist", "brief", "max_turns", "tool_max_tokens")
    return {"system_prompt": agent.system_prompt} | {name: getattr(agent.rules, name) for name in names}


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
        assert losses(rules_of(grepseek.Agent(corpus, f"{name}/model")), settings_of(name)["episode"]) == []


@needs_training
@pytest.mark.parametrize("part", ["model", "adapter"])
def test_a_trained_model_runs_in_process_as_it_was_trained(samples, part):
    model = grepseek.LocalModel(f"sft-finished/{part}", device="cpu", temperature=0, max_tokens=2)
    with grepseek.Corpus("corpus.jsonl") as corpus:
        agent = grepseek.Agent(corpus, model)
        trajectory = agent.ask(chat.QUESTION)
    assert losses(rules_of(agent), RECORD) == []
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
    keeps_searching = chat.call(chat.search_for("vantor bridge"))
    with chat.ChatServer(lambda _: keeps_searching, model=str(samples / "sft-finished/model")) as server:
        status = run(command, *questions, "--corpus", "corpus.jsonl", "--base-url", server.url)
    assert (status, len(server.requests)) == (int(command == "ask"), RECORD["max_turns"])
    for request in server.requests:
        assert request["messages"][0]["content"] == RECORD["system_prompt"] and "tools" not in request
    # Found in spite of its case, brief, and cut at the limit in the model's own tokens, which are bytes.
    passage = "Vantor Bridge: Vantor Bridge was designed by Ilse Marrow, and crosses the Tey"
    payload = json.dumps({"stdout": passage[: RECORD["tool_max_tokens"]]})
    assert server.requests[1]["messages"][-1] == {"role": "tool", "content": payload}
