import os
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from grepseek import Corpus, GrepSeekError, open_corpus
from grepseek.base.cache.entries import cache_dir
from grepseek.cli.main import main
from grepseek.corpus.documents import read_ahead
from grepseek.corpus.documents.build import build_corpus
from tests.folders import pdf, records, write_folder


def test_only_what_changed_is_read_and_the_corpus_equals_a_fresh_one(tmp_path):
    chance, folder = random.Random(0), write_folder(tmp_path / "notes", {"bad.txt": b"\xff"})
    build_corpus(folder)
    for step in range(25):
        name = chance.choice(["a.md", "b/c.txt", "b.txt", "d.csv"])
        deleted = (folder / name).exists() and chance.random() < 0.4
        if deleted:
            (folder / name).unlink()
        else:
            write_folder(folder, {name: f"step {step}. " * chance.choice([0, 1, 200])})
        build = build_corpus(folder)
        assert build.read == (0 if deleted else 1)
        assert (
            build.corpus.read_bytes() == build_corpus(folder, tmp_path / f"{step}.jsonl").corpus.read_bytes()
        )
        assert [name for name, _ in build.problems] == ["bad.txt"]


def test_an_idle_run_writes_nothing(tmp_path):
    before = build_corpus(write_folder(tmp_path, {"a.md": "one"})).corpus.stat()
    build = build_corpus(tmp_path)
    assert (build.read, build.files, build.passages) == (0, 1, 1)
    assert build.corpus.stat().st_ino == before.st_ino
    assert build.corpus.parent.stat().st_mode & 0o077 == 0


def test_a_change_that_keeps_the_size_and_the_date_is_seen(tmp_path):
    build_corpus(write_folder(tmp_path, {"a.md": "one"}))
    old = (tmp_path / "a.md").stat()
    (tmp_path / "a.md").write_text("two")
    os.utime(tmp_path / "a.md", ns=(old.st_atime_ns, old.st_mtime_ns))
    assert records(build_corpus(tmp_path).corpus)[0]["contents"] == '"a"\ntwo'


@pytest.mark.parametrize("damaged", ["older", "recent", "records"])
def test_a_damaged_cache_is_rebuilt(tmp_path, damaged):
    corpus = build_corpus(write_folder(tmp_path, {"a.md": "one", "b.md": "two"})).corpus
    whole = corpus.read_bytes()
    corpus.with_name(damaged).write_text("[1")
    assert build_corpus(tmp_path).corpus.read_bytes() == whole


def test_an_open_corpus_and_its_sketch_follow_a_rebuild(tmp_path, caplog):
    with Corpus(build_corpus(write_folder(tmp_path, {"a.md": "first"})).corpus) as corpus:
        corpus.build_sketch()
        build_corpus(write_folder(tmp_path, {"a.md": "second"}))
        assert corpus.run("rg -c second corpus.jsonl").stdout == b"1\n"
    assert not caplog.records


def test_builds_at_once_take_turns(tmp_path):
    write_folder(tmp_path, {f"{number}.md": "text" for number in range(50)})
    with ThreadPoolExecutor(4) as pool:
        assert sorted(build.read for build in pool.map(build_corpus, [tmp_path] * 4)) == [0, 0, 0, 50]


def test_no_corpus_is_read_into_another(tmp_path, monkeypatch):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
    write_folder(tmp_path, {"a.pdf": pdf(["text"])})
    for _ in range(2):
        build = build_corpus(tmp_path, tmp_path / "corpus.jsonl")
    assert (build.passages, build.read, build.problems) == (1, 0, [])
    cached = build_corpus(tmp_path)
    assert cached.corpus.is_relative_to(cache_dir())
    assert (cached.passages, cached.problems) == (
        1,
        [("corpus.jsonl", "it is itself a corpus that grepseek built")],
    )


def test_other_fields_mean_a_new_build(tmp_path):
    folder, out = write_folder(tmp_path / "notes", {"a.csv": "x,y\n1,2\n"}), tmp_path / "out.jsonl"
    build_corpus(folder, out)
    assert records(build_corpus(folder, out, ["y"]).corpus)[0]["contents"] == '"a"\ny: 2'


def test_a_file_of_the_users_is_never_overwritten(tmp_path):
    write_folder(tmp_path, {"a.md": "text", "mine.jsonl": '{"id": "0", "contents": "x"}\n'})
    with pytest.raises(GrepSeekError, match="was not built from a folder"):
        build_corpus(tmp_path, tmp_path / "mine.jsonl")
    assert records(tmp_path / "mine.jsonl") == [{"id": "0", "contents": "x"}]


