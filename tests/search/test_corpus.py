"""Odd files, files that change, limits and concurrency."""

import fcntl
import gzip
import multiprocessing
import os
import pickle
import random
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from grepseek import Corpus, GrepSeekError, Result
from grepseek.base.deadline import Deadline
from grepseek.search.file.in_flight import InFlight
from grepseek.search.file.sketch_file import sole_draft
from grepseek.search.sandbox import programs, workspace as sandbox
from tests.oracle import Engines, oracle, outcome
from tests.seams import TINY_GEOMETRY, scan_unit, sketch_geometry

LINES = b"".join(b"line %d of Paris\n" % number for number in range(9000))
COMMANDS = [
    *(
        f"{program} {options} Paris corpus.jsonl"
        for program in ("rg", "grep")
        for options in ("-c", "-n -m2")
    ),
    "rg Seine corpus.jsonl | rg -c '^S|e$'",
    "grep -i seine corpus.jsonl | cut -c 1-40",
    "cat corpus.jsonl | rg -o 'Sein.' | head -n 3",
    "rg -v Paris corpus.jsonl | wc -c",
    "cat corpus.jsonl | wc -l",
    "head -n 2 corpus.jsonl",
    "rg -n -B1 Seine",
    "grep -a -A1 -c Seine corpus.jsonl",
    "grep Paris < corpus.jsonl | sed -n 2p",
    "wc -l corpus.jsonl",
]
ODD_FILES = {
    "empty": b"",
    "only a newline": b"\n",
    "no final newline": b"Paris\nSeine",
    "CRLF": b"Paris\r\nSeine\r\n",
    "byte-order mark": b"\xef\xbb\xbfSeine\nParis\n",
    "a later byte-order mark": b"Paris\n\xef\xbb\xbfSeine x\n",
    "UTF-16": "Paris\nSeine\n".encode("utf-16"),
    "early NUL": b"Paris\n\0\nSeine\n",
    "late NUL": LINES + b"\0\nSeine\n",
    "NUL in a late match": LINES + b"Seine\0\n",
    "invalid UTF-8": b"Paris \xff\nSeine\xc3\n\xa9Seine\n",
}


@pytest.mark.parametrize("name", ODD_FILES)
@scan_unit(4096)
@sketch_geometry(TINY_GEOMETRY)
def test_odd_files_equal_the_oracle(tmp_path, name):
    engines = Engines(tmp_path, ODD_FILES[name])
    # Where rg meets a late NUL in a pipe depends on timing, even for the oracle.
    for command in (c for c in COMMANDS if not ("late" in name and c.startswith("cat") and "rg" in c)):
        engines.check(command)


def test_a_hand_over_is_never_lost_between_threads(tmp_path):
    (tmp_path / "corpus.jsonl").write_bytes(ODD_FILES["UTF-16"])
    corpus = Corpus(tmp_path / "corpus.jsonl")
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(corpus.run, [f"rg Seine corpus.jsonl | cut -c1-{end}" for end in range(9, 309)])
    assert {result.stdout for result in results} == {b"Seine\n"}


def test_a_line_of_100_mb_equals_the_oracle(tmp_path):
    (tmp_path / "corpus.jsonl").write_bytes(b"Paris\n" + b"word " * 20_000_000 + b"Seine\nParis\n")
    corpus = Corpus(tmp_path / "corpus.jsonl")
    for command in ["rg -F Seine corpus.jsonl", "grep Seine corpus.jsonl | rg -o 'S.*'", "rg -n Paris *"]:
        same = outcome(corpus.run(command)) == oracle(command, tmp_path)
        assert same, command


@pytest.fixture
def path(tmp_path):
    (tmp_path / "corpus.jsonl").write_bytes(LINES)
    return tmp_path / "corpus.jsonl"


