import json
import subprocess
import sys
import threading

import pytest

import grepseek
from grepseek.base.errors import GrepSeekError
from grepseek.cli.main import main
from grepseek.runs.folder import read_rows
from tests.scripted import ScriptedModel, ScriptedServer, answer, call, failure
from tests.training.coldstart.world import commands
from tests.training.questions.town import BUILDERS, MILLS, honest, write_documents


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    return write_documents(tmp_path_factory.mktemp("town") / "documents")


@pytest.fixture(scope="module")
def made(documents, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    return folder, grepseek.make_questions(documents, folder, teacher=ScriptedModel(honest), count=36)


def rows_of(folder):
    return {split: list(read_rows(folder / f"{split}.jsonl")) for split in ("train", "test")}


def test_every_type_is_made_with_its_evidence_and_says_who_wrote_it(made, documents):
    folder, summary = made
    rows = [row for each in rows_of(folder).values() for row in each]
    assert len(rows) == summary["kept"] == 36
    assert all(each["kept"] for each in summary["types"].values())
    for row in rows:
        metadata = row["metadata"]
        assert metadata["source"] == "model-written"
        sizes = {"single": 1, "bridge": 2, "comparison": 2, "unanswerable": 0}
        assert len({each["file"] for each in metadata["evidence"]}) == sizes[metadata["type"]]
        assert bool(row["golden_answers"]) == bool(metadata["evidence"])
        for each in metadata["evidence"]:
            assert each["fact"] in each["text"] and each["text"] in (documents / each["file"]).read_text()
        if metadata["type"] == "bridge":
            assert "When did the builder of" in row["question"]
            assert not any(name in row["question"] for name in BUILDERS)


def test_no_document_is_in_both_splits(made):
    train, test = (
        {each["file"] for row in rows for each in row["metadata"]["evidence"]}
        for rows in rows_of(made[0]).values()
    )
    assert len(train) > 2 * len(test) > 6 and not train & test


@pytest.mark.parametrize("seed", range(3))
def test_a_copied_document_gives_no_sentence_to_both_splits(tmp_path, seed):
    (tmp_path / "documents").mkdir()
    for version in "12":
        write_documents(tmp_path / "documents" / version)
    grepseek.make_questions(
        tmp_path / "documents", tmp_path / "out", teacher=ScriptedModel(honest), seed=seed
    )
    train, test = (
        {each["text"] for row in rows for each in row["metadata"]["evidence"]}
        for rows in rows_of(tmp_path / "out").values()
    )
    assert train and test and not train & test


def test_a_test_share_that_whole_documents_cannot_give_is_reported(tmp_path, documents, caplog):
    texts = [path.read_text()[2:].strip() for path in sorted(documents.iterdir())]
    rows = [
        {"id": str(n), "contents": text, "file": "manual.md" if n else "readme.md"}
        for n, text in enumerate(texts)
    ]
    (tmp_path / "two.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    grepseek.make_questions(tmp_path / "two.jsonl", tmp_path / "out", teacher=ScriptedModel(honest))
    assert "each document goes whole to one side" in caplog.text


@pytest.mark.parametrize("style", [{}, {"assist": True, "brief": True, "head": 1}])
def test_the_labels_tutor_follows_the_evidence_in_documents(made, documents, tmp_path, style):
    files = [made[0] / "train.jsonl", made[0] / "test.jsonl"]
    summary = grepseek.cold_start(documents, files, tmp_path, recovery_share=0, **style)
    assert summary["dropped"] == ({} if style else {"no_gold": made[1]["types"]["unanswerable"]["kept"]})
    for row in read_rows(tmp_path / "sft.jsonl"):
        if "builder of" in row["question"]:
            mill = next(name for name in MILLS if name in row["question"])
            first, second = commands(row)
            assert mill in first and BUILDERS[MILLS.index(mill)] in second


def test_evidence_is_found_by_its_words_once_its_id_is_stale(made, documents, tmp_path):
    row = next(row for row in rows_of(made[0])["train"] if row["metadata"]["type"] == "single")
    (evidence,) = row["metadata"]["evidence"]
    for change, dropped in (({"id": "moved#9"}, {}), ({"text": "Nothing says this."}, {"no_evidence": 1})):
        changed = row | {"metadata": {"evidence": [evidence | change]}}
        (tmp_path / "q.jsonl").write_text(json.dumps(changed))
        out = tmp_path / next(iter(change))
        assert grepseek.cold_start(documents, tmp_path / "q.jsonl", out)["dropped"] == dropped


@pytest.mark.parametrize(("reply", "declines"), [("The documents do not say.", True), ("1700", False)])
def test_eval_counts_the_unanswerable_questions_that_were_declined(
    made, documents, tmp_path, reply, declines
):
    model = ScriptedModel([call("rg Mill corpus.jsonl | head -n 1"), answer(reply)])
    files = [made[0] / "train.jsonl", made[0] / "test.jsonl"]
    with grepseek.open_corpus(documents) as corpus:
        overall = grepseek.evaluate(grepseek.Agent(corpus, model, cite=True), files, tmp_path)
    count = made[1]["types"]["unanswerable"]["kept"]
    assert overall["unanswerable"] == {"n": count, "declined": count * declines}
    assert overall["n_scored_total"] == 36 - count


def test_a_killed_run_resumes_to_the_same_files_and_can_be_extended(made, documents, tmp_path, capsys):
    stalled, release = threading.Event(), threading.Event()

    def script(messages):
        if len(server.requests) > 20 and not release.is_set():
            stalled.set()
            release.wait()
        return honest(messages)

    with ScriptedServer(script) as server:
        given = [
            "corpus",
            "questions",
            "--corpus",
            documents,
            "--base-url",
            server.url,
            "--out-dir",
            tmp_path,
        ]
        given = [*map(str, given), "--parallel", "1"]
        with subprocess.Popen([sys.executable, "-m", "grepseek", *given, "--count", "20"]) as process:
            assert stalled.wait(600)
            process.kill()
        release.set()
        finished = list(read_rows(tmp_path / "attempts.jsonl"))
        assert 0 < len(finished) < 20
        assert main(given) == 2 and main([*given, "--resume", "--seed", "1"]) == 2
        assert main([*given, "--resume"]) == 0
        assert sum(map(len, rows_of(tmp_path).values())) == 20
        assert main([*given, "--resume", "--count", "36"]) == 0
    assert list(read_rows(tmp_path / "attempts.jsonl"))[: len(finished)] == finished
    for split, rows in rows_of(tmp_path).items():
        assert [row["question"] for row in rows] == [row["question"] for row in rows_of(made[0])[split]]
    assert "unanswerable" in capsys.readouterr().out


def test_a_corpus_that_runs_out_says_so(documents, tmp_path, caplog):
    summary = grepseek.make_questions(documents, tmp_path, teacher=ScriptedModel(honest), count=500)
    assert summary["attempts"] == 40
    assert "no more to ask about" in caplog.text


def test_one_document_is_split_by_passage(tmp_path, documents, caplog):
    texts = [path.read_text() for path in sorted(documents.iterdir())]
    rows = [{"id": str(n), "contents": text[2:].strip(), "file": "all.md"} for n, text in enumerate(texts)]
    (tmp_path / "one.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    teacher = ScriptedModel(honest)
    summary = grepseek.make_questions(tmp_path / "one.jsonl", tmp_path / "out", teacher=teacher, count=20)
    assert summary["train"] > summary["test"] > 0
    assert "split by passage" in caplog.text


def test_an_outage_costs_no_passage(documents, tmp_path):
    with ScriptedServer(lambda _: failure(401, "bad key")) as server:
        with pytest.raises(GrepSeekError, match="bad key"):
            grepseek.make_questions(documents, tmp_path, base_url=server.url, count=5)
        server.script = honest
        summary = grepseek.make_questions(documents, tmp_path, base_url=server.url, count=5, resume=True)
    assert (summary["kept"], summary["attempts"]) == (5, 5)


def test_a_late_outage_is_not_blamed_on_the_corpus(documents, tmp_path, caplog):
    with ScriptedServer(
        lambda asked: honest(asked) if len(server.requests) < 70 else failure(401, "no")
    ) as server:
        grepseek.make_questions(documents, tmp_path, base_url=server.url, count=40, parallel=1)
    assert "`resume=True` retries them" in caplog.text


def test_bad_input_is_refused_before_anything_is_asked(documents, tmp_path, capsys):
    teacher = ScriptedModel(honest)
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "terse.jsonl").write_text('{"contents": "Title\\nToo short."}\n')
    for corpus, out, options, message in (
        (documents, documents / "runs", {}, "inside the corpus"),
        (documents, tmp_path / "a", {"test_share": 1}, "less than 1"),
        (documents, tmp_path / "a", {"count": 0}, "at least 1"),
        (tmp_path / "empty.jsonl", tmp_path / "b", {}, "no passage with a sentence"),
        (tmp_path / "terse.jsonl", tmp_path / "c", {}, "no passage with a sentence"),
    ):
        with pytest.raises(GrepSeekError, match=message):
            grepseek.make_questions(corpus, out, teacher=teacher, **options)
    assert not teacher.conversations
    assert main(["corpus", "questions", "--corpus", str(documents), "--out-dir", str(tmp_path / "d")]) == 2
    assert "needs a teacher" in capsys.readouterr().err
