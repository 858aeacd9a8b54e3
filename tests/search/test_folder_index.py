"""A raw folder's index, and how a running process follows the folder's changes."""

import mmap
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grepseek import GrepSeekError, open_corpus
from grepseek.base import file_events as events
from grepseek.cli.main import main
from grepseek.search.bench.oracle import run_oracle_in_path_order
from grepseek.search.index import index_corpus
from grepseek.search.tree.folder import Folder
from tests.folders import write_folder
from tests.oracle import oracle, outcome
from tests.serving.server import wait_until

FILES = {f"part{n % 3}/note{n:03}.md": f"line one\nnumber{n:03} here\n" for n in range(300)}
COUNT = "rg -c 'number|fresh'"


@pytest.fixture
def notes(tmp_path):
    return write_folder(tmp_path / "notes", FILES)


@pytest.fixture
def folder(notes):
    """Indexed and watching."""
    with Folder(notes) as folder:
        folder.build_sketch()
        folder.run(COUNT)
        yield folder


def assert_current(folder):
    result = folder.run(COUNT)
    assert result.route == "kernel"
    assert outcome(result) == oracle(f"{COUNT} --sort path", folder.path)


def is_indexed(folder):
    return "with the sketch" in folder.run("rg Qz7Xj").explanation


def test_a_change_is_seen_without_looking_at_other_files(folder, notes, monkeypatch):
    monkeypatch.setattr(folder._tree, "_look_at_all", None)
    write_folder(notes, {"part0/note000.md": "fresh\nfresh", "new/deep/a.md": "fresh"})
    (notes / "part1/note001.md").unlink()
    (notes / "part2/note002.md").rename(notes / "moved.md")
    assert_current(folder)
    (notes / "new").rename(notes / "part1/newer")
    assert_current(folder)
    write_folder(notes, {"part1/newer/deep/b.md": "fresh", "part2/.ignore": "note1*"})
    assert_current(folder)
    assert is_indexed(folder)


def test_a_write_through_another_name_is_seen(notes, tmp_path):
    (outside := tmp_path / "outside").hardlink_to(notes / "part0/note000.md")
    with Folder(notes) as folder:
        folder.build_sketch()
        assert_current(folder)
        outside.write_text("fresh\nfresh\n")
        assert_current(folder)
        (inside := notes / "second.md").hardlink_to(notes / "part1/note001.md")
        assert_current(folder)
        inside.write_text("nothing\n")
        assert_current(folder)


def test_a_write_through_a_memory_map_is_seen_once_it_is_closed(folder, notes):
    with (notes / "part0/note000.md").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:5] = b"fresh"
    assert_current(folder)


def test_rules_above_the_folder_and_a_new_folder_in_its_place_are_seen(folder, notes):
    for name, text in {".gitignore": "note0*", ".git/HEAD": "", ".git/info/exclude": "part1"}.items():
        write_folder(notes.parent, {name: text})
        assert_current(folder)
    notes.rename(notes.with_name("old"))
    with pytest.raises(GrepSeekError, match=r"cannot read .*notes"):
        folder.run(COUNT)
    write_folder(notes, {"a.md": "fresh"})
    assert folder.run(COUNT).stdout == b"a.md:1\n"


def test_more_changes_than_the_system_queues_are_seen(folder, notes):
    if not (limit := Path("/proc/sys/fs/inotify/max_queued_events")).exists() or int(limit.read_text()) > 1e5:
        pytest.skip("this system has no queue of events that a test can fill")
    for turn in range(int(limit.read_text()) + 1):
        os.utime(notes / f"part{turn % 2}")
    write_folder(notes, {"part2/late.md": "fresh"})
    assert_current(folder)


def test_changes_are_seen_where_the_system_reports_none(notes, monkeypatch):
    monkeypatch.setattr(events, "_LOCAL", set())
    with Folder(notes) as folder:
        folder.build_sketch()
        for text in ("fresh", "", "fresh\nfresh"):
            write_folder(notes, {"part0/note000.md": text})
            assert_current(folder)
        assert not folder._tree._events.is_open


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_and_its_parent_both_see_a_change(folder, notes):
    write_folder(notes, {"a.md": "fresh"})
    if not (child := os.fork()):
        os._exit(folder.run("rg -l fresh").stdout != b"a.md\n")
    assert os.waitpid(child, 0)[1] == 0
    assert_current(folder)


def test_each_thread_sees_its_own_writes(folder, notes):
    def write_and_search(number):
        write_folder(notes, {f"part0/thread{number % 8}-{number}.md": f"fresh{number}x"})
        return folder.run(f"rg -c fresh{number}x").stdout.count(b":1\n")

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(write_and_search, range(200))) == {1}


def test_a_running_process_builds_the_index_and_one_command_does_not(notes):
    with Folder(notes) as once, Folder(notes, sketch=False) as never:
        assert not any(is_indexed(each) for each in (once, never, never, never))
        assert once._background is never._background is None
    with open_corpus(notes, raw=True) as folder:
        wait_until(lambda: is_indexed(folder))
    with Folder(notes) as next_process:
        assert is_indexed(next_process)


def test_the_index_is_renewed_once_many_files_have_changed(folder, notes):
    first = folder._tree.cache.newest()
    write_folder(notes, dict.fromkeys(FILES, "fresh"))
    wait_until(lambda: assert_current(folder) or folder._tree.current().arrears() == 0)
    wait_until(lambda: not first.exists())


def test_the_index_is_private_and_nothing_is_written_in_the_folder(notes):
    before, umask = sorted(notes.rglob("*")), os.umask(0)
    try:
        index = index_corpus(notes, raw=True)
    finally:
        os.umask(umask)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (index.sketch, *index.sketch.iterdir())]
    assert modes == [0o700, *[0o600] * 4]
    assert sorted(notes.rglob("*")) == before
    assert index.indexed_bytes == sum(map(len, FILES.values()))
    assert index_corpus(notes, raw=True).indexed_bytes == 0


