import json
import os
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from grepseek.cli.main import main
from grepseek.models import released
from grepseek.runs.attempts import MAX_FAILURES_IN_A_ROW
from grepseek.runs.benchmarks import BENCHMARKS, REPOSITORY
from grepseek.runtime.encoders import cross_encoder
from tests.models.test_released import PROMPT, parquet
from tests.scripted import ScriptedServer, answer, call, failure


def number_of(messages):
    return int(messages[1]["content"].split()[-1])


def reader(messages):
    """Looks the item up and answers with what the search showed, but gets each fourth half right."""
    number = number_of(messages)
    if len(messages) == 2:
        return call(f"rg -F 'item {number} ' corpus.jsonl | head -n 1")
    found = json.loads(messages[-1]["content"])["stdout"].split()[-1]
    return answer(found if number % 4 else f"{found} maybe maybe")


def question_rows(count):
    rows = ({"id": str(n), "question": f"Code of item {n}", "answer": f"code{n}"} for n in range(count))
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GREPSEEK_CORPUS_ROOT", str(tmp_path))
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
    (tmp_path / "wiki_corpus.jsonl").write_text("".join(f"item {n} has code{n}\n" for n in range(200)))
    (tmp_path / "q.jsonl").write_text(question_rows(8))
    return tmp_path


def arguments(server, *more):
    return ["eval", "--input", "q.jsonl", "--out-dir", "out", "--base-url", server.url, *more]


def rows(folder, name="q"):
    return [
        json.loads(line) for line in (folder / "out" / name / "predictions.jsonl").read_bytes().splitlines()
    ]


def test_the_references_flags_give_the_references_files(folder, capsys):
    with ScriptedServer(reader) as server:
        flags = (
            f"--host 127.0.0.1 --port {server.server_port} --api_key secret --model scripted --input q.jsonl "
            f"--limit 4 --offset=2 --out_dir out --cache_dir c --corpus_dir {folder} --max_assistant_turns 3 "
            "--max_tokens_per_turn 99 --tool_max_tokens 50 --tool_timeout 600 --temperature 0 --top_p 0.9 "
            "--parallel 2"
        )
        assert main(["eval", *flags.split()]) == 0
    assert server.authorization == "Bearer secret"
    assert {(sent["temperature"], sent["top_p"], sent["max_tokens"]) for sent in server.requests} == {
        (0, 0.9, 99)
    }

    by_id = {row["id"]: row for row in rows(folder)}
    assert {key: (row["em"], row["f1"]) for key, row in by_id.items()} == {
        "2": (True, 1),
        "3": (True, 1),
        "4": (False, 0.5),
        "5": (True, 1),
    }
    assert (by_id["2"]["gold_answers"], by_id["2"]["finish_reason"]) == (["code2"], "answer")

    summary = json.loads((folder / "out/q/summary.json").read_text())
    expected = {"dataset": "q", "model": "scripted", "split": None, "n_total": 4, "n_scored": 4, "em": 0.75}
    assert (
        summary.items() >= {**expected, "f1": 0.875, "stop_reasons": {"answer": 4}, "mode": "exact"}.items()
    )
    assert summary["timing"]["n_tool_calls"] == {"sum": 4} | dict.fromkeys(
        ["mean", "median", "p90", "p99", "min", "max"], 1
    )
    overall = json.loads((folder / "out/overall.json").read_text())
    assert overall["per_dataset"]["q"].items() >= {"em": 0.75, "f1": 0.875, "n": 4}.items()
    assert (overall["datasets"], overall["micro_f1"], overall["n_scored_total"]) == (["q"], 0.875, 4)
    assert "0.8750 (0.625-1.000)" in capsys.readouterr().out
    assert "secret" not in (folder / "out/run.json").read_text()


def test_all_benchmarks_with_the_released_checkpoints_prompt_and_the_papers_settings(folder, hub, capsys):
    for count, (name, benchmark) in enumerate(BENCHMARKS.items(), 1):
        hub.add(REPOSITORY, f"{name}/{benchmark.split}.jsonl", question_rows(count).encode())
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    hub.add(released.CHECKPOINT, "tokenizer.json", tokenizer.to_str().encode(), kind="model")
    command = ["eval", "--datasets", "all", "--out-dir", "out"]
    with ScriptedServer(reader, models=["grepseek"]) as server:
        assert main([*command, "--port", str(server.server_port)]) == 2
        assert "system prompt with --system-prompt" in capsys.readouterr().err
        assert server.requests == []
        hub.add(released.SFT_DATA, "train.parquet", parquet())
        assert main([*command, "--port", str(server.server_port)]) == 0

    assert {sent["messages"][0]["content"] for sent in server.requests} == {PROMPT}
    assert {(sent["temperature"], sent["top_p"], sent.get("max_tokens")) for sent in server.requests} == {
        (0.6, 1, None)
    }
    assert [(row["id"], row["tool_output_unit"]) for row in rows(folder, "nq")] == [("nq_0", "tokens")]
    overall = json.loads((folder / "out/overall.json").read_text())
    assert overall["micro_em"] == pytest.approx(18 / 28)
    assert overall["macro_em"] == pytest.approx((0 + 1 / 2 + 2 / 3 + 3 / 4 + 3 / 5 + 4 / 6 + 5 / 7) / 7)
    assert "paper" not in capsys.readouterr().out


