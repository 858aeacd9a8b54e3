"""`grepseek train`, and what `ask`, `eval` and `serve-model` make of its model."""

import json
import shutil
import sys

import pytest

import grepseek
from grepseek.cli.main import main
from grepseek.models.record import save_record
from grepseek.runs.folder import read_rows
from tests.scripted import ScriptedServer, answer
from tests.training import tiny

QUICK = ["--recipe", "cpu", "--set", "lora.rank=2", "--set", "episode.max_tokens_per_turn=12"]


def run(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture
def questions(tmp_path):
    path = tmp_path / "questions.csv"
    path.write_text("question,answer\nCapital of France?,Paris\nCapital of Peru?,Lima\n")
    return path


@pytest.fixture
def cold_start(tmp_path, guesses):
    path = tmp_path / "sft.jsonl"
    path.write_text("".join(json.dumps({"messages": messages}) + "\n" for messages in guesses))
    return path


@pytest.fixture
def assisted_model(sft_run, tmp_path):
    folder = shutil.copytree(sft_run / "model", tmp_path / "assisted")
    save_record(grepseek.Settings(system_prompt="Mine.", assist=True, max_turns=2, tool_max_tokens=7), folder)
    return folder


def test_sft_then_grpo_hand_on_the_prompt_and_mode(
    sft_run, cold_start, questions, tiny_corpus, tmp_path, capsys
):
    (tmp_path / "prompt.txt").write_text("Mine.")
    sft = ["--model", sft_run / "model", "--input", cold_start, "--system-prompt", tmp_path / "prompt.txt"]
    assert run("train", "sft", *QUICK, *sft, "--out-dir", tmp_path / "sft") == 0
    assert capsys.readouterr().out == f"{tmp_path / 'sft/model'}\n"

    recipe = tmp_path / "grpo.toml"
    recipe.write_text("[episode]\nmax_tokens_per_turn = 12\n[grpo]\nsteps = 1\nquestions = 2\nupdates = 1\n")
    grpo = ["--model", tmp_path / "sft/adapter", "--input", questions, "--corpus", tiny_corpus.path]
    assert run("train", "grpo", "--recipe", recipe, *grpo, "--out-dir", tmp_path / "grpo") == 0
    assert capsys.readouterr().out == f"{tmp_path / 'grpo/model'}\n"
    record = json.loads((tmp_path / "grpo/model/grepseek.json").read_text())
    assert (record["system_prompt"], record["assist"]) == ("Mine.", False)
    assert (record["max_turns"], record["tool_max_tokens"]) == (3, 400)
    [row] = read_rows(tmp_path / "grpo/metrics.jsonl")
    assert {"reward", "format_rate", "calls", "sampled_tokens", "search_seconds", "no_signal_rate"} < set(row)


def test_a_dry_run_shows_the_resolved_settings_and_writes_nothing(
    cold_start, questions, assisted_model, tiny_corpus, tmp_path, capsys
):
    shared = ["--recipe", "paper", "--dry-run", "--out-dir", tmp_path / "run"]
    assert run("train", "sft", *shared, "--input", cold_start, "--set", "sft.epochs=2") == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["model"], shown["conversations"], shown["sft"]["epochs"]) == ("Qwen/Qwen3.5-9B", 4, 2)
    assert shown["episode"]["system_prompt"] == tiny.PROMPT and "grpo" not in shown

    shared += ["--input", questions, "--corpus", tiny_corpus.path, "--model", assisted_model]
    assert run("train", "grpo", *shared, "--backend", "verl") == 0
    shown = json.loads(capsys.readouterr().out)
    assert (shown["episode"]["system_prompt"], shown["episode"]["assist"]) == ("Mine.", True)
    assert "actor_rollout_ref.actor.ulysses_sequence_parallel_size=2" in shown["hydra_overrides"]
    assert run("train", "grpo", *shared, "--exact") == 0
    assert json.loads(capsys.readouterr().out)["episode"]["assist"] is False
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "./nowhere"], "cannot load a model from ./nowhere: there is no such folder"),
        (["--backend", "verl"], "needs the 'verl' extra"),
        (["--backend", "verl", "--dry-run"], "take [lora] out of the recipe"),
        (["--set", "grpo.sampler=vllm", "--set", "grpo.questions=2"], "needs a CUDA GPU and vLLM"),
    ],
)
def test_what_cannot_run_says_why(
    sft_run, questions, tiny_corpus, tmp_path, capsys, monkeypatch, arguments, message
):
    for name in ("verl", "vllm"):
        monkeypatch.setitem(sys.modules, name, None)
    shared = ["--input", questions, "--corpus", tiny_corpus.path, "--out-dir", tmp_path / "run"]
    assert run("train", "grpo", *QUICK, "--model", sft_run / "model", *shared, *arguments) == 2
    assert message in capsys.readouterr().err


def test_ask_runs_an_exported_model_as_it_was_trained(sft_run, tiny_corpus, capsys):
    model = ["--model", sft_run / "model", "--temperature", "0", "--max-tokens-per-turn", "12"]
    assert run("ask", "Capital of Peru?", "--corpus", tiny_corpus.path, "--json", *model) == 0
    row = json.loads(capsys.readouterr().out)
    assert (row["messages"][0]["content"], row["mode"], row["n_tool_calls"]) == (tiny.PROMPT, "exact", 1)
    assert grepseek.reward(row["messages"], tiny.CAPITALS.values()) == 1


def test_the_agent_class_follows_the_record_unless_told_otherwise(assisted_model, tiny_corpus):
    agent = grepseek.Agent(tiny_corpus, str(assisted_model))
    rules = agent.settings
    assert (agent.settings.system_prompt, rules.assist, rules.max_turns, rules.tool_max_tokens) == (
        "Mine.",
        True,
        2,
        7,
    )
    agent = grepseek.Agent(tiny_corpus, agent.model, assist=False, system_prompt="Other.", max_turns=5)
    assert (agent.settings.system_prompt, agent.settings.assist, agent.settings.max_turns) == (
        "Other.",
        False,
        5,
    )


def test_eval_finds_the_record_of_a_served_model(
    assisted_model, questions, tiny_corpus, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert run("serve-model", "--model", assisted_model.name, "--dry-run") == 0
    served_name = capsys.readouterr().out.split()[2]
    monkeypatch.chdir(assisted_model)
    with ScriptedServer([answer("Paris")]) as server:
        model = ["--base-url", server.url, "--model", served_name]
        assert (
            run("eval", "--input", questions, "--corpus", tiny_corpus.path, *model, "--out-dir", "run") == 0
        )
    row = next(read_rows(assisted_model / "run/questions/predictions.jsonl"))
    assert (row["messages"][0]["content"], row["mode"], row["tool_output_unit"]) == (
        "Mine.",
        "assisted",
        "tokens",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is damaged"),
        (
            '{"format": 2, "system_prompt": "", "assist": true, "max_turns": 1, "tool_max_tokens": 1}',
            "upgrade",
        ),
    ],
)
def test_a_record_that_cannot_be_followed_is_refused(assisted_model, capsys, text, message):
    (assisted_model / "grepseek.json").write_text(text)
    assert run("serve-model", "--model", assisted_model, "--dry-run") == 2
    assert message in capsys.readouterr().err
