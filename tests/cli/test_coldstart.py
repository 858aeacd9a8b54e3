import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from grepseek.agent.episode import answer_if_well_formed
from grepseek.cli.main import main
from grepseek.runs.folder import read_manifest, read_rows
from tests.scripted import ScriptedServer, failure
from tests.training.coldstart.teacher import teacher
from tests.training.coldstart.world import TWO_HOPS, commands, write_corpus

LEAK_CHECK = Path(__file__).parents[2] / "benchmarks" / "coldstart_leaks.py"


def write_questions(path, count):
    row = {"question": TWO_HOPS.question, "golden_answers": ["Windhoek"], "metadata": TWO_HOPS.metadata}
    path.write_text("".join(json.dumps({"id": f"q{number}", **row}) + "\n" for number in range(count)))
    return path


@pytest.fixture
def arguments(tmp_path):
    corpus = write_corpus(tmp_path / "corpus.jsonl")

    def build(count, *more, tutor="labels", out="out"):
        questions = write_questions(tmp_path / "questions.jsonl", count)
        given = [
            "--tutor",
            tutor,
            "--input",
            questions,
            "--corpus",
            corpus,
            "--out-dir",
            tmp_path / out,
            *more,
        ]
        return ["coldstart", *map(str, given)]

    return build


def leak_check(*paths):
    return subprocess.run([sys.executable, LEAK_CHECK, *paths], capture_output=True, text=True)


def test_a_run_writes_what_training_and_the_report_read(arguments, tmp_path, capsys, caplog):
    (tmp_path / "prompt.txt").write_text("Be brief.")
    (tmp_path / "more.csv").write_text(
        "id,question,answer\nq0,who invented the quillon,Edda Varnhagen\nx,Why?,Nobody\n"
    )
    options = ["--input", tmp_path / "more.csv", "--system-prompt", tmp_path / "prompt.txt", "--head", 2]
    assert main(arguments(150, *options, "--tool-max-tokens", 300)) == 0
    out = tmp_path / "out"
    assert "no_evidence 1" in capsys.readouterr().out
    assert "more.csv has no supporting titles" in caplog.text

    rows = list(read_rows(out / "sft.jsonl"))
    assert list(rows[0])[:6] == ["id", "question", "gold_answer", "f1", "em", "messages"]
    assert [row["id"] for row in rows] == ["1:q0", *(f"q{number}" for number in range(1, 150)), "2:q0"]
    for row in rows:
        assert answer_if_well_formed(row["messages"]) == row["gold_answer"]
        assert row["messages"][0]["content"] == "Be brief."
        assert all(command.endswith("| head -n 2") for command in commands(row))
    train, validation = (pq.read_table(out / name).to_pylist() for name in ("train.parquet", "val.parquet"))
    assert 1 <= len(validation) <= 8
    assert sorted(train + validation, key=str) == sorted(
        ({"id": row["id"], "messages": row["messages"]} for row in rows), key=str
    )
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["questions"], summary["kept"], summary["dropped"]) == (152, 151, {"no_evidence": 1})
    assert len(list(read_rows(out / "traces.jsonl"))) == 152
    settings = read_manifest(out)["settings"]
    assert (settings["system_prompt"], settings["mode"]) == ("Be brief.", "exact")
    assert (settings["rules"]["tool_max_tokens"], settings["rules"]["max_turns"]) == (300, 6)

    assert main(["report", str(out)]) == 0
    assert "who invented the quillon" in (out / "report.html").read_text()


def test_a_killed_run_resumes_with_nothing_lost_or_doubled(arguments, tmp_path):
    honest, stalled, release = teacher(), threading.Event(), threading.Event()

    def script(messages):
        if len(server.requests) > 60 and not release.is_set():
            stalled.set()
            release.wait()
        return honest(messages)

    with ScriptedServer(script) as server:
        options = ["--base-url", server.url, "--parallel", 2, "--recovery-share", 0]
        with subprocess.Popen(
            [sys.executable, "-m", "grepseek", *arguments(12, *options, tutor="llm")]
        ) as process:
            assert stalled.wait(600)
            process.kill()
        release.set()
        traces = tmp_path / "out" / "traces.jsonl"
        finished = list(read_rows(traces))
        assert 0 < len(finished) < 12
        with traces.open("a") as file:
            file.write('{"id": "q11", "quest')
        assert main(arguments(12, *options, tutor="llm")) == 2
        assert main(arguments(12, *options, "--resume", "--head", 9, tutor="llm")) == 2
        assert main(arguments(12, *options, "--resume", tutor="llm")) == 0
        assert main(arguments(12, *options, tutor="llm", out="whole")) == 0
    rows = list(read_rows(traces))
    assert rows[: len(finished)] == finished
    assert len(rows) == 12
    assert (tmp_path / "out" / "sft.jsonl").read_bytes() == (tmp_path / "whole" / "sft.jsonl").read_bytes()


