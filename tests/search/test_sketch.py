"""The sketch is a cache: whatever happens to it, results stay the same."""

import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from grepseek import Corpus, GrepSeekError
from grepseek.search.file.corpus import SMALLEST_SKETCHED
from grepseek.search.file.sketch_file import sketch_paths
from tests.seams import sketch_geometry

GEOMETRY = (64, 256, 2)  # segments of 64 KiB
LINES = b"".join(b"passage %d is about Topic%d\n" % (number, number % 50) for number in range(20_000))
COMMAND = "rg -n -F Topic7 corpus.jsonl"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "corpus.jsonl").write_bytes(LINES)
    return tmp_path / "corpus.jsonl"


def build(path):
    with sketch_geometry(GEOMETRY):
        return Corpus(path).build_sketch()


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def sketch_of(path):
    return sketch_paths(path)[0]


def uses_sketch(corpus, command=COMMAND):
    result = corpus.run(command)
    assert result == Corpus(corpus.path, sketch=False).run(command)
    return "with the sketch" in result.explanation


@pytest.mark.parametrize(
    ("command", "served"),
    [
        ("rg -i -F 'TOPIC7' corpus.jsonl", True),
        ("rg -i 'ÉCOLE МОСКВА' corpus.jsonl", True),
        ("grep -w -e Topic7 -e Topic8 corpus.jsonl", True),
        ("rg '[0-9]+ is about (Topic7|Zebra)' corpus.jsonl", True),
        ("rg -v zebra corpus.jsonl | rg Topic7", True),
        ("rg 'Topic7|.' corpus.jsonl", False),
        ("rg -v Topic7 corpus.jsonl", False),
        ("rg -m 90 . corpus.jsonl | rg Topic7", False),
        ("rg -n . corpus.jsonl | rg Topic7", True),
        ("rg . | cut -c1-99 | rg Topic7", True),
        ("rg -n . corpus.jsonl | rg 1234", False),
        ("rg -n . corpus.jsonl | rg 7:line", False),
        ("rg . | rg corpus", False),
        ("rg -A1 . corpus.jsonl | rg Topic7", False),
        ("rg . corpus.jsonl | rg -n Topic7", False),
        ("head -n 90 corpus.jsonl | rg Topic7", False),
    ],
)
def test_it_serves_only_where_that_is_valid(path, command, served):
    build(path)
    assert uses_sketch(Corpus(path), command) == served


def test_blocks_that_it_rules_out_are_never_read(path):
    """Shown by changing the corpus behind an open sketch's back. A new ending would give that away."""
    build(path)
    snapshot = Corpus(path)._file.current()
    path.write_bytes(LINES.replace(b"about", b"Zebra", 19_900))
    corpus = Corpus(path, sketch=False)
    assert corpus.run("rg -c Zebra corpus.jsonl").stdout == b"19900\n"
    corpus._file.current = lambda: snapshot
    assert int(corpus.run("rg -c Zebra corpus.jsonl").stdout or 0) < 200


def test_an_open_corpus_picks_up_a_new_sketch_unless_told_not_to(path):
    corpus, scanning = Corpus(path), Corpus(path, sketch=False)
    assert not uses_sketch(corpus)
    assert scanning.build_sketch() == len(LINES)
    assert uses_sketch(corpus) and not uses_sketch(scanning)
    assert corpus.build_sketch() == 0


def test_it_is_under_a_fifth_of_a_real_corpus(real_corpus, tmp_path):
    (tmp_path / "c").write_bytes(real_corpus.read_bytes())
    Corpus(tmp_path / "c").build_sketch()
    assert sketch_of(tmp_path / "c").stat().st_size <= 0.2 * real_corpus.stat().st_size


