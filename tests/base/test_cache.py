"""Deleted text leaves the cache, and the cache can be seen, cleared, read-only or full."""

import errno
import os
import resource
import shutil
import subprocess
import sys
import time

import pytest

import grepseek
from grepseek import open_corpus
from grepseek.cli.main import main
from grepseek.corpus.documents.build import build_corpus
from grepseek.search.documents.store import DocumentStore
from grepseek.search.index import index_corpus
from grepseek.search.shards.part import cut_at_line_ends, local_copy
from tests.folders import write_folder

FILES = {"a.md": "Apples stay.\n", "sub/b.md": "Bananas stay.\n", "sub/diary.md": "Quinces must go.\n"}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def notes(tmp_path):
    return write_folder(tmp_path / "notes", FILES)


def holding(cache, text):
    return [path for path in cache.rglob("*") if path.is_file() and text in path.read_bytes()]


def fill(notes):
    """Every kind of entry that can hold the diary."""
    for location in (notes, notes / "sub", [notes / "a.md", notes / "sub"]):
        index_corpus(location, raw=True)
        for options in ({}, {"encoding": "cp1252"}, {"exclude": "a.md"}):
            open_corpus(location, **options).close()
    open_corpus(notes / "sub/diary.md").close()
    local_copy(cut_at_line_ends(build_corpus(notes).corpus, 1)[0])


@pytest.mark.parametrize("opened", ["", "sub"])
@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("change", ["deleted", "edited"])
def test_opening_a_folder_purges_every_entry_of_it(notes, cache, opened, raw, change):
    fill(notes)
    assert len(holding(cache, b"Quinces")) == 34
    if change == "deleted":
        (notes / "sub/diary.md").unlink()
    else:
        (notes / "sub/diary.md").write_text("Nothing here now.\n")
    open_corpus(notes / opened, raw=raw).close()
    assert holding(cache, b"Quinces") == []
    assert change == "edited" or holding(cache, b"diary") == []
    # What is left of each still serves.
    assert build_corpus(notes, encoding="cp1252").read == (change == "edited")
    with open_corpus(notes, raw=True) as folder:
        assert folder.run("rg -n stay").stdout == b"a.md:1:Apples stay.\nsub/b.md:1:Bananas stay.\n"
        assert "with the sketch" in folder.run("rg Qz7Xj").explanation


def test_a_file_that_is_now_ignored_leaves_the_index_and_can_come_back(notes, cache):
    index_corpus(notes, raw=True)
    with open_corpus(notes, raw=True) as running:
        assert running.run("rg -l Quinces").stdout == b"sub/diary.md\n"
        write_folder(notes, {".gitignore": "diary.md"})
        open_corpus(notes, raw=True).close()
        assert holding(cache, b"Quinces") == []
        (notes / ".gitignore").unlink()
        assert running.run("rg -l Quinces").stdout == b"sub/diary.md\n"


@pytest.mark.parametrize("raw", [False, True])
def test_what_a_running_search_saw_deleted_is_gone_when_it_ends(notes, cache, raw):
    index_corpus(notes, raw=True)
    with open_corpus(notes, raw=raw, watch=True) as corpus:
        corpus.run("ls")
        (notes / "sub/diary.md").unlink()
        corpus.run("ls")
    assert holding(cache, b"Quinces") == []


def test_what_a_killed_build_left_is_purged(notes, cache):
    packed, corpus = index_corpus(notes, raw=True).sketch, build_corpus(notes).corpus
    for raw in (False, True):
        with pytest.raises(KeyboardInterrupt), DocumentStore(corpus.parent).writing():
            raise KeyboardInterrupt
        litter = [".older.next.partial", "drafts.x/0", "text/gone.md", "recent"]
        write_folder(corpus.parent, dict.fromkeys(litter, "Medlars"))
        (packed / "00000000000000000001").write_text("Medlars")
        open_corpus(notes, raw=raw).close()
        assert holding(cache, b"Medlars") == []


def test_entries_that_are_unused_orphaned_or_unaccounted_for_are_dropped(tmp_path, cache):
    folders = {name: write_folder(tmp_path / name, {"a.md": name}) for name in ("old", "gone", "used", "new")}
    for name in ("old", "gone", "used"):
        index_corpus(folders[name], raw=True)
        open_corpus(folders[name]).close()
    days = {"old": 31, "gone": 0, "used": 29}
    for entry in grepseek.cache_entries():
        then = time.time() - 86400 * days[next(iter(entry.sources)).name]
        os.utime(entry.folder / "sources.json", (then, then))
    shutil.rmtree(folders["gone"])
    write_folder(
        cache, {f"trees/{'0' * 32}/{1:020}": "of another release", "documents/mine/a.md": "the user's own"}
    )
    open_corpus(folders["new"]).close()
    assert len([*cache.glob("documents/*"), *cache.glob("trees/*")]) == 4
    assert holding(cache, b"of another release") == [] and holding(cache, b"the user's own")
    open_corpus(folders["used"], raw=True).close()
    listed = [(next(iter(entry.sources)).name, entry.kind) for entry in grepseek.cache_entries()]
    assert listed == [("used", "trees"), ("new", "documents"), ("used", "documents")]


