import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from grepseek import Corpus, GrepSeekError
from grepseek.cache import cache_dir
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


@pytest.mark.parametrize("damaged", ["corpus.jsonl", "manifest.json"])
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