def zero_the_rows(data):
    return data[: len(data) // 2] + bytes(len(data) - len(data) // 2)


DAMAGE = {
    "emptied": (lambda data: b"", "cut short"),
    "cut": (lambda data: data[:-9000], "cut short"),
    "overwritten": (lambda data: data[:16] + random.Random(0).randbytes(len(data) - 16), "damaged"),
    "a weight changed": (lambda data: data[:9000] + bytes([data[9000] ^ 1]) + data[9001:], "damaged"),
    "another version": (lambda data: data[:8] + b"\xff" + data[9:], "another version"),
    "rows zeroed": (zero_the_rows, "damaged"),
}


@pytest.mark.parametrize("name", DAMAGE)
@pytest.mark.parametrize("already_open", [False, True])
def test_damage_is_said_once_and_mended_by_a_build(path, caplog, name, already_open):
    build(path)
    corpus = Corpus(path)
    if already_open:
        assert uses_sketch(corpus)
    damage, message = DAMAGE[name]
    sketch_of(path).write_bytes(damage(sketch_of(path).read_bytes()))
    uses_sketch(corpus)
    assert not uses_sketch(corpus)
    assert len(caplog.messages) == 1 and message in caplog.text
    assert build(path) > 0
    assert uses_sketch(corpus) and uses_sketch(corpus) and len(caplog.messages) == 1


def test_a_stale_sketch_is_said_once(path, caplog):
    build(path)
    path.write_bytes(LINES.replace(b"Topic8", b"Topic7"))
    corpus = Corpus(path)
    uses_sketch(corpus)
    assert not uses_sketch(corpus)
    assert len(caplog.messages) == 1 and "stale" in caplog.text


def test_an_append_indexes_only_the_end(path):
    build(path)
    with path.open("ab") as file:
        file.write(b"appended, on Topic7\n")
    corpus = Corpus(path)
    assert uses_sketch(corpus) and uses_sketch(corpus)
    assert 0 < build(path) <= 64 << 10
    assert uses_sketch(corpus) and corpus.run("rg -c appended corpus.jsonl").stdout == b"1\n"
    path.touch()
    assert build(path) == 0 and corpus._file.current().sketch.is_fresh()


def test_a_read_only_folder_puts_it_in_the_cache(path):
    path.parent.chmod(0o555)
    try:
        build(path)
    finally:
        path.parent.chmod(0o755)
    assert names_in(path.parent) == ["corpus.jsonl"] and sketch_paths(path)[1].exists()
    assert uses_sketch(Corpus(path))


def test_racing_builds_do_the_work_once(path):
    with sketch_geometry(GEOMETRY), ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(Corpus.build_sketch, map(Corpus, [path] * 4))) == [0, 0, 0, len(LINES)]
    assert names_in(path.parent) == ["corpus.jsonl", "corpus.jsonl.sketch"]
    assert uses_sketch(Corpus(path))


def run_script(script, path):
    prelude = "import os, sys, resource, grepseek; corpus = grepseek.Corpus(sys.argv[1]); "
    return subprocess.run([sys.executable, "-c", prelude + script, path], capture_output=True, text=True)


def test_a_killed_build_leaves_nothing_broken(path, caplog):
    assert (
        run_script("corpus._file.build_sketch(lambda done: os.kill(os.getpid(), 9))", path).returncode == -9
    )
    assert not uses_sketch(Corpus(path)) and not caplog.messages
    build(path)
    assert names_in(path.parent) == ["corpus.jsonl", "corpus.jsonl.sketch"]


def test_a_build_without_room_says_so_and_keeps_the_old_sketch(path):
    build(path)
    before = sketch_of(path).read_bytes()
    path.write_bytes(LINES + LINES)
    done = run_script("resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)); corpus.build_sketch()", path)
    assert "GrepSeekError: could not build the sketch" in done.stderr and "File too large" in done.stderr
    assert sketch_of(path).read_bytes() == before and len(names_in(path.parent)) == 2


def test_a_background_build_follows_the_corpus(path):
    path.write_bytes(LINES * (SMALLEST_SKETCHED // len(LINES) + 1))
    command = "rg -c -F 'passage 77 is about Topic27' corpus.jsonl"
    with Corpus(path) as corpus:
        corpus.build_sketch_in_background()
        for _ in range(2):
            give_up = time.monotonic() + 120
            while not (uses_sketch(corpus, command) and corpus._file.current().sketch.is_fresh()):
                assert time.monotonic() < give_up
                time.sleep(0.05)
            with path.open("ab") as file:
                file.write(LINES)
        corpus.run(command)
    assert names_in(path.parent) == ["corpus.jsonl", "corpus.jsonl.sketch"]
    with pytest.raises(GrepSeekError, match="closed"):
        corpus.run(command)
