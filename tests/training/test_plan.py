"""Where a training run's settings come from: the recipe, the stored run, the data and the model."""

import json
import shutil
from pathlib import Path

import pytest

import grepseek
from grepseek.cli.main import main
from grepseek.models.formats.wire import render_answer
from grepseek.models.record import read_record
from grepseek.runs.folder import read_rows
from grepseek.training import recipe as recipes
from grepseek.training.plan import TrainingPlan
from grepseek.training.stages import Choices
from tests.scripted import ScriptedModel
from tests.training import tiny

TINY = {"system_prompt": tiny.PROMPT, "assist": True, "brief": True, "max_turns": 3, "tool_max_tokens": 400}
MADE = {"system_prompt": "Mine.", "assist": True, "brief": True, "max_turns": 4, "tool_max_tokens": 99}
TURNS = [tiny.search_for("Peru"), render_answer("Seen.", "Lima")]
QUICK = {"sft.steps": 1, "sft.batch": 2, "grpo.steps": 1, "grpo.questions": 2, "grpo.updates": 1}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.write_corpus(tmp_path / "corpus.jsonl")
    (tmp_path / "empty.toml").touch()
    (tmp_path / "questions.csv").write_text(
        "question,answer\nCapital of France?,Paris\nCapital of Peru?,Lima\n"
    )


@pytest.fixture
def episode(capsys):
    def shown(stage, arguments):
        if stage == "grpo":
            arguments += " --input questions.csv --corpus corpus.jsonl"
        assert main(["train", stage, "--recipe", "empty.toml", "--dry-run", *arguments.split()]) == 0
        return json.loads(capsys.readouterr().out)["episode"]

    return shown


def write_rows(path, *conversations, **fields):
    path.write_text("".join(json.dumps({"messages": each, **fields}) + "\n" for each in conversations))


@pytest.mark.parametrize("backend", ["trl", "verl"])
def test_grpo_inherits_the_whole_record_of_its_model(episode, backend):
    start = f"--model grepseek-tiny --backend {backend}"
    assert episode("grpo", start).items() >= (TINY | {"max_tokens_per_turn": 256}).items()
    changed = episode("grpo", f"{start} --set episode.max_turns=5 --set episode.max_tokens_per_turn=0")
    assert changed.items() >= (TINY | {"max_turns": 5, "max_tokens_per_turn": None}).items()


def test_a_model_with_no_record_is_trained_in_the_papers_format(tiny_corpus):
    recipe = recipes.Recipe(episode={"assist": True})
    settings = TrainingPlan.of("grpo", recipe, "org/name", Path("unwritten"), corpus=tiny_corpus).settings
    assert (settings.general, settings.cite, settings.tool_format) == (False, False, "text")
    assert (settings.max_turns, settings.results_role) == (6, "tool")
    assert "<tool_call>" in settings.system_prompt


@pytest.mark.parametrize(
    ("model", "cap", "expected"),
    [
        ("grepseek-tiny", 160, (0, 256)),
        ("grepseek-tiny", 512, (0, 512)),
        ("grepseek-tiny", 0, (0, None)),
        ("org/name", 160, (None, None)),
    ],
)
def test_the_trained_model_decodes_as_the_starting_one_did(model, cap, expected):
    record = tiny.plan(tiny.recipe(episode={"max_tokens_per_turn": cap}), model).record
    assert (record.temperature, record.max_tokens_per_turn) == expected


@pytest.mark.parametrize("file", ["", "train.parquet", "sft.jsonl"])
def test_sft_takes_the_rules_of_a_cold_start_over_its_models(episode, file):
    grepseek.cold_start("corpus.jsonl", "questions.csv", "cold", **MADE)
    assert episode("sft", f"--input cold/{file} --model grepseek-tiny").items() >= MADE.items()
    assert episode("sft", f"--input cold/{file} --set episode.max_turns=2")["max_turns"] == 2


def test_sft_on_several_cold_starts_takes_the_widest_limits(episode):
    grepseek.cold_start("corpus.jsonl", "questions.csv", "first", **MADE | {"max_turns": 2})
    grepseek.cold_start("corpus.jsonl", "questions.csv", "second", **MADE | {"tool_max_tokens": 50})
    assert episode("sft", "--input first second").items() >= MADE.items()


def test_sft_takes_the_settings_of_an_evaluation(episode, tiny_corpus):
    # Brief and exact, which the tool messages alone could not show.
    made = MADE | {"assist": False}
    grepseek.evaluate(grepseek.Agent(tiny_corpus, ScriptedModel(TURNS), **made), "questions.csv", "run")
    assert episode("sft", "--input run/questions/predictions.jsonl").items() >= made.items()
    shutil.copy("run/questions/predictions.jsonl", "moved.jsonl")
    defaults = {"max_turns": 6, "tool_max_tokens": 2048}
    assert episode("sft", "--input moved.jsonl").items() >= (made | defaults).items()