def test_questions_with_no_gold_are_answered_and_not_scored(folder, capsys):
    (folder / "mine").mkdir()
    (folder / "mine/q.txt").write_text("Item 1\nItem 2\n")
    with ScriptedServer(reader) as server:
        assert main(arguments(server, "--input", "mine/q.txt", "--sample", "2", "--seed", "5")) == 0
    assert {(row["prediction"], "f1" in row) for row in rows(folder, "mine-q")} == {
        ("code1", False),
        ("code2", False),
    }
    assert json.loads((folder / "out/overall.json").read_text())["n_scored_total"] == 2
    assert "not scored" in capsys.readouterr().out


def test_no_eval_and_assist_are_recorded(folder):
    with ScriptedServer([answer("code1")]) as server:
        assert main(arguments(server, "--no_eval", "--assist", "--max_tokens_per_turn", "0")) == 0
    assert "max_tokens" not in server.requests[0]
    assert {("f1" in row, row["mode"]) for row in rows(folder)} == {(False, "assisted")}
    overall = json.loads((folder / "out/overall.json").read_text())
    assert (overall["micro_f1"], overall["mode"]) == (None, "assisted")


def test_a_bad_row_is_named_before_any_work(folder, capsys):
    (folder / "q.jsonl").write_text(question_rows(3) + "{oops\n")
    with ScriptedServer(reader) as server:
        assert main(arguments(server, "--limit", "1")) == 2
    assert "q.jsonl, line 4" in capsys.readouterr().err
    assert server.requests == []
    assert not (folder / "out").exists()


def test_a_run_is_neither_overwritten_nor_resumed_with_other_settings(folder, capsys):
    def refused(*more):
        assert main(arguments(server, *more)) == 2
        return capsys.readouterr().err

    with ScriptedServer(reader) as server:
        assert main(arguments(server)) == 0
        before = rows(folder)
        assert "add --resume" in refused()
        assert "temperature was 0.6 and is now 1.0" in refused("--resume", "--temperature", "1")
        assert 'mode was "exact" and is now "assisted"' in refused("--resume", "--assist")
        assert 'model was "scripted"' in refused("--resume", "--model", "other")
        (folder / "moved.jsonl").write_text((folder / "wiki_corpus.jsonl").read_text())
        assert main(arguments(server, "--resume", "--corpus", "moved.jsonl", "--parallel", "3")) == 0
        (folder / "other.jsonl").write_text((folder / "moved.jsonl").read_text().replace("code9", "code0"))
        assert "the corpus has other text" in refused("--resume", "--corpus", "other.jsonl")
        (folder / "q.jsonl").write_text(question_rows(8).replace("code7", "seven"))
        assert "sets.q.questions_sha256" in refused("--resume")
    assert rows(folder) == before
    assert len(server.requests) == 16


def test_after_a_kill_in_mid_line_every_question_has_one_row(folder):
    (folder / "q.jsonl").write_text(question_rows(120))
    predictions = folder / "out/q/predictions.jsonl"
    mended = threading.Event()

    def flaky(messages):
        number = number_of(messages)
        if number == 3 and not mended.is_set():
            return failure(500, "the GPU fell off the bus")
        if number == 5:
            return failure(400, "This model's maximum context length is 16384 tokens")
        if number >= 60:
            mended.wait()
        return reader(messages)

    with ScriptedServer(flaky) as server:
        command = [sys.executable, "-m", "grepseek", *arguments(server, "--parallel", "8")]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                while not predictions.exists() or predictions.read_bytes().count(b"\n") < 59:
                    assert process.poll() is None
                    time.sleep(0.05)
                assert main(arguments(server, "--resume")) == 2, "a second writer is refused"
            finally:
                process.kill()
        os.truncate(predictions, predictions.read_bytes().rindex(b"\n") - 40)
        kept = [json.loads(line) for line in predictions.read_bytes().splitlines()[:-1]]
        kept = [row for row in kept if row["id"] != "3"]
        mended.set()
        server.requests.clear()
        assert main(arguments(server, "--resume")) == 0

    final = rows(folder)
    assert sorted(int(row["id"]) for row in final) == list(range(120))
    assert final[: len(kept)] == kept
    assert not {str(number_of(sent["messages"])) for sent in server.requests} & {row["id"] for row in kept}
    assert Counter(row["stop_reason"] for row in final) == {"answer": 119, "context_overflow": 1}
    assert json.loads((folder / "out/overall.json").read_text())["micro_em"] == 89 / 120