def test_an_outage_stops_the_run_and_costs_no_question(arguments, tmp_path, capsys):
    with ScriptedServer(lambda _: failure(401, "bad key")) as server:
        given = arguments(30, "--base-url", server.url, "--parallel", 2, tutor="llm")
        assert main(given) == 2
        assert "bad key" in capsys.readouterr().err
        server.script = teacher()
        assert main([*given, "--resume"]) == 0
    assert len(list(read_rows(tmp_path / "out" / "sft.jsonl"))) == 30


def test_questions_that_always_fail_do_not_keep_a_run_from_finishing(arguments, tmp_path):
    (tmp_path / "bad.csv").write_text("question,answer\n" + "Which is forbidden?,This\n" * 21)
    honest = teacher()

    def script(messages):
        return failure(400, "content filter") if "forbidden" in messages[-1]["content"] else honest(messages)

    with ScriptedServer(script) as server:
        options = ["--input", tmp_path / "bad.csv", "--base-url", server.url, "--parallel", 1]
        assert main(arguments(1, *options, tutor="llm")) == 2
        assert main(arguments(1, *options, "--resume", tutor="llm")) == 0
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["dropped"] == {"failure": 21}


def test_a_rate_limit_costs_no_question(arguments, tmp_path):
    honest, refusals = teacher(), [failure(429, "Rate limit reached")] * 4
    with ScriptedServer(lambda messages: refusals.pop() if refusals else honest(messages)) as server:
        assert main(arguments(1, "--base-url", server.url, "--recovery-share", 0, tutor="llm")) == 0
    assert not refusals and len(list(read_rows(tmp_path / "out" / "sft.jsonl"))) == 1


def test_a_silent_teacher_is_given_up_on_at_the_timeout(arguments, capsys):
    with ScriptedServer(lambda _: time.sleep(1) or "Too late.") as server:
        assert main(arguments(1, "--base-url", server.url, "--request-timeout", 0.2, tutor="llm")) == 2
    assert "in 0.2 s" in capsys.readouterr().err


def test_a_providers_model_teaches_with_the_papers_sampling(arguments, monkeypatch):
    with ScriptedServer(teacher()) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "mine")
        assert main(arguments(1, "--model", "openai:wise", tutor="llm")) == 0
    sent = {(each["model"], each["temperature"], each["top_p"]) for each in server.requests}
    assert (sent, server.authorization) == ({("wise", 0.6, 1.0), ("wise", 0, 1.0)}, "Bearer mine")


def test_a_teacher_that_refuses_a_sampling_setting_is_not_sent_it(arguments):
    honest = teacher()

    def script(messages):
        refuses = "top_p" in server.requests[-1]
        return failure(400, "Unsupported parameter: 'top_p'") if refuses else honest(messages)

    with ScriptedServer(script) as server:
        options = ["--base-url", server.url, "--extra-body", '{"temperature": 0.2}']
        assert main(arguments(1, *options, tutor="llm")) == 0
    assert ["top_p" in each for each in server.requests[:3]] == [True, False, False]
    assert {each["temperature"] for each in server.requests} == {0.2}


def test_a_resumed_run_keeps_what_it_stored_whatever_the_defaults_are(arguments, tmp_path, monkeypatch):
    (tmp_path / "prompt.txt").write_text("An older default.")
    older = ["--system-prompt", tmp_path / "prompt.txt", "--assist", "--head", 2, "--seed", 3]
    older += ["--tool-max-tokens", 300, "--recovery-share", 0.5, "--extra-body", '{"top_k": 7}']
    traces, rows = tmp_path / "out" / "traces.jsonl", tmp_path / "out" / "sft.jsonl"
    with ScriptedServer(teacher()) as server:
        assert main(arguments(3, "--base-url", server.url, *older, tutor="llm")) == 0
        whole = rows.read_bytes()
        traces.write_text(traces.read_text().splitlines(keepends=True)[0])
        monkeypatch.setattr("grepseek.training.data.teacher.PAPER_SAMPLING", {"temperature": 1.5})
        assert main(arguments(3, "--base-url", server.url, "--resume", tutor="llm")) == 0
    assert rows.read_bytes() == whole
    assert {(each["temperature"], each["top_k"]) for each in server.requests} == {(0.6, 7), (0, 7)}