def test_the_command_lists_and_clears(notes, tmp_path, cache, capsys):
    other = write_folder(tmp_path / "other", {"c.md": "Cherries"})
    fill(notes)
    open_corpus(other).close()
    write_folder(cache, {"chat_history": "a question", "models/a.gguf": "weights"})
    assert main(["cache"]) == 0
    newest = capsys.readouterr().out.splitlines()[1].split()
    assert newest[0] == time.strftime("%Y-%m-%d") and newest[3:] == ["kB", "documents", str(other)]
    assert main(["cache", "clear", str(notes / "sub")]) == 0
    assert holding(cache, b"Quinces") == [] and holding(cache, b"Cherries")
    assert main(["cache", "clear"]) == 0
    assert [path.name for path in holding(cache, b"")] == ["a.gguf"]


def test_an_open_corpus_outlives_its_cache(notes):
    with open_corpus(notes) as corpus:
        grepseek.clear_cache()
        assert corpus.run("rg -c stay corpus.jsonl").stdout == b"2\n"


def test_a_build_whose_cache_is_deleted_under_it_vouches_for_no_other_builds_file(notes, cache):
    def delete_and_begin_another(done, total):
        if not began:
            began.append(entry := next(cache.glob("documents/*")))
            shutil.rmtree(entry)
            write_folder(entry, {".corpus.jsonl.partial": "half of a li"})

    began = []
    build = build_corpus(notes, on_progress=delete_and_begin_another)
    assert began and build.corpus.read_bytes().count(b"\n") == build.passages == 3


def test_only_our_own_files_are_ever_deleted(notes, cache):
    mine = {f"documents/{'a' * 32}/contract.pdf": "mine", f"documents/{'b' * 32}": "mine"}
    write_folder(cache, mine)
    open_corpus(notes).close()
    grepseek.clear_cache()
    assert len(holding(cache, b"mine")) == 2


def search(notes, prefix=(), **options):
    command = [sys.executable, "-m", "grepseek", "search", "rg -c stay corpus.jsonl", "--corpus", notes]
    return subprocess.run([*prefix, *command], capture_output=True, text=True, **options)


def test_a_read_only_cache_serves_while_it_is_up_to_date(notes, cache):
    # Without these rights, root too is bound by a file's mode.
    prefix = ["setpriv", "--bounding-set=-dac_override,-fowner"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("root can write anywhere, and setpriv is not installed")
    open_corpus(notes).close()
    for path in cache.rglob("*"):
        path.chmod(0o500 if path.is_dir() else 0o400)
    done = search(notes, prefix)
    assert (done.stdout, done.stderr) == ("2\n", "")
    write_folder(notes, {"c.md": "Cherries stay."})
    done = search(notes, prefix)
    assert done.returncode == 2 and f"the cache {cache}" in done.stderr and "GREPSEEK_CACHE" in done.stderr


def test_an_entry_is_known_under_another_locale(notes, tmp_path):
    open_corpus(write_folder(tmp_path / "café", FILES)).close()
    done = search(notes, env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert done.stdout == "2\n" and len(grepseek.cache_entries()) == 2


def test_a_write_that_fails_names_its_file(notes, cache):
    write_folder(notes, {"long.md": "Many words. " * 9000})
    done = search(notes, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    assert done.returncode == 2 and os.strerror(errno.EFBIG) in done.stderr and str(cache) in done.stderr


@pytest.mark.parametrize("name", ["logo.sketch", "logo.sketch.part"])
def test_indexing_overwrites_no_other_programs_file(tmp_path, name, caplog):
    write_folder(tmp_path, {"logo": "One line.\nAnother line.\n", name: b"PK\x03\x04 a drawing"})
    assert index_corpus(tmp_path / "logo").sketch.is_relative_to(tmp_path / "cache")
    with open_corpus(tmp_path / "logo") as corpus:
        assert "with the sketch" in corpus.run("rg Another corpus.jsonl").explanation
    assert (tmp_path / name).read_bytes() == b"PK\x03\x04 a drawing" and not caplog.messages
