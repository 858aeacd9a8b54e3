"""`train adapt`, with real trainers on the tiny Qwen3.5, which learns nothing in so few steps."""

import json
import re

import pytest

from grepseek.cli.main import main
from grepseek.runs.folder import read_rows
from tests.scripted import ScriptedServer
from tests.training.questions.town import honest, write_documents

RECIPE = """
precision = "fp32"
activation_checkpointing = false
episode = {tool_max_tokens = 150, max_turns = 3, max_tokens_per_turn = 8}
lora = {rank = 2}
sft = {batch = 2, steps = 2}
grpo = {steps = 1, questions = 2, rollouts = 2, updates = 1}
"""
STAGES = {"cold_start": "coldstart", "train_sft": "sft", "train_grpo": "grpo", "evaluate": "before"}


@pytest.fixture
def adapt(sft_run, tmp_path):
    documents = write_documents(tmp_path / "documents")
    (tmp_path / "recipe.toml").write_text(RECIPE)
    choices = ["--model", sft_run / "model", "--recipe", tmp_path / "recipe.toml"]

    def run(*more, first=False):
        given = ["--corpus", documents, "--out-dir", tmp_path / "run", *more]
        return main(["train", "adapt", *map(str, given + (choices if first else ["--resume"]))])

    return run


def test_it_resumes_at_every_stage_and_says_that_nothing_improved(
    adapt, tmp_path, monkeypatch, capsys, caplog
):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    folder = tmp_path / "run"
    with ScriptedServer(honest) as server:
        teacher = ["--base-url", server.url, "--parallel", 1]
        assert adapt(*teacher, "--count", 1, first=True) == 2
        assert "resume with a higher --count" in capsys.readouterr().err
        assert re.search(r"roughly \d+ min more \(questions .*, SFT .*, GRPO .*, scoring", caplog.text)
        for function, stage in STAGES.items():
            with monkeypatch.context() as patch:
                patch.setattr(f"grepseek.training.adapt.{function}", interrupt)
                assert adapt(*([*teacher, "--count", 16] if stage == "coldstart" else [])) == 130
                assert adapt("--set", "grpo.learning_rate=0.002") == 130
            assert not (folder / stage).exists()
    assert "0.002" in (folder / "grpo/run.json").read_text()
    trained = (folder / "sft/metrics.jsonl").stat().st_mtime_ns
    assert adapt("--count", 17) == adapt("--set", "grpo.steps=2") == 2
    # Without its model GRPO is under way, and refuses the change itself.
    (folder / "grpo/model").rename(tmp_path / "aside")
    assert adapt("--set", "grpo.learning_rate=0.003") == 2
    assert "0.003" not in (folder / "run.json").read_text()
    (tmp_path / "aside").rename(folder / "grpo/model")
    capsys.readouterr()
    # The teacher has gone, and is not needed.
    assert adapt() == 0
    assert "did not clearly improve" in capsys.readouterr().out
    assert (folder / "sft/metrics.jsonl").stat().st_mtime_ns == trained

    summary = json.loads((folder / "summary.json").read_text())
    test = [row for row in read_rows(folder / "questions/test.jsonl") if row["golden_answers"]]
    assert (summary["verdict"], summary["questions"]) == ("no clear change", len(test))
    assert summary["model"] == str(folder / "grpo/adapter")
    assert test[0]["question"] in (folder / "report.html").read_text()
    assert not any(row["question"] in (folder / "coldstart/sft.jsonl").read_text() for row in test)
    limits = [
        json.loads((folder / name / "run.json").read_text())["settings"] for name in ("before", "after")
    ]
    assert limits[0]["model"] != limits[1]["model"]
    assert [json.dumps(each).count('"tool_max_tokens": 150') for each in limits] == [1, 1]


def test_with_no_teacher_it_says_how_to_name_one(adapt, capsys):
    assert adapt(first=True) == 2
    assert "--teacher" in capsys.readouterr().err
