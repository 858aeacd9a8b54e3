"""The model and the user are told of the files that could not be read, however the folder was opened."""

import json
from contextlib import contextmanager

import pytest

import grepseek
from grepseek import Agent, Trajectory, open_corpus
from grepseek.cli.main import main
from tests.folders import pdf, records, write_folder
from tests.scripted import ScriptedModel, ScriptedServer, answer, call
from tests.serving.server import Server
from tests.serving.test_mcp import session

pytestmark = pytest.mark.usefixtures("no_opening_search")

QUESTION = "When does the lease end?"
SCRIPT = [call("rg -F lease corpus.jsonl"), call("rg -F ends corpus.jsonl"), answer("2025")]


@pytest.fixture
def notes(tmp_path):
    photos = dict.fromkeys(["new_lease_p1.jpg", "beach.jpg"], b"\xff\xd8\xff\0")
    hidden = dict.fromkeys([".lease.md", "id_rsa"], "x")
    files = {"old lease.md": "The lease ends in 2025.", "scan0042.pdf": pdf(None)}
    return write_folder(tmp_path / "notes", files | photos | hidden)


@contextmanager
def opened(notes, how):
    if how == "served":
        with Server(notes) as server:
            yield grepseek.connect(server.url)
    else:
        with open_corpus(notes, watch=how == "watched") as corpus:
            yield corpus


@pytest.mark.parametrize("how", ["plain", "watched", "served"])
def test_every_way_of_opening_tells_the_model_once(notes, how):
    with opened(notes, how) as corpus:
        for settings in ({}, {"assist": True}, {"cite": True}):
            trajectory = Agent(corpus, ScriptedModel(SCRIPT), **settings).ask(QUESTION)
            first, second = (json.loads(turn.content).get("notice", "") for turn in trajectory.tool_calls)
            assert "scan0042.pdf (it has no text, and OCR found none" in first and "scan0042" not in second
            assert [each["file"] for each in trajectory.unread.files] == ["new_lease_p1.jpg", "scan0042.pdf"]
    assert Trajectory.from_row(trajectory.to_row()).unread == trajectory.unread
    assert "scan0042.pdf" in grepseek.as_markdown([trajectory])


def test_a_raw_search_says_what_it_cannot_convert(notes):
    with open_corpus(notes, raw=True) as corpus:
        trajectory = Agent(corpus, ScriptedModel([call("rg lease"), answer("2025")])).ask(QUESTION)
    assert "scan0042.pdf (a raw search does not read PDF" in trajectory.tool_calls[0].content


def test_a_brief_model_gets_the_messages_that_it_was_trained_on(notes):
    with open_corpus(notes) as corpus:
        trajectory = Agent(corpus, ScriptedModel(SCRIPT), assist=True, brief=True).ask(QUESTION)
    assert list(json.loads(trajectory.tool_calls[0].content)) == ["stdout"] and trajectory.unread


def test_of_many_those_that_fit_the_question_are_named(notes):
    write_folder(notes, {f"a{n:02}.pdf": pdf(None) for n in range(20)} | {"z/Leases.pdf": pdf(None)})
    with open_corpus(notes) as corpus:
        unread = Agent(corpus, ScriptedModel(SCRIPT)).ask(QUESTION).unread
    assert {each["file"] for each in unread.files[:2]} == {"z/Leases.pdf", "new_lease_p1.jpg"}
    assert (len(unread.files), unread.lines()[-1]) == (10, "and 13 more")


@pytest.mark.parametrize("ending", [answer("2025"), answer("The documents do not say."), "no action"])
@pytest.mark.parametrize("cite", [[], ["--cite"]])
def test_an_answer_and_a_decline_name_them(notes, capsys, ending, cite):
    with ScriptedServer([SCRIPT[0], ending, ending]) as server:
        ask = ["ask", QUESTION, "--corpus", str(notes), "--base-url", server.url, "--no-rerank", *cite]
        main(ask)
        assert "\n  scan0042.pdf: it has no text, and OCR found none" in "".join(capsys.readouterr())
        main([*ask, "--json"])
    assert json.loads(capsys.readouterr().out)["unread"][1]["file"] == "scan0042.pdf"


def test_an_evaluation_records_them(notes, tmp_path):
    write_folder(tmp_path, {"q.csv": f"question,answer\n{QUESTION},2027\n"})
    with open_corpus(notes) as corpus:
        grepseek.evaluate(Agent(corpus, ScriptedModel(SCRIPT)), tmp_path / "q.csv", tmp_path / "run")
    [row] = records(tmp_path / "run/q/predictions.jsonl")
    assert "scan0042.pdf" in row["messages"][3]["content"] and len(row["unread"]) == 2


def test_find_and_mcp_name_them(notes, caplog):
    open_corpus(notes).close()
    caplog.clear()
    assert main(["find", "lease", "--corpus", str(notes), "--no-rerank"]) == 0
    assert "scan0042.pdf" in caplog.text

    async def talk(tools, use):
        asked = {"find": {"words": "lease"}, "shell": {"command": "rg lease"}, "ask": {"question": QUESTION}}
        for tool, arguments in asked.items():
            assert "scan0042.pdf" in (await use(tool, **arguments))[1]

    with ScriptedServer(SCRIPT) as server:
        session(["--corpus", notes, "--base-url", server.url, "--no-rerank"], talk)