def test_an_outage_stops_the_run_and_leaves_no_zeros(folder, capsys):
    (folder / "q.jsonl").write_text(question_rows(200))
    with ScriptedServer(lambda m: reader(m) if number_of(m) < 10 else failure(503, "down\x1b[2J")) as server:
        assert main(arguments(server, "--parallel", "1")) == 2
        assert max(number_of(sent["messages"]) for sent in server.requests) == 9 + MAX_FAILURES_IN_A_ROW
        assert "503: down\\x1b[2J. Finished rows are kept" in capsys.readouterr().err
    assert [row["stop_reason"] for row in rows(folder)] == ["answer"] * 10
    assert not (folder / "out/overall.json").exists()


def test_a_run_in_which_nothing_worked_can_be_started_again(folder, capsys):
    with ScriptedServer([failure(404, "no such model")]) as server:
        assert main(arguments(server, "--model", "typo")) == 2
    assert "no such model. Nothing was written" in capsys.readouterr().err
    with ScriptedServer(reader) as server:
        assert main(arguments(server)) == 0


def test_questions_that_always_fail_keep_their_rows_through_a_resume(folder, caplog):
    (folder / "q.jsonl").write_text(question_rows(60))
    with ScriptedServer(lambda m: failure(403, "filtered") if number_of(m) % 2 else answer("x")) as server:
        for more in ([], ["--resume"]):
            caplog.clear()
            assert main(arguments(server, "--parallel", "1", *more)) == 0
            assert Counter(row["finish_reason"] for row in rows(folder)) == {"answer": 30, "api_error": 30}
            assert "30 questions unanswered" in caplog.text
    with ScriptedServer([failure(403, "now nothing works")]) as server:
        assert main(arguments(server, "--parallel", "1", "--resume")) == 2
    assert len(server.requests) == MAX_FAILURES_IN_A_ROW + 1


def test_hundreds_are_in_flight_over_several_servers(folder):
    (folder / "q.jsonl").write_text(question_rows(200))
    together = threading.Barrier(200, timeout=600)

    def patient(_):
        together.wait()
        return answer("x")

    with ScriptedServer(patient) as first, ScriptedServer(patient) as second:
        assert main(arguments(first, "--base_url", second.url, "--parallel", "200")) == 0
    assert (len(first.requests), len(second.requests), len(rows(folder))) == (100, 100, 200)


def test_a_missing_corpus_says_how_to_get_it(capsys):
    assert main(["eval", "--datasets", "all", "--corpus_dir", "nowhere"]) == 2
    assert "grepseek corpus download" in capsys.readouterr().err


def test_searches_that_timed_out_are_counted_and_warned_of(folder, caplog):
    with ScriptedServer([call("awk 'BEGIN { while (1); }'"), answer("x")]) as server:
        assert main(arguments(server, "--limit", "2", "--tool-timeout", "0.05")) == 0
    assert json.loads((folder / "out/q/summary.json").read_text())["n_timed_out_calls"] == 2
    assert "2 searches timed out" in caplog.text


def test_an_out_dir_that_is_a_file_is_refused(capsys):
    with ScriptedServer(reader) as server:
        assert main(arguments(server, "--out-dir", "q.jsonl")) == 2
    assert "q.jsonl is a file" in capsys.readouterr().err


@pytest.mark.parametrize(("flag", "warnings"), [("--rerank", 1), ("--no-rerank", 0)])
def test_a_run_that_cannot_rerank_says_so_once(folder, hub, monkeypatch, caplog, flag, warnings):
    monkeypatch.setattr(cross_encoder, "_shared", cross_encoder.CrossEncoder())
    lines = (f"The item with the number {n} is kept in the store, and has code{n}\n" for n in range(8))
    (folder / "wiki_corpus.jsonl").write_text("".join(lines))

    def script(messages):
        return call("rg -F item corpus.jsonl | head -n 2") if len(messages) == 2 else answer("code")

    with ScriptedServer(script) as server:
        assert main(arguments(server, "--assist", flag)) == 0
    assert caplog.text.count("not reranked: cannot fetch") == warnings
