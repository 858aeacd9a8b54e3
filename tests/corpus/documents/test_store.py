"""An edit costs its file, a document is read once, and a build that is stopped loses nothing."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from grepseek import clear_cache, open_corpus
from grepseek.base import Busy, sole_writer
from grepseek.corpus.documents import document_corpus
from grepseek.corpus.documents.build import build_corpus
from grepseek.corpus.documents.updating import Updater
from grepseek.search import chosen_roots
from grepseek.search.documents import document_search, store
from grepseek.search.documents.passage_search import PassageSearch
from tests.folders import pdf, records, write_folder

MANY = {f"{n % 7}/{n}.md": f"# Note {n}\n\n" + f"Word{n} stays here. " * 200 for n in range(400)}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def holding(cache, text):
    return [path.name for path in cache.rglob("*") if path.is_file() and text in path.read_bytes()]


def written():
    return int(dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())["wchar"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts what a process writes")
@pytest.mark.parametrize("is_running", [True, False])
def test_an_edit_writes_little_and_its_old_text_leaves_the_cache(tmp_path, cache, monkeypatch, is_running):
    monkeypatch.setattr(document_search, "SMALLEST_SKETCHED", 1)
    notes = write_folder(tmp_path / "notes", MANY)
    with open_corpus(notes, watch=True) as running:
        assert len(holding(cache, b"Word77 ")) == 4 and running.describe().size > 2_000_000
        write_folder(notes, {"0/77.md": "Quinces came."})
        before = written()
        with running if is_running else open_corpus(notes) as corpus:
            assert [hit.file for hit in corpus.find("quince").hits] == ["0/77.md"]
            assert corpus.find("word77").absent_words == ("word77",)
            lines = corpus.run("rg -e Quinces -e 'Word77 '")
            assert lines.stdout == b"0/77.md:Quinces came.\n" and "with the sketch" in lines.explanation
        assert written() - before < 200_000
    assert holding(cache, b"Word77 ") == []
    with open_corpus(notes) as corpus:
        assert "with the sketch" in corpus.run("rg Quinces").explanation
        assert corpus._updater.store.has_fresh_sketch()


def test_a_deleted_file_leaves_no_name_in_a_large_store(tmp_path, cache):
    notes = write_folder(tmp_path / "notes", MANY | {"secret plans/quinces.md": "Medlars"})
    open_corpus(notes).close()
    (notes / "secret plans/quinces.md").unlink()
    open_corpus(notes).close()
    assert holding(cache, b"Medlars") == holding(cache, b"quinces") == list(cache.rglob("secret*")) == []


def test_a_document_is_read_once_whichever_folders_include_it(tmp_path, monkeypatch):
    notes = write_folder(tmp_path / "notes", {'sub/a "1".pdf': pdf(["One."], ["Two."]), "b.md": "Three."})
    assert build_corpus(notes / "sub").read == 1
    places = [notes, [notes / "sub", notes / "b.md"], notes / 'sub/a "1".pdf']
    builds = [build_corpus(place) for place in places]
    assert [build.read for build in builds] == [1, 0, 0]
    with open_corpus(notes) as corpus:
        assert [(hit.file, hit.page) for hit in corpus.run("rg -n Two").hits] == [('sub/a "1".pdf', 2)]
    for number, (place, build) in enumerate(zip(places, builds, strict=True)):
        monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / str(number)))
        assert build.corpus.read_bytes() == build_corpus(place).corpus.read_bytes()


def test_what_one_search_was_let_read_is_not_lent_to_another(tmp_path):
    notes = write_folder(
        tmp_path / "notes", {"a.md": "text", ".env": "x", "db.ini": "[db]\npassword=Hu9$kLm2Qz\n"}
    )
    with open_corpus(notes, include="db.ini") as corpus:
        assert corpus.run("rg -l Hu9").stdout == b"db.ini\n"
    with open_corpus(notes) as corpus:
        assert not corpus.run("rg Hu9").stdout and corpus.files() == ["a.md"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_build_that_is_stopped_keeps_what_it_has_read(tmp_path, cache, stop):
    notes = write_folder(tmp_path / "notes", {f"{n:02}.md": f"Word{n:02}" for n in range(20)})
    script = f"""
