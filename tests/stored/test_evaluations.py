"""Evaluations that a kill cut short after two of their three questions, and reports of runs."""

import hashlib
from pathlib import Path

import pytest

from tests import scripted
from tests.stored import chat
from tests.stored.support import (
    PREDICTIONS,
    command_of,
    losses,
    read_json,
    read_rows,
    run,
    settings_of,
    steady,
)

EVALS = [
    ("eval-documents", chat.agent, "assisted", "native"),
    ("eval-raw", chat.raw_agent, "exact", "text"),
    ("eval-lines", chat.agent, "exact", "text"),
]
# Each of these is also stored as NAME-finished.
RESUMED = ["eval-exact", "eval-assisted", "eval-chosen"]


def finish(name, script):
    """Resumes the run, checks that it went on as it began, and gives the row that was added."""
    rows = Path(name, PREDICTIONS)
    before = rows.read_bytes()
    with scripted.ScriptedServer(script) as server:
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


def test_a_stopped_eval_is_finished_though_its_documents_are_now_cut_otherwise(samples):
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
    with scripted.ScriptedServer(chat.agent) as server:
        assert run(*command_of(name, server.url), "--resume") == 2
    assert server.requests == []
    assert Path(name, PREDICTIONS).read_bytes() == before


def by_id(path):
    rows = read_rows(path)
    assert len({row["id"] for row in rows}) == len(rows)
    return {row["id"]: row for row in rows}


@pytest.mark.parametrize("name", RESUMED)
def test_a_stopped_eval_is_finished_as_38ae881_finished_it(samples, name):
    # One question failed, one was answered, and the kill came before the third.
    before, stored = by_id(f"{name}/{PREDICTIONS}"), settings_of(name)
    with scripted.ScriptedServer(chat.agent) as server:
        assert run(*command_of(name, server.url), "--resume") == 0

    finished = by_id(f"{name}-finished/{PREDICTIONS}")
    conversations = [finished[key]["messages"][:length] for key in ("bridge", "abbey") for length in (2, 4)]
    assert [request["messages"] for request in server.requests] == conversations
    sampling = {"temperature": stored["temperature"], "top_p": stored["top_p"]}
    sampling |= {"model": stored["model"], "max_tokens": stored["max_tokens_per_turn"]}
    for request in server.requests:
        assert {key: request.get(key) for key in sampling} == sampling
        assert "tools" not in request
        prompt = request["messages"][0]["content"]
        assert hashlib.sha256(prompt.encode()).hexdigest() == stored["system_prompt_sha256"]

    after = by_id(f"{name}/{PREDICTIONS}")
    assert after["light"] == before["light"]
    assert losses(steady(finished), steady(after)) == []
    for file in ("overall.json", "questions/summary.json"):
        assert losses(steady(read_json(f"{name}-finished/{file}")), steady(read_json(f"{name}/{file}"))) == []


@pytest.mark.parametrize(
    "change", ["--assist", "--temperature 0.9", "--system-prompt prompt.txt", "--limit 2"]
)
def test_a_stopped_eval_refuses_other_settings(samples, change):
    before = Path("eval-exact", PREDICTIONS).read_bytes()
    with scripted.ScriptedServer(chat.agent) as server:
        assert run(*command_of("eval-exact", server.url), "--resume", *change.split()) == 2
    assert server.requests == []
    assert Path("eval-exact", PREDICTIONS).read_bytes() == before


@pytest.mark.parametrize(
    "folders",
    [
        *("eval-documents", "eval-raw", "eval-lines", "eval-recut"),
        *RESUMED,
        *(f"{name}-finished" for name in [*RESUMED, "coldstart-labels", "coldstart-brief", "coldstart-llm"]),
        "eval-exact-finished eval-assisted-finished",
    ],
)
def test_report_opens_a_run(samples, folders):
    assert run("report", *folders.split()) == 0
    page = Path(folders.split()[0], "report.html").read_text(encoding="utf-8")
    assert "Who built Harrow Light?" in page and "Tomas Ferrick" in page
