"""A run never searches its own questions or rows, and is resumed only on the corpus that it began with."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

import grepseek
from grepseek import Agent, GrepSeekError, evaluate, open_corpus
from grepseek.cli.main import main
from grepseek.corpus.documents import cutting
from grepseek.search.documents import records as stored_records
from tests.folders import records, write_folder
from tests.scripted import ScriptedModel, ScriptedServer, answer, call
from tests.serving.server import Server

QUESTIONS = "question,answer\nWhen does the lease end?,GOLD\n"
SCRIPT = [call("rg -i 'lease|gold' corpus.jsonl"), call("rg -i 'lease|gold'"), answer("May")]
LONG = "".join(f"Line {n} of a long text is here.\n" for n in range(20_000))


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(
        write_folder(tmp_path / "home", {"lease.md": "The lease ends in May.", "q.csv": QUESTIONS})
    )
    return Path()


@pytest.mark.parametrize("out", ["runs/eval", "."])
@pytest.mark.parametrize("raw", [[], ["--raw"]])
def test_eval_in_its_own_corpus_shows_no_gold_and_resumes(home, raw, out):
    with ScriptedServer(SCRIPT) as server:
        run = ["eval", "--input", "q.csv", "--corpus", ".", "--base-url", server.url, *raw]
        assert main([*run, "--out-dir", out]) == main(["report", out]) == 0
        assert main([*run, "--out-dir", out, "--resume"]) == main([*run, "--out-dir", "second"]) == 0
    sent = json.dumps(server.requests)
    assert "ends in May" in sent and "GOLD" not in sent and "predictions" not in sent


@pytest.mark.parametrize("options", [{}, {"watch": True}, {"raw": True}])
def test_a_corpus_that_is_already_open_leaves_the_questions_out(home, options):
    model = ScriptedModel(SCRIPT)
    with open_corpus(".", **options) as corpus, open_corpus(".", **options) as other:
        evaluate(Agent(corpus, model), "q.csv", "run")
        assert b"GOLD" in other.run("rg GOLD" if options.get("raw") else "rg GOLD corpus.jsonl").stdout
    assert "ends in May" in str(model.conversations) and "GOLD" not in str(model.conversations)


def test_a_cold_start_does_not_find_its_answers_in_its_questions(home):
    write_folder(home, {"q.csv": "question,answer\nWho is the landlord of the flat?,Ada Quill\n"})
    assert grepseek.cold_start(".", "q.csv", "runs/cold")["kept"] == 0
    assert grepseek.cold_start(".", "q.csv", "runs/cold", resume=True)["kept"] == 0


@pytest.mark.parametrize("how", ["served", "served raw", "built", "itself"])
def test_a_corpus_that_cannot_leave_them_out_is_refused(home, tmp_path, how):
    def refused(corpus, questions="q.csv"):
        with pytest.raises(GrepSeekError, match=r"shown the gold answers|both the questions"):
            evaluate(Agent(corpus, ScriptedModel(SCRIPT)), questions, tmp_path / "run")

    if how == "itself":
        write_folder(home, {"q.jsonl": '{"question": "When?", "answer": "May"}\n'})
        refused(open_corpus("q.jsonl"), "q.jsonl")
    elif how == "built":
        assert main(["corpus", "build", ".", "--out", "../built.jsonl"]) == 0
        refused(open_corpus("../built.jsonl"))
    else:
        raw = ["--raw"] * how.endswith("raw")
        with Server(home.absolute(), *raw) as server:
            refused(grepseek.connect(server.url))
        with Server(home.absolute(), *raw, "--exclude", "q.csv") as server:
            evaluate(Agent(grepseek.connect(server.url), ScriptedModel(SCRIPT)), "q.csv", tmp_path / "run")


def test_a_run_may_not_hide_the_documents_of_its_folder(home):
    write_folder(home, {"letters/a.md": "Dear Ann", "out/eval.log": "started"})
    with open_corpus(".") as corpus:
        with pytest.raises(GrepSeekError, match=r"letters has documents of the corpus, such as a\.md"):
            evaluate(Agent(corpus, ScriptedModel(SCRIPT)), "q.csv", "letters")
        evaluate(Agent(corpus, ScriptedModel(SCRIPT)), "q.csv", "out")


def test_a_run_in_the_corpus_itself_may_not_hide_a_folder_that_has_its_sets_name(home):
    with (
        open_corpus(write_folder(home, {"q/a.md": "Dear Ann"})) as corpus,
        pytest.raises(GrepSeekError, match=r"a\.md"),
    ):
        evaluate(Agent(corpus, ScriptedModel(SCRIPT)), "q.csv", ".")


def test_a_run_keeps_its_corpus_while_others_open_the_folder(tmp_path):
    notes = (
        write_folder(tmp_path, {"q.csv": f"{QUESTIONS}And then?,x\n", "notes/a.md": "It ends in June."})
        / "notes"
    )

    def script(messages):
        if len(messages) > 2:
            return answer("June")
        write_folder(notes, {"a.md": "It ends in July."})
        open_corpus(tmp_path, raw=True).close()
        with open_corpus(notes) as other:
            assert b"July" in other.run("cat corpus.jsonl").stdout
        return call("cat corpus.jsonl")

    with open_corpus(notes) as corpus:
        evaluate(Agent(corpus, ScriptedModel(script)), tmp_path / "q.csv", tmp_path / "run", parallel=1)
    assert [
        "in June" in row["messages"][3]["content"] for row in records(tmp_path / "run/q/predictions.jsonl")
    ] == [True] * 2
    with open_corpus(notes) as corpus:
        assert corpus.path.read_bytes().count(b"July") == 1
    entries = [entry.folder for entry in grepseek.cache_entries() if notes in entry.sources]
    assert not any(b"June" in (folder / "corpus.jsonl").read_bytes() for folder in entries)


def test_made_questions_stay_outside_a_corpus_that_is_already_open(home):
    with open_corpus(".") as corpus, pytest.raises(GrepSeekError, match="inside the corpus"):
        grepseek.make_questions(corpus, "made", teacher=ScriptedModel([]))


@pytest.fixture
def run(tmp_path):
    """Runs or resumes an evaluation on a corpus."""
    write_folder(
        tmp_path, {"q.csv": QUESTIONS, "notes/long.txt": LONG, "notes/a.md": "A", "lines.jsonl": LONG}
    )

    def run(location, **options):
        with open_corpus(location if "://" in str(location) else tmp_path / location, **options) as corpus:
            evaluate(Agent(corpus, ScriptedModel(SCRIPT)), tmp_path / "q.csv", tmp_path / "run", resume=True)
        assert len(records(tmp_path / "run/q/predictions.jsonl")) == 1

    return run


def edit_the_middle(path):
    before = path.stat()
    path.write_text(LONG.replace("Line 10000 ", "Line 99999 "))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CORPORA = [
    ("lines.jsonl", "lines.jsonl", False),
    *(("notes", "notes/long.txt", raw) for raw in (False, True)),
]


@pytest.mark.parametrize(("location", "file", "raw"), CORPORA)
def test_a_copy_is_the_same_corpus_and_an_edit_of_the_same_size_is_not(run, tmp_path, location, file, raw):
    run(location, raw=raw)
    copy = shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-copy"), copy_function=shutil.copy)
    run(copy / location, raw=raw)
    edit_the_middle(tmp_path / file)
    with pytest.raises(GrepSeekError, match="the corpus has other"):
        run(location, raw=raw)


@pytest.mark.parametrize(("location", "file", "raw"), CORPORA)
def test_a_server_knows_its_corpus_as_well(run, tmp_path, location, file, raw):
    run(location, raw=raw)
    with Server(tmp_path / location, *["--raw"] * raw) as server:
        run(server.url)
        edit_the_middle(tmp_path / file)
        with pytest.raises(GrepSeekError, match="the corpus has other"):
            run(server.url)


def test_a_folder_is_the_same_when_it_is_cut_otherwise_and_not_when_it_loses_a_file(
    run, tmp_path, monkeypatch
):
    run("notes")
    size = json.loads((tmp_path / "run/run.json").read_text())["settings"]["corpus"]["bytes"]
    monkeypatch.setattr(cutting, "PASSAGE_BYTES", 400)
    monkeypatch.setattr(stored_records, "FORMAT_VERSION", stored_records.FORMAT_VERSION + 1)
    assert open_corpus(tmp_path / "notes").describe().size != size
    run("notes")
    (tmp_path / "notes/a.md").unlink()
    with pytest.raises(GrepSeekError, match="other documents"):
        run("notes")


@pytest.mark.parametrize(("location", "file"), [each[:2] for each in CORPORA[:2]])
def test_a_run_with_no_digest_goes_by_the_times_once(run, tmp_path, location, file):
    run(location)
    stored = json.loads((path := tmp_path / "run/run.json").read_text())
    stored["settings"]["corpus"] = {
        key: stored["settings"]["corpus"][key] for key in ("bytes", "ends_sha256")
    }
    path.write_text(json.dumps(stored))
    os.utime(tmp_path / file, (time.time() + 60,) * 2)
    with pytest.raises(GrepSeekError, match=f"{Path(file).name} is newer than the run"):
        run(location)
    os.utime(path, (time.time() + 120,) * 2)
    run(location)
    edit_the_middle(tmp_path / file)
    with pytest.raises(GrepSeekError, match="the corpus has other"):
        run(location)


def test_a_run_with_no_digest_is_not_tied_to_a_folder_that_was_named_by_mistake(run, tmp_path):
    write_folder(tmp_path, {"other/a.md": "Another"})
    run("notes")
    stored = json.loads((path := tmp_path / "run/run.json").read_text())
    del stored["settings"]["corpus"]["documents_sha256"], stored["settings"]["corpus"]["text_xxh3"]
    path.write_text(json.dumps(stored))
    run("other")
    assert json.loads(path.read_text()) == stored