import os, signal
from grepseek.corpus.documents.build import build_corpus
from grepseek.search.documents import store

def stop(done, total):
    store._COMMIT_SECONDS = 0 if done < 10 else 600
    if done == 14:
        os.kill(os.getpid(), {int(stop)})

signal.signal(signal.SIGINT, signal.default_int_handler)
store._COMMIT_SECONDS = 0
build_corpus({str(notes)!r}, on_progress=stop)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode
    (notes / "12.md").unlink()
    with open_corpus(notes) as corpus:
        assert corpus.build.read == {signal.SIGKILL: 8, signal.SIGINT: 6}[stop]
        assert corpus.run("cat * | grep -o Word | wc -l; ").stdout == b"19\n"
        assert corpus.run("wc -l < corpus.jsonl").stdout == b"19\n"
    assert holding(cache, b"Word12") == []


def test_what_a_machine_had_not_written_when_it_stopped_is_read_again(tmp_path, cache, monkeypatch):
    notes = write_folder(tmp_path / "notes", MANY)
    open_corpus(notes).close()
    write_folder(notes, {"new.md": "Quinces"})
    open_corpus(notes).close()
    (recent,), (text,) = cache.rglob("recent"), cache.rglob("77.md")
    recent.write_bytes(bytes(recent.stat().st_size))
    text.write_bytes(b"")
    monkeypatch.setattr(store, "_boot_time", lambda: 1.0)
    with open_corpus(notes) as corpus:
        assert corpus.build.read == 2 and corpus.find("quinces").hits[0].file == "new.md"
        assert corpus.run("rg -l 'Word77 '").stdout == b"0/77.md\n"


@pytest.mark.parametrize("is_the_builder", [True, False])
def test_a_search_during_the_first_build_says_how_much_is_ready(tmp_path, monkeypatch, is_the_builder):
    monkeypatch.setattr(store, "_COMMIT_SECONDS", 0)
    is_halfway, may_finish = threading.Event(), threading.Event()

    def stall(done, total):
        if done == 2:
            is_halfway.set()
            assert may_finish.wait(60)

    notes = write_folder(tmp_path / "notes", dict.fromkeys(["a.md", "b.md", "c.md"], "Text"))
    with open_corpus(notes, wait=False, on_progress=stall) as builder:
        assert is_halfway.wait(60)
        with builder if is_the_builder else open_corpus(notes, wait=False) as corpus:
            for result in (corpus.run("rg -l Text", timeout=2), corpus.find("text", timeout=2)):
                assert result.stdout.count(b"\n") == 2 and b"c.md" not in result.stdout
                assert "Only 2 of 3 files have been read" in result.notice
            assert corpus.run("cat corpus.jsonl", timeout=0.2).timed_out
            monkeypatch.setattr(document_corpus, "PATIENCE", 60)
            may_finish.set()
            result = corpus.run("rg -l Text")
            assert (result.stdout, result.notice) == (b"a.md\nb.md\nc.md\n", "")


def test_searches_beside_edits_never_see_half_of_one(tmp_path):
    notes = write_folder(tmp_path / "notes", MANY | {"kept.md": "Quinces stay."})
    is_over = threading.Event()

    def search(corpus):
        while not is_over.is_set():
            assert corpus.find("quinces stays", top=50).hits[0].file
            assert corpus.run("rg -l Quinces").stdout == b"kept.md\n"
            result = corpus.run("rg -l Note | wc -l")
            assert result.stdout == b"400\n" or result.notice

    with (
        open_corpus(notes, watch=True) as one,
        open_corpus(notes, watch=True) as other,
        ThreadPoolExecutor() as pool,
    ):
        searches = [pool.submit(search, corpus) for corpus in (one, one, other)]
        try:
            for number, name in enumerate(list(MANY)[:40]):
                (tmp_path / "draft").write_text(f"Note {number} is Medlar{number}x. " * 400)
                (tmp_path / "draft").replace(notes / name)
                assert one.find(f"medlar{number}x").hits[0].file == name
        finally:
            is_over.set()
        for each in searches:
            each.result()


