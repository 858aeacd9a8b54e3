"""Evaluations that a kill cut short, after two of their three questions."""

from pathlib import Path

import pytest

from tests.release import chat
from tests.release.support import read_json, read_rows, run
from tests.stored.support import PREDICTIONS, command_of, raw_agent

EVALS = [
    ("eval-documents", chat.agent, "assisted", "native"),
    ("eval-raw", raw_agent, "exact", "text"),
    ("eval-lines", chat.agent, "exact", "text"),
]


def finish(name, script):
    """Resumes the run, checks that it went on as it began, and gives the row that was added."""
    rows = Path(name, PREDICTIONS)
    before = rows.read_bytes()
    with chat.ChatServer(script) as server:
        assert run(*command_of(name, server.url), "--resume") == 0

    assert rows.read_bytes().startswith(before)
    first, second, added = read_rows(rows)
    assert [row["id"] for row in (first, second, added)] == ["bridge", "light", "abbey"]
    assert [chat.subject_of(request["messages"]) for request in server.requests] == ["Quillon Abbey"] * 2
    for request in server.requests:
        assert request["messages"][0] == first["messages"][0] and request["temperature"] == 0.6
    # The script knows the answer anyway, so only the result shows that the search worked.
    assert "above the salt marsh" in added["turns"][1]["content"]
    overall = read_json(f"{name}/overall.json")
    assert (added["prediction"], overall["n_scored_total"], overall["micro_em"]) == ("Renée Dask", 3, 1)
    return added


@pytest.mark.parametrize(("name", "script", "mode", "tool_format"), EVALS, ids=[each[0] for each in EVALS])
def test_a_stopped_eval_is_finished_as_it_began(samples, name, script, mode, tool_format):
    added = finish(name, script)
    assert (added["mode"], added["tool_format"]) == (mode, tool_format)


def test_an_eval_of_the_first_release_is_finished_though_its_documents_are_now_cut_otherwise(samples):
    assert finish("eval-recut", chat.agent)["mode"] == "exact"


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("eval-documents", "archive/abbey.md"),
        ("eval-raw", "landmarks/abbey.md"),
        ("eval-lines", "corpus.jsonl"),
        ("eval-recut", "landmarks/abbey.md"),
    ],
)
def test_a_stopped_eval_refuses_a_corpus_that_was_edited(samples, name, file):
    before = Path(name, PREDICTIONS).read_bytes()
    Path(file).write_bytes(Path(file).read_bytes().replace(b"salt marsh", b"peat marsh"))
    with chat.ChatServer() as server:
        assert run(*command_of(name, server.url), "--resume") == 2
    assert server.requests == []
    assert Path(name, PREDICTIONS).read_bytes() == before


@pytest.mark.parametrize("name", ["eval-documents", "eval-raw", "eval-lines", "eval-recut"])
def test_report_opens_a_stopped_eval(samples, name):
    assert run("report", name) == 0
    page = Path(name, "report.html").read_text(encoding="utf-8")
    assert "Who built Harrow Light?" in page and "Tomas Ferrick" in page