@pytest.mark.parametrize("assist", [False, True])
def test_bare_rows_show_their_mode_by_the_fields_of_their_results(episode, tiny_corpus, tmp_path, assist):
    messages = tiny.play(tiny_corpus, "Peru?", TURNS, assist=assist)
    messages[3]["content"] = json.dumps(json.loads(messages[3]["content"]), separators=(",", ":"))
    write_rows(tmp_path / "rows.jsonl", messages)
    (tmp_path / "run.json").write_text('{"another": "tool"}')
    shown = episode("sft", "--input rows.jsonl")
    assert (shown["system_prompt"], shown["assist"], shown["brief"]) == (tiny.PROMPT, assist, False)


def test_mixed_data_needs_the_prompt_and_the_mode_to_be_named(episode, tiny_corpus, tmp_path):
    exact, assisted = (tiny.play(tiny_corpus, "Peru?", TURNS, assist=assist) for assist in (False, True))
    assisted[0]["content"] = "Another."
    write_rows(tmp_path / "rows.jsonl", exact, assisted)
    with pytest.raises(grepseek.GrepSeekError, match="2 system prompts"):
        grepseek.train_sft("rows.jsonl", "sft", recipe="empty.toml", assist=True)
    with pytest.raises(grepseek.GrepSeekError, match="mixes exact and assisted"):
        grepseek.train_sft("rows.jsonl", "sft", recipe="empty.toml", system_prompt="Mine.")
    assert episode("sft", "--input rows.jsonl --assist --set episode.system_prompt=Mine.")["assist"] is True


def test_resumed_sft_keeps_what_it_stored_when_a_built_in_recipe_changes(
    random_qwen, guesses, tmp_path, monkeypatch
):
    write_rows(tmp_path / "rows.jsonl", *guesses)
    grepseek.train_sft("rows.jsonl", "sft", recipe="cpu", model=random_qwen, overrides=QUICK)
    (tmp_path / "cpu.toml").write_text('[episode]\nsystem_prompt = "New."\n[sft]\nlearning_rate = 0.5\n')
    (tmp_path / "lora.toml").touch()
    monkeypatch.setattr(recipes, "_BUILT_IN", tmp_path)
    model = grepseek.train_sft("rows.jsonl", "sft", recipe="cpu", overrides={"sft.steps": 2}, resume=True)
    assert Choices("sft", "cpu", (), None, None, resume=True).load().sft.steps == 2
    assert (read_record(str(model)).system_prompt, read_record(str(model)).max_turns) == (tiny.PROMPT, 3)
    _, second = read_rows(tmp_path / "sft/metrics.jsonl")
    assert second["learning_rate"] <= 1e-3

    with pytest.raises(grepseek.GrepSeekError, match='recipe was "cpu" and is now "lora"'):
        grepseek.train_sft("rows.jsonl", "sft", recipe="lora", resume=True)
    with pytest.raises(grepseek.GrepSeekError, match=r"episode\.assist was false and is now true"):
        grepseek.train_sft("rows.jsonl", "sft", recipe="cpu", assist=True, resume=True)


def test_resumed_grpo_keeps_its_prompt_and_refuses_other_weights(random_qwen, sft_run, tmp_path, monkeypatch):
    start = shutil.copytree(random_qwen, tmp_path / "start")
    budget = {"episode.prompt_tokens": 4096, "episode.max_tokens_per_turn": 2, "grpo.rollouts": 2}

    def train(**options):
        options |= {"recipe": "empty.toml", "model": start}
        return read_record(str(grepseek.train_grpo("corpus.jsonl", "questions.csv", "grpo", **options)))

    first = train(overrides=QUICK | budget, assist=True)
    monkeypatch.setattr("grepseek.agent.resolve.default_system_prompt", lambda *_: "A newer default.")
    assert train(overrides={"grpo.steps": 1}, resume=True) == first

    shutil.copy(sft_run / "model/model.safetensors", start)
    with pytest.raises(grepseek.GrepSeekError, match="other settings: weights was"):
        train(resume=True)


def test_a_raw_folder_is_refused(tmp_path):
    with grepseek.open_corpus(tmp_path, raw=True) as raw:
        with pytest.raises(grepseek.GrepSeekError, match="needs passages"):
            grepseek.cold_start(raw, "questions.csv", "cold")
        with pytest.raises(grepseek.GrepSeekError, match="needs passages"):
            grepseek.train_grpo(raw, "questions.csv", "grpo", recipe="cpu", model="grepseek-tiny")