@pytest.mark.parametrize(
    "search",
    [
        lambda corpus: corpus.find("quinces"),
        lambda corpus: corpus.run("rg Quinces", assist=True),
        lambda corpus: corpus.run("rg Quinces corpus.jsonl", assist=True),
    ],
    ids=["find", "texts", "passages"],
)
def test_a_search_outlasts_edits_that_blank_the_last_passage(tmp_path, monkeypatch, search):
    notes = write_folder(tmp_path / "notes", dict(list(MANY.items())[:9]) | {"kept.md": "Quinces stay."})
    drafts = iter(f"Draft {'x' * number}" for number in range(document_corpus._MOST_TRIES))
    mapped = PassageSearch.source

    def mapped_and_then_edited(*arguments, **options):
        source = mapped(*arguments, **options)
        if draft := next(drafts, None):
            write_folder(notes, {"draft.md": draft})
            corpus.describe()
        return source

    with open_corpus(notes, watch=True) as corpus:
        write_folder(notes, {"draft.md": "The first draft"})
        monkeypatch.setattr(PassageSearch, "source", mapped_and_then_edited)
        result = search(corpus)
        assert not corpus._updater.store.state().is_whole
    assert ([hit.file for hit in result.hits], result.route, result.notice) == (["kept.md"], "assisted", "")


@pytest.mark.parametrize("step", ["_write_in_order", "_finish_compacting", "rename"])
def test_a_compaction_that_is_interrupted_loses_nothing(tmp_path, monkeypatch, step):
    notes = write_folder(tmp_path / "notes", {"a.txt": "Medlars.", "m.txt": "Quinces are longer."})
    build_corpus(notes)
    (notes / "a.txt").rename(notes / "z.txt")  # The corpus keeps its size.

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as broken, pytest.raises(KeyboardInterrupt):
        broken.setattr(*((Path, "touch") if step == "rename" else (store.DocumentStore, step)), interrupt)
        build_corpus(notes)
    build = build_corpus(notes)
    assert (build.read, [each["file"] for each in records(build.corpus)]) == (0, ["m.txt", "z.txt"])


def test_files_that_could_not_be_opened_for_a_moment_are_tried_again(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    notes = write_folder(tmp_path / "notes", {"a.md": "One", "b.md": "Two"})
    with monkeypatch.context() as broken:
        broken.setattr("grepseek.corpus.documents.passages.read_blocks", fail)
        assert len(build_corpus(notes).problems) == 2
    assert build_corpus(notes).passages == 2


def test_a_child_that_was_forked_during_a_build_holds_no_lock(tmp_path):
    notes, (reading, writing), children = write_folder(tmp_path / "notes", {"a.md": "One"}), os.pipe(), []

    def fork(done, total):
        if not (child := os.fork()):
            os.read(reading, 1)
            os._exit(0)
        children.append(child)

    updater = Updater(chosen_roots(notes), on_progress=fork)
    try:
        updater.update()
        for _ in range(100):  # The child closes the lock as soon as it runs.
            with suppress(Busy), sole_writer(updater.store.folder):
                break
            time.sleep(0.05)
        else:
            pytest.fail("the store is still locked")
    finally:
        os.write(writing, b"x")
        os.waitpid(children[0], 0)


def test_fields_that_are_dropped_stay_out_of_the_cache(tmp_path, cache):
    notes = write_folder(tmp_path / "notes", {"a.csv": "name,number\nAnn,123456789\n"})
    build_corpus(notes, tmp_path / "out.jsonl", ["name"])
    assert holding(cache, b"Ann") and not holding(cache, b"123456789")


def test_searches_outlive_a_cache_that_is_cleared_under_them(tmp_path):
    notes, is_over = (
        write_folder(tmp_path / "notes", {"a.md": "Quinces", "b.md": "Medlars"}),
        threading.Event(),
    )

    def clear():
        for _ in range(30):
            clear_cache()
            time.sleep(0.03)
        is_over.set()

    with open_corpus(notes, watch=True) as corpus, ThreadPoolExecutor() as pool:
        clearing = pool.submit(clear)
        while not (is_over.is_set() or clearing.done()):
            result = corpus.run("nl a.md")
            assert b"Quinces" in result.stdout or result.notice
            assert corpus.find("medlar").hits and corpus.passages("a.md")
        clearing.result()