def test_a_lone_document_is_cut(tmp_path):
    write_folder(tmp_path, {"a.pdf": pdf(["Lease."]), "b.md": "**x**\n", "c.txt": "café".encode("cp1252")})
    for location, options, expected in [
        (tmp_path / "a.pdf", {}, b'Lease.", "file": "a.pdf", "page": 1}\n'),
        (tmp_path / "b.md", {"encoding": "cp1252"}, b'\\nx", "file": "b.md", "line": 1}\n'),
        (tmp_path / "c.txt", {"encoding": "cp1252"}, 'café", "file": "c.txt", "line": 1}\n'.encode()),
        ([tmp_path / "b.md", tmp_path / "a.pdf"], {}, b'\\nx", "file": "b.md", "line": 1}\n'),
    ]:
        with open_corpus(location, **options) as corpus:
            assert corpus.run("cat corpus.jsonl").stdout.endswith(expected)


def test_a_second_corpus_adds_to_the_first(tmp_path, capfd):
    write_folder(tmp_path, {"one/a.md": "kettle", "two/a.md": "kettle"})
    both = ["--corpus", str(tmp_path / "one"), "--corpus", str(tmp_path / "two")]
    assert main(["search", "rg -c kettle corpus.jsonl", *both]) == 0
    assert main(["search", "rg kettle", "--raw", *both]) == 0
    assert capfd.readouterr().out == "2\none/a.md:kettle\ntwo/a.md:kettle\n"
    assert main(["search", "ls", *both, "--corpus", "unix:absent"]) == 2
    assert "cannot be searched together" in capfd.readouterr().err


def test_old_warnings_take_one_line(tmp_path, caplog):
    write_folder(tmp_path, {"a.md": "text", "b.txt": b"\xff", "c.txt": b"\xff"})
    for lines in (2, 1):
        caplog.clear()
        open_corpus(tmp_path).close()
        assert sum("not read" in line for line in caplog.messages) == lines
    assert "all or part of 2 files" in caplog.text


def test_raw_says_that_it_does_not_read_pdfs(tmp_path, caplog):
    with open_corpus(write_folder(tmp_path, {"a.pdf": pdf(["text"])}), raw=True) as folder:
        folder.run("rg text")
    assert "a raw search does not read PDF or office files: 'a.pdf'. Without `raw=True`" in caplog.text


@pytest.mark.parametrize("program_fails", [False, True])
def test_files_read_in_batches_give_the_corpus_and_problems_of_files_read_in_turn(
    tmp_path, monkeypatch, program_fails
):
    files = {f"{n:02}.md": f"# Note {n}\n\n" + "Some *words*. " * (n * n % 70) for n in range(30)}
    files |= {
        "03.txt": "café".encode("cp1252"),
        "07.csv": "name,size,colour\nAda,3,red\n",
        "11.txt": "Too large for a batch. " * 100,
        "15.docx": b"broken",
        os.fsdecode(b"19\xff.md"): "An odd name.",
        "json.py": "raise SystemExit(1)",
    }
    if not program_fails:
        files |= {"00.pdf": pdf("First."), "13.pdf": pdf("In the middle of a batch.")}
    folder = write_folder(tmp_path / "notes", files)
    monkeypatch.chdir(folder)
    in_turn = build_corpus(folder, tmp_path / "a.jsonl", ["name"], encoding="cp1252")
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "another cache"))
    monkeypatch.setattr(read_ahead, "_BATCH_BYTES", 4000)
    monkeypatch.setattr(read_ahead, "_SMALL_BYTES", 2000)
    monkeypatch.setenv("GREPSEEK_THREADS", "2")
    if program_fails:
        monkeypatch.setattr(sys, "executable", shutil.which("false"))
    read_here, read_file = [], read_ahead.read_file
    monkeypatch.setattr(
        read_ahead, "read_file", lambda path, *rest: read_here.append(path.name) or read_file(path, *rest)
    )
    in_batches = build_corpus(folder, tmp_path / "b.jsonl", ["name"], encoding="cp1252")
    assert in_batches.corpus.read_bytes() == in_turn.corpus.read_bytes()
    assert in_batches.problems == in_turn.problems
    assert [name for name, _ in in_batches.problems] == ["15.docx"]
    assert sorted(read_here) == (sorted(files) if program_fails else ["00.pdf", "11.txt", "13.pdf"])


def test_an_interrupted_build_does_not_wait_for_its_batches(tmp_path):
    folder = write_folder(tmp_path / "notes", {f"{n}.md": "Words. " * 140_000 for n in range(10)})
    began, never_ends = tmp_path / "began", tmp_path / "python"
    never_ends.write_text(f"#!/bin/sh\ntouch {began}\nexec sleep 600\n")
    never_ends.chmod(0o755)
    script = f"""
import os, signal, sys, threading, time
from grepseek.corpus.documents.build import build_corpus

def interrupt():
    while not os.path.exists({str(began)!r}):
        time.sleep(0.01)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.executable = {str(never_ends)!r}
threading.Thread(target=interrupt, daemon=True).start()
build_corpus({str(folder)!r})
"""
    environment = os.environ | {"GREPSEEK_THREADS": "2"}
    ended = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, timeout=60)
    assert ended.stderr.endswith(b"KeyboardInterrupt\n")