@pytest.mark.parametrize("suffix", ["", ".sketch", ".files"])
@pytest.mark.parametrize("harm", ["cut", "zeroed", "removed"])
def test_a_damaged_index_changes_no_result_and_is_rebuilt(notes, suffix, harm):
    [listing] = index_corpus(notes, raw=True).sketch.glob("*.files")
    data = (part := listing.with_suffix(suffix)).read_bytes()
    half = len(data) // 2
    part.unlink() if harm == "removed" else part.write_bytes(data[:half] + bytes(half) * (harm == "zeroed"))
    with Folder(notes) as folder:
        assert_current(folder)
    assert index_corpus(notes, raw=True).indexed_bytes


@pytest.mark.parametrize("step", [1, 2, 3])
def test_a_killed_build_leaves_the_earlier_index_and_no_litter(notes, step):
    cache = index_corpus(notes, raw=True).sketch
    write_folder(notes, {"a.md": "fresh"})
    script = f"""
import itertools, os, sys
from grepseek.search.bench.oracle import run_oracle_in_path_order
from grepseek.search.tree.folder import Folder
steps = itertools.count(1)
def die(*_):
    if next(steps) == {step}: os.kill(os.getpid(), 9)
os.fsync = die
Folder(sys.argv[1])._tree.pack(die)
"""
    assert subprocess.run([sys.executable, "-c", script, notes]).returncode == -signal.SIGKILL
    with Folder(notes) as folder:
        assert is_indexed(folder)
        assert_current(folder)
    index_corpus(notes, raw=True)
    assert sorted(path.suffix for path in cache.iterdir()) == ["", ".files", ".json", ".sketch"]


def test_a_cache_that_cannot_be_written_costs_only_speed(notes, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("GREPSEEK_CACHE", str(write_folder(tmp_path, {"file": ""}) / "file"))
    with open_corpus(notes, raw=True, build_sketch=True) as folder:
        wait_until(lambda: "could not index" in caplog.text)
        assert_current(folder)


def test_index_and_bench_take_a_raw_folder(notes, tmp_path, capfd):
    assert main(["index", str(notes)]) == 2
    assert "--raw" in capfd.readouterr().err
    assert [main(["index", str(notes), "--raw"]) for _ in range(2)] == [0, 0]
    assert "up to date" in capfd.readouterr().out
    write_folder(
        notes, dict.fromkeys(["a [1].env", "node_modules/a.md", "b.md"], "number") | {".gitignore": "b.md"}
    )
    commands = "rg -l -g '*.env' -g 'note*' number\n"
    commands += "rg -n number | head -n 3\ngrep -rl number00\nwc -l part0/*1.md\nfind . -name '*7.md'\n"
    arguments = ["--corpus", str(notes), "--commands", str(write_folder(tmp_path, {"c": commands}) / "c")]
    assert main(["bench", "--raw", *arguments]) == 0
    assert "Differences from the oracle: 0 of 5" in capfd.readouterr().out
    # The real program sees a file that a search of the folder never does.
    write_folder(tmp_path, {"c": "rg --hidden -l number", "notes/.rc": "number"})
    assert main(["bench", "--raw", *arguments]) == 1


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn lease .",
        "grep -r -A1 'lease [12]0'",
        "grep -rc 'lease 7'",
        "grep -r absent",
        "grep -r lease | head",
    ],
)
def test_the_benchmark_checks_a_grep_over_more_names_than_fit_in_a_command(tmp_path, monkeypatch, command):
    root = write_folder(
        tmp_path / "many", {f"{number}.txt": f"lease {number}\nend\n" for number in range(450)}
    )
    monkeypatch.setattr("grepseek.search.tree.order._MOST_ARGUMENT_BYTES", 100)
    with Folder(root) as folder:
        assert folder.run(command) == run_oracle_in_path_order(command, root, folder._tree.current())


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_change_to_a_linked_ignore_file_is_seen(notes, tmp_path, link):
    link(write_folder(tmp_path / "outside", {"rules": ""}) / "rules", notes / ".ignore")
    with Folder(notes) as folder:
        before = [folder.run("rg --files").stdout for _ in range(3)][-1]
        (tmp_path / "outside/rules").write_bytes(before.partition(b"\n")[0])
        assert folder.run("rg --files").stdout == before.partition(b"\n")[2]


def test_a_new_global_ignore_file_is_seen(notes, tmp_path, monkeypatch):
    home = write_folder(tmp_path / "home", {"rules": "*.log\n"})
    monkeypatch.setenv("HOME", str(home))
    with Folder(write_folder(notes, {".git/HEAD": "", "a.log": ""})) as folder:
        assert all(b"a.log" in folder.run("rg --files").stdout for _ in range(3))
        write_folder(home, {".gitconfig": f"[core]\nexcludesFile = {home}/rules\n"})
        assert b"a.log" not in folder.run("rg --files").stdout


def test_a_write_through_a_new_hidden_name_is_seen(folder, notes):
    os.link(notes / folder.run("rg --files").stdout.decode().partition("\n")[0], notes / ".other")
    for text in ("once", "twice"):
        (notes / ".other").write_text(text)
        assert folder.run(f"rg -w {text}").stdout


def test_an_index_that_is_deleted_while_it_is_built_is_built_again(notes):
    with Folder(notes) as folder:
        doomed = [folder._tree.cache.folder]
        folder._tree.pack(lambda done: done and doomed and shutil.rmtree(doomed.pop()))
        assert not doomed and is_indexed(folder)