def test_the_kernel_needs_no_programs(path, monkeypatch):
    monkeypatch.setattr(sandbox, "search_path", lambda: "/nowhere")
    corpus = Corpus(path)
    assert corpus.run("rg -iw 'LINE 7.' corpus.jsonl | grep -v 70 | head -n 3 | wc -l").stdout == b"3\n"
    missing = corpus.run("rg --json x corpus.jsonl")
    assert missing.exit_code == 127 and b"Install ripgrep" in missing.stderr


@pytest.mark.parametrize(
    ("command", "route", "why"),
    [
        ("rg -F Paris corpus.jsonl | head", "kernel", "every stage"),
        ("rg -F Paris corpus.jsonl | sort -f", "kernel+programs", "stage 2 (sort)"),
        ("rg --json Paris corpus.jsonl", "programs", "--json"),
        ("grep '\\(a\\)\\1' corpus.jsonl", "programs", "only grep itself"),
    ],
)
def test_a_result_says_what_ran_it(path, command, route, why):
    result = Corpus(path).run(command)
    assert result.route == route and why in result.explanation


@pytest.mark.parametrize("sketched", [False, True])
def test_changes_between_commands_are_noticed(path, sketched):
    corpus = Corpus(path)
    if sketched:
        with sketch_geometry(TINY_GEOMETRY):
            corpus.build_sketch()

    def replace():
        path.with_name("new").write_bytes(b"Seine, replaced\n")
        path.with_name("new").replace(path)

    def edit_in_place():
        before = path.stat()
        path.write_bytes(path.read_bytes().replace(b"line 4000", b"Seine 400"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def append():
        with path.open("ab") as file:
            file.write(b"Seine, appended")

    for change in [edit_in_place, append, append, lambda: os.truncate(path, 100_000), replace]:
        change()
        for command in ["rg -n Seine corpus.jsonl", "rg -c Paris corpus.jsonl", "tail -n 1 corpus.jsonl"]:
            assert outcome(corpus.run(command)) == oracle(command, path.parent)
    path.unlink()
    with pytest.raises(GrepSeekError, match="No such file"):
        corpus.run("rg Seine corpus.jsonl")


def test_a_file_cut_during_a_scan_does_not_kill_the_process(path):
    script = """
import os, sys
from grepseek import _native
with open(sys.argv[1], "rb") as file:
    mapping = _native.Mapping(file.fileno())
os.truncate(sys.argv[1], 0)
try:
    _native.Search(mapping, None, [_native.Stage.count_lines()], "lenient", None).read(60)
except _native.HandOver as reason:
    print(reason)
"""
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    assert "cut short" in done.stdout


def test_what_is_not_a_corpus_is_named(path):
    with tarfile.open(path.with_name("tar"), "w") as archive:
        archive.add(path, "corpus.jsonl")
    path.with_name("gz").write_bytes(gzip.compress(LINES))
    os.mkfifo(path.with_name("fifo"))
    causes = {"tar": "is a tar", "gz": "is a gzip", "fifo": "not a regular file", "absent": "No such file"}
    path.with_name("notes").mkdir()
    for name, cause in (causes | {"notes": "corpus build"}).items():
        with pytest.raises(GrepSeekError, match=cause):
            Corpus(path.with_name(name))


@pytest.mark.parametrize("command", ["rg '' corpus.jsonl", "cat corpus.jsonl", "rg '' corpus.jsonl | cat"])
def test_output_is_cut_at_max_bytes(path, command):
    path.write_bytes(LINES * 40)
    corpus = Corpus(path)
    assert corpus.run(command, max_bytes=1000) == Result(LINES[:1000], truncated=True)
    assert corpus.run(command, max_bytes=40 * len(LINES)) == Result(LINES * 40)
    assert corpus.run(command, max_bytes=1 << 70) == Result(LINES * 40)


@scan_unit(512)
def test_concurrent_commands_share_passes_and_stay_exact(path):
    path.write_bytes(LINES * 8)
    corpus, rng = Corpus(path), random.Random(0)
    shapes = [
        "rg -F 'line {} of'",
        "rg -i -n 'LINE {}'",
        "grep -c ' {} '",
        "rg -m3 -e 'ne {} of' -e '{}7 of Par'",
    ]
    commands = [
        rng.choice(shapes).replace("{}", str(rng.randrange(900))) + " corpus.jsonl" for _ in range(48)
    ]
    with ThreadPoolExecutor(96) as pool:
        results = list(pool.map(corpus.run, commands * 2))
    assert list(map(outcome, results)) == [oracle(command, path.parent) for command in commands] * 2


def test_identical_commands_in_flight_run_once_and_are_not_kept():
    flights, runs, release, waiting = InFlight(), [], threading.Event(), threading.Semaphore(0)

    class Watched(Deadline):
        def next_wait(self):
            waiting.release()
            return 60

    def run():
        runs.append(1)
        release.wait()
        return Result(b"found")

    with ThreadPoolExecutor(5) as pool:
        futures = [pool.submit(flights.run_once, "key", run, Watched(60)) for _ in range(5)]
        assert all(waiting.acquire(timeout=60) for _ in range(4))
        release.set()
    assert [future.result().stdout for future in futures] == [b"found"] * 5 and len(runs) == 1
    flights.run_once("key", run, Deadline(60))
    assert len(runs) == 2


def test_a_cancelled_command_raises(path):
    cancel = threading.Event()
    threading.Timer(0.05, cancel.set).start()
    with pytest.raises(GrepSeekError, match="cancelled"):
        Corpus(path).run("awk 'BEGIN { while (1) n++ }'", timeout=20, cancel=cancel)


def test_a_forked_child_can_search(path):
    corpus, context = Corpus(path), multiprocessing.get_context("fork")
    expected, queue = corpus.run("rg -c Paris corpus.jsonl").stdout, context.SimpleQueue()
    child = context.Process(
        target=lambda: queue.put(corpus.run("rg -c Paris corpus.jsonl", timeout=20).stdout)
    )
    child.start()
    assert queue.get() == expected == b"9000\n"
    child.join()


def in_a_fork(work):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: (theirs.send(work()), theirs.recv()), daemon=True)
    child.start()
    assert ours.poll(60), "the child hangs"
    return ours.recv(), child


def test_a_command_in_flight_at_a_fork_neither_hangs_the_child_nor_waits_for_it(path, monkeypatch):
    corpus, command = Corpus(path), "rg Paris corpus.jsonl | sed -n '$p'"
    feeding, forked, feed = threading.Event(), threading.Event(), programs._Feeder._feed

    def held_up(feeder):
        if not feeding.is_set():
            feeding.set()
            forked.wait()
        feed(feeder)

    monkeypatch.setattr(programs._Feeder, "_feed", held_up)
    with ThreadPoolExecutor(1) as pool:
        ours = pool.submit(corpus.run, command, timeout=30)
        feeding.wait()
        try:
            theirs, child = in_a_fork(lambda: corpus.run(command, timeout=30))
        finally:
            forked.set()
        assert ours.result() == theirs == Result(b"line 8999 of Paris\n")
    child.kill()


def test_a_forked_child_does_not_keep_the_lock_of_a_build(path):
    with sole_draft(path.with_name("sketch"), 0o600, lambda: None) as (draft, _):
        _, child = in_a_fork(lambda: None)
        waiting = draft.open("rb")
    with waiting:
        fcntl.flock(waiting, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert child.is_alive()
    child.kill()


@pytest.mark.parametrize("sketch", [False, True])
def test_a_corpus_can_be_pickled(path, sketch):
    Corpus(path).build_sketch()
    result = pickle.loads(pickle.dumps(Corpus(path, sketch=sketch))).run("rg -c 'line 8999 of' corpus.jsonl")
    assert result.stdout == b"1\n" and ("sketch" in result.explanation) == sketch
