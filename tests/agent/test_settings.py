"""A model is run in the same way from Python, from the command line, and when a run is resumed."""

import json
import shutil

import pytest

from grepseek import Agent, GrepSeekError, ServerModel, Settings, cold_start, evaluate, open_model
from grepseek.agent import loop, prompt, resolve
from grepseek.cli.main import main
from grepseek.evaluation import runner
from grepseek.models import released
from grepseek.models.default_model import DEFAULT_BASE, DEFAULT_FOLDER
from grepseek.models.record import save_record
from tests.models.test_released import PROMPT, parquet
from tests.models.tiny import byte_tokenizer
from tests.scripted import ScriptedModel, ScriptedServer, answer, call, failure

SCRIPT = [call("rg -F Utzon corpus.jsonl | head -n 1"), answer("Utzon")]


@pytest.fixture
def checkpoint(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
    hub.add(released.SFT_DATA, "train.parquet", parquet())
    for name in (released.CHECKPOINT, released.SFT_CHECKPOINT, DEFAULT_BASE):
        hub.add(name, "tokenizer.json", byte_tokenizer().to_str().encode(), kind="model")


@pytest.fixture
def questions(tmp_path):
    (tmp_path / "q.csv").write_text("question,answer\nWho?,Utzon\nWho else?,Utzon\n")
    return tmp_path / "q.csv"


def test_the_released_checkpoint_is_run_as_it_was_trained_from_python_and_by_ask(demo, checkpoint):
    with ScriptedServer(SCRIPT, models=["grepseek"]) as server:
        trajectory = Agent(demo, ServerModel(server.url)).ask("Who?")
        assert main(["ask", "Who?", "--base-url", server.url]) == 0
    assert (trajectory.messages[0]["content"], trajectory.tool_output_unit) == (PROMPT, "tokens")
    assert "information_lines" in trajectory.messages[3]["content"]
    assert server.requests[1] == server.requests[3]
    sampling = {"temperature": 0.6, "top_p": 1.0}
    assert server.requests[1] == {"model": "grepseek", **sampling, "messages": trajectory.messages[:4]}


def test_the_default_models_weights_decode_in_the_same_way_by_any_path(demo, checkpoint, tmp_path):
    copy = shutil.copytree(DEFAULT_FOLDER, tmp_path / "copy")
    with ScriptedServer(SCRIPT) as server:
        for name in ("grepseek-tiny", str(copy)):
            main(["ask", "Who?", "--base-url", server.url, "--model", name])
    # By its name, its first turn is written for it.
    by_name, _, by_path = server.requests
    assert by_name | {"model": "", "messages": []} == by_path | {"model": "", "messages": []}
    assert by_path["temperature"] == 0 and by_path["max_tokens"] > 0


def test_a_run_is_not_resumed_with_the_other_checkpoint(demo, checkpoint, questions, tmp_path):
    def run(root):
        with ScriptedServer(SCRIPT, models=[{"id": "grepseek", "root": root}]) as server:
            return evaluate(Agent(demo, ServerModel(server.url)), questions, tmp_path / "run", resume=True)

    assert run(released.CHECKPOINT) == run(released.CHECKPOINT)
    with pytest.raises(GrepSeekError, match=r"weights was .*GRPO.* is now .*SFT"):
        run(released.SFT_CHECKPOINT)


def test_a_run_is_not_resumed_with_a_folder_that_was_retrained(demo, questions, tmp_path):
    model = ScriptedModel(SCRIPT, byte_tokenizer())
    model.name = str(tmp_path)
    save_record(Settings(system_prompt="Search."), tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"one")
    evaluate(Agent(demo, model), questions, tmp_path / "run")
    (tmp_path / "model.safetensors").write_bytes(b"two")
    with pytest.raises(GrepSeekError, match="weights was"):
        evaluate(Agent(demo, model), questions, tmp_path / "run", resume=True)


def test_evaluate_needs_no_settings_and_returns_what_it_wrote(demo, questions, tmp_path):
    overall = evaluate(Agent(demo, ScriptedModel(SCRIPT)), str(questions), tmp_path / "run", settings={})
    assert overall == json.loads((tmp_path / "run" / "overall.json").read_text())
    assert overall["micro_f1"] == 1


@pytest.mark.parametrize("is_first_release", [False, True])
def test_a_run_resumes_as_it_was_stored_after_our_defaults_change(
    demo, questions, tmp_path, monkeypatch, is_first_release
):
    def run(habit, **options):
        with ScriptedServer(SCRIPT, habit=habit) as server:
            evaluate(
                Agent(demo, ServerModel(server.url), **options), questions, tmp_path / "run", resume=True
            )
        return server.requests

    before = run(
        lambda request: "else" in request["messages"][1]["content"] and failure(400, "No."), max_turns=4
    )
    if is_first_release:
        manifest = json.loads((tmp_path / "run" / "run.json").read_text())
        for name in ("system_prompt", "cite", "guided", "tool_format", "results_role"):
            del manifest["settings"][name]
        (tmp_path / "run" / "run.json").write_text(json.dumps(manifest))
    monkeypatch.setattr(runner, "PAPER_TEMPERATURE", 0.1)
    for module in (prompt, resolve, loop):
        monkeypatch.setattr(module, "default_system_prompt", lambda *_: "A newer prompt.")
    after = run(None, defaults=Settings(assist=True))
    assert len(after) == 2 and after[0] in before
    assert "at most 3 searches" in after[0]["messages"][0]["content"]


def test_a_setting_out_of_range_is_named(demo):
    with pytest.raises(GrepSeekError, match="max_turns is 0"):
        Agent(demo, ScriptedModel([]), max_turns=0)


def test_servers_with_other_weights_under_one_name_are_not_pooled(demo, checkpoint):
    first, second = (
        ScriptedServer(SCRIPT, models=[{"id": "grepseek", "root": root}])
        for root in (released.CHECKPOINT, released.SFT_CHECKPOINT)
    )
    with first, second, pytest.raises(GrepSeekError, match="different weights"):
        Agent(demo, open_model(base_url=[first.url, second.url]))


def test_a_run_stores_what_was_really_sent_and_resumes_with_nothing_else(demo, questions, tmp_path):
    def run(model_options, facts=None, **options):
        agent = Agent(demo, ServerModel(server.url, **model_options), **options)
        evaluate(agent, questions, tmp_path / "run", resume=True, settings=facts)

    body, ruler = {"extra_body": {"temperature": 0, "top_k": 3}}, {"tokenizer": byte_tokenizer()}
    with ScriptedServer(SCRIPT) as server:
        run(body, {"temperature": "warm"}, **ruler)
        stored = json.loads((tmp_path / "run" / "run.json").read_text())["settings"]
        assert stored["temperature"] == server.requests[0]["temperature"] == 0
        run(body, **ruler)
        with pytest.raises(GrepSeekError, match="extra_body was"):
            run({}, **ruler)
        with pytest.raises(GrepSeekError, match="tool_output_unit was"):
            run(body)
        with pytest.raises(GrepSeekError, match=r"facts\.note was null"):
            run(body, {"temperature": "warm", "note": 1}, **ruler)


def test_a_run_of_the_first_release_keeps_its_format_and_its_kind(demo, questions, tmp_path):
    with ScriptedServer(SCRIPT) as server:
        evaluate(Agent(demo, ServerModel(server.url)), questions, tmp_path / "run")
        manifest = json.loads((tmp_path / "run" / "run.json").read_text())
        del manifest["settings"]["tool_format"]
        (tmp_path / "run" / "run.json").write_text(json.dumps(manifest))
        agent = Agent(demo, ServerModel(server.url), tool_format="native")
        with pytest.raises(GrepSeekError, match='tool_format was "text"'):
            evaluate(agent, questions, tmp_path / "run", resume=True)
    with pytest.raises(GrepSeekError, match="another kind of run"):
        cold_start(demo, questions, tmp_path / "run", resume=True)


def test_a_cold_start_is_not_resumed_with_another_teachers_weights(demo, questions, tmp_path):
    def run(root):
        with ScriptedServer(lambda _: "No.", models=[{"id": "teacher", "root": root}]) as server:
            cold_start(demo, questions, tmp_path / "run", base_url=server.url, resume=True)

    run("a/one")
    with pytest.raises(GrepSeekError, match="weights was"):
        run("a/two")


@pytest.mark.parametrize("selection", [{"limit": -1}, {"sample": 0}, {"offset": -1}])
def test_a_selection_out_of_range_is_named(demo, questions, tmp_path, selection):
    with pytest.raises(GrepSeekError, match="must be at least"):
        evaluate(Agent(demo, ScriptedModel(SCRIPT)), questions, tmp_path / "run", **selection)