def test_a_run_that_keeps_nothing_says_so(arguments, tmp_path):
    assert main(arguments(2, "--max-assistant-turns", 2)) == 1
    assert pq.read_table(tmp_path / "out" / "train.parquet").num_rows == 0


def test_benchmarks_come_from_their_train_split(hub, tmp_path):
    rows = write_questions(tmp_path / "train.jsonl", 2).read_bytes()
    hub.add("RUC-NLPIR/FlashRAG_datasets", "hotpotqa/train.jsonl", rows, kind="dataset")
    places = ["--corpus", str(write_corpus(tmp_path / "corpus.jsonl")), "--out-dir", str(tmp_path / "out")]
    assert main(["coldstart", "--tutor", "labels", "--datasets", "hotpotqa", *places]) == 0
    assert [row["id"] for row in read_rows(tmp_path / "out" / "sft.jsonl")] == ["hotpotqa_q0", "hotpotqa_q1"]


@pytest.mark.parametrize(
    ("tutor", "options", "message"),
    [
        ("llm", [], "needs a teacher"),
        ("llm", ["--model", "grepseek-tiny"], "a chat model that can follow instructions"),
        ("labels", ["--model", "m"], "uses no teacher"),
        ("labels", ["--max-assistant-turns", 1], "at least 2"),
        ("labels", ["--input", "plain.txt"], "has no gold answers"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(
    arguments, tmp_path, monkeypatch, capsys, tutor, options, message
):
    monkeypatch.chdir(tmp_path)
    Path("plain.txt").write_text("Who?\n")
    assert main(arguments(1, *options, tutor=tutor)) == 2
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("\n</think>", " Perhaps WÍNDHOEK.\n</think>", "secret before it was shown"),
        ('\\"Salt Road', '\\"piet-okonkwo', "secret before it was shown"),
        ('\\"Salt Road', '\\"1967', "search word that was never shown"),
        ("\n</think>", ' It says "a fine film".\n</think>', "quotation that was never shown"),
    ],
)
def test_the_separate_leak_check_finds_planted_leaks(arguments, tmp_path, old, new, finding):
    assert main(arguments(1, "--recovery-share", 0)) == 0
    paths = tmp_path / "out", tmp_path / "questions.jsonl"
    assert leak_check(*paths).returncode == 0
    (row,) = read_rows(paths[0] / "sft.jsonl")
    row["messages"][2]["content"] = row["messages"][2]["content"].replace(old, new)
    (paths[0] / "sft.jsonl").write_text(json.dumps(row) + "\n")
    assert finding in leak_check(*paths).stdout


@pytest.mark.parametrize("mode", [[], ["--assist"]])
def test_real_questions_give_most_trajectories_and_no_leak(shared, real_corpus, tmp_path, mode):
    names = ("hotpotqa", "2wikimultihopqa", "popqa", "nq", "musique")
    files = [str(shared / "data" / "questions" / name / "train.jsonl") for name in names]
    options = ["--corpus", str(real_corpus), "--out-dir", str(tmp_path), "--sample", "30", *mode]
    assert main(["coldstart", "--tutor", "labels", "--input", *files, *options]) == 0
    assert (
        min(each["yield"] for each in json.loads((tmp_path / "summary.json").read_text())["sets"].values())
        >= 0.5
    )
    checked = leak_check(tmp_path, *files)
    assert checked.returncode == 0, checked.stdout


def test_brief_is_carried_on_by_training(arguments, tmp_path, capsys):
    assert main(arguments(2, "--brief", "--assist")) == 0
    capsys.readouterr()
    assert main(["train", "sft", "--recipe", "cpu", "--input", str(tmp_path / "out"), "--dry-run"]) == 0
    episode = json.loads(capsys.readouterr().out)["episode"]
    assert (episode["assist"], episode["brief"]) == (True, True)
