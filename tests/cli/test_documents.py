import json
import logging

import pytest

from grepseek.cli.main import main
from tests.folders import pdf, records, write_folder
from tests.scripted import ScriptedServer, answer, call


@pytest.fixture
def notes(tmp_path):
    files = {"q3/plan.pdf": pdf(["Plan."], ["The budget is 40 million."]), "trip.md": "# Trip\n\nParis in Q3"}
    return write_folder(tmp_path / "notes", files | {"old\x1b.txt": b"caf\xe9"})


@pytest.fixture
def grepseek(capsys, caplog):
    caplog.set_level(logging.INFO, "grepseek")

    def run(*arguments):
        caplog.clear()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return status, out, caplog.text + err

    return run


def test_build_names_what_it_could_not_read_every_time(grepseek, notes, tmp_path):
    out = tmp_path / "new" / "corpus.jsonl"
    for read in (3, 0):
        status, printed, said = grepseek("corpus", "build", notes, "--out", out)
        assert (status, printed) == (0, f"{out}\n")
        assert "old\\x1b.txt: its encoding is not UTF-8" in said
        assert f"3 passages from 2 files; {read} new or changed" in said
    assert [record["id"] for record in records(out)] == ["q3/plan.pdf#1", "q3/plan.pdf#2", "trip.md#1"]


def test_an_answer_comes_with_its_file_and_page(grepseek, notes):
    with ScriptedServer([call("rg -F budget corpus.jsonl"), answer("40 million")]) as server:
        ask = ("ask", "What is the budget?", "--corpus", notes, "--base-url", server.url)
        _, out, said = grepseek(*ask)
        row = json.loads(grepseek(*ask, "--json")[1])
    assert out == "40 million\n"
    assert "Sources:\n  q3/plan.pdf, page 2 (plan): The budget is 40 million.\nNot read, and" in said
    assert "[q3/plan.pdf, page 2]" in row["messages"][2]["content"]
    assert row["sources"] == [
        {
            "id": "q3/plan.pdf#2",
            "file": "q3/plan.pdf",
            "page": 2,
            "title": "plan",
            "text": "The budget is 40 million.",
        }
    ]


def test_an_answer_with_no_source_says_so(grepseek, notes):
    with ScriptedServer([call("rg -F budget corpus.jsonl"), answer("Paris")]) as server:
        assert (
            "No passage that the model saw holds"
            in grepseek("ask", "?", "--corpus", notes, "--base-url", server.url)[2]
        )


def test_eval_on_raw_files_has_sources_and_notices_a_changed_folder(grepseek, notes, tmp_path):
    write_folder(tmp_path, {"q.txt": "Where?"})
    with ScriptedServer([call("grep -in paris *.md | grep Q3"), answer("Paris")]) as server:
        run = ("eval", "--input", tmp_path / "q.txt", "--corpus", notes, "--raw", "--base-url", server.url)
        run += ("--out-dir", tmp_path / "run", "--resume")
        assert [grepseek(*run)[0], grepseek(*run)[0]] == [0, 0]
        write_folder(notes, {"trip.md": "Rome"})
        status, _, said = grepseek(*run)
    assert status == 2
    assert "corpus" in said
    [row] = records(tmp_path / "run/q/predictions.jsonl")
    assert row["sources"] == [{"file": "trip.md", "line": 3, "title": "", "text": "Paris in Q3"}]
    assert "the files of a folder" in row["messages"][0]["content"]
    assert "corpus.jsonl" not in row["messages"][0]["content"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("search ls --corpus notes/absent.md --raw", "there is no folder or file notes/absent.md"),
        ("search ls --corpus notes --corpus unix:s", "cannot be searched together with another corpus"),
        ("search ls --corpus empty", "has no text to search"),
        ("corpus build absent", "there is no folder or file absent"),
        ("corpus build notes --out empty", "is not a file"),
        ("corpus build notes --fields a", "needs --out"),
    ],
)
def test_a_mistake_is_explained(grepseek, notes, monkeypatch, arguments, message):
    monkeypatch.chdir(write_folder(notes.parent, {"empty/.hidden": "text"}))
    status, _, said = grepseek(*arguments.split())
    assert status == 2
    assert message in said


def test_a_lone_file_is_searched_as_a_document_or_raw(grepseek, notes):
    status, printed, _ = grepseek("search", "rg -F budget corpus.jsonl", "--corpus", notes / "q3/plan.pdf")
    assert status == 0 and "The budget is 40 million." in printed
    assert grepseek("search", "ls", "--corpus", notes / "trip.md", "--raw")[:2] == (0, "trip.md\n")
