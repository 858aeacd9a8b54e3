"""Shards on a real local Ray cluster. test_on_ray.py runs this in a network namespace."""

import fcntl
import ipaddress
import itertools
import os
import pickle
import random
import socket
import struct
import threading
from pathlib import Path
from unittest import mock

import psutil
import pytest

from grepseek import Corpus, GrepSeekError
from grepseek.base.cache.entries import cache_dir
from grepseek.base.deadline import Deadline
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.corpus.location import open_corpus
from grepseek.search.assist.source import FirstLines, LocalSource
from grepseek.search.assist.term import Term
from grepseek.search.engine.execute import Execution
from grepseek.search.file.mapped_file import MappedFile
from grepseek.search.shards.cluster import ShardCall, join_cluster, ray
from grepseek.search.shards.corpus import ShardedCorpus
from grepseek.search.shards.merge import MergedSearch, MergedSource
from grepseek.search.shards.split import Join
from grepseek.text import corpus_line
from tests.oracle import oracle, outcome
from tests.serving.commands import (
    check_assisted,
    check_command_line,
    check_outcomes,
    check_questions,
    check_refusals,
    evidence_commands,
    oracle_outcomes,
)
from tests.serving.server import ENDLESS, Server, wait_until

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
FIRST = [
    "rg a",
    "rg -n a",
    "rg -m 9 a",
    "grep -n -m 17 b",
    "rg -c c",
    "grep -c z",
    "rg -c z",
    "rg -c -m 12 a",
]
FIRST += ["rg -on a.", "rg -o -m 14 a", "rg -vn ab", "rg z", "head -n 25", "head -n 99", "cat"]
FIRST += [
    "rg -Hn a",
    "grep -Hc a",
    "rg -C1 bb",
    "rg -l a",
    "rg --count-matches a",
    "wc -l",
    "cut -c2-",
    "sed -n 9,30p",
]
LATER = [
    "",
    "| head -n 0",
    "| head -n 13",
    "| wc -l",
    "| rg -n b",
    "| rg -m 11 c",
    "| grep -c a",
    "| tail -n 2",
]
LATER += ["| rg ^1 | head -n 4", "| head -n 20 | rg -c b", "| rg -o -m 10 b"]


@pytest.fixture(scope="session", autouse=True)
def cluster():
    here = str(Path("/proc/self/ns/net").readlink())
    assert os.environ.get("GREPSEEK_OUTER_NETWORK", here) != here, "run these through test_on_ray.py"
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    join_cluster()
    yield
    ray.shutdown()
    # This network has no way out, so the kernel has counted every try at one.
    assert packets_with_no_route() == 0


def packets_with_no_route():
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(counts[names.index("OutNoRoutes")])


def shards_of(folder, content, count=3):
    (folder / "corpus.jsonl").write_bytes(content)
    return ShardedCorpus(folder / "corpus.jsonl", count)


def actor_process(shard):
    return psutil.Process(ray.get(shard.actor.__ray_call__.remote(lambda _: os.getpid())))


def actor_processes():
    return [one for one in psutil.process_iter(["name"]) if one.info["name"].startswith("ray::Shard")]


def open_cursors(shard):
    return ray.get(shard.actor.__ray_call__.remote(lambda actor: len(actor._cursors)))


def test_the_cluster_listens_on_loopback_alone():
    listening = [one.laddr.ip for one in psutil.net_connections() if one.status == psutil.CONN_LISTEN]
    assert listening and all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in listening)


def test_every_kind_of_stage_crosses_the_seams(tmp_path):
    letters = random.Random(0)
    lines = ["".join(letters.choices("abc ", k=letters.randrange(7))) for _ in range(40)]
    with shards_of(tmp_path, "\n".join(lines).encode() + b"ab") as shards:
        commands = [f"{first} corpus.jsonl {later}" for first, later in itertools.product(FIRST, LATER)]
        check_outcomes(shards.run, oracle_outcomes(commands, tmp_path))
        lists = ["rg -n a | head -c 99; grep -c z < corpus.jsonl || rg b . 2>&1 | sed -n 2,30p"]
        check_outcomes(shards.run, oracle_outcomes(lists, tmp_path))
        for command in ("rg -n -C1 AB | head -n 30", "rg 'ab|CA' corpus.jsonl | sort"):
            assert shards.run(command, assist=True) == Corpus(shards.path).run(command, assist=True)
        assert shards.run("rg -n a corpus.jsonl").route == "kernel"
        assert shards.run("rg a corpus.jsonl | rg -n b").route == "kernel+programs"

        snapshot = MappedFile(shards.path, use_sketch=False).current()
        whole = LocalSource(Execution(shards.path, snapshot, Deadline(600), 0))
        merged = MergedSource(shards._shards, shards._lines_before, Deadline(600))
        seam = shards._shards[1].part.start
        reaches = [None, seam, seam + 1, 10**6]
        for text, limit, within in itertools.product("az", range(1, 28), reaches):
            question = FirstLines([Term((text,))], limit, within, numbered=limit % 2 == 0)
            assert merged.first_lines(question) == whole.first_lines(question)

        assert shards.run(ENDLESS, timeout=0.1).timed_out
        cut = shards.run("rg a corpus.jsonl", max_bytes=50)
        assert cut.truncated and cut.stdout == oracle("rg a corpus.jsonl", tmp_path)[0][:50]

        with shards.path.open("ab") as file:
            file.write(b"more\n")
        with pytest.raises(GrepSeekError, match="has changed since"):
            shards.run("rg a corpus.jsonl")


@pytest.mark.parametrize(
    "content",
    [b"", b"a\n" * 9 + b"a\0\n", b"a first\n\xef\xbb\xbfa\n", b"a\n" * 70_000 + b"b" * 140_000 + b"\nb\n"],
    ids=["empty", "NUL after a seam", "BOM at a seam", "a long line"],
)
def test_what_the_kernel_hands_over_is_exact(tmp_path, content):
    commands = [
        "rg ^a corpus.jsonl",
        "grep -m 1 a corpus.jsonl",
        "grep -c a corpus.jsonl",
        "rg '(' corpus.jsonl",
    ]
    commands += ["rg '^\\w+$' corpus.jsonl | tail -n 1", "rg -c '^\\w+$' corpus.jsonl"]
    with shards_of(tmp_path, content, 2) as shards:
        check_outcomes(shards.run, oracle_outcomes(commands, tmp_path))


def test_a_word_is_absent_only_if_every_shard_lacks_it(tmp_path):
    content = b"first\n" + b"".join(b"net sales %d\n" % n for n in range(2000)) + b"last\n"
    with shards_of(tmp_path, content) as corpus:
        result = corpus.find("first net sales Pepsico last", top=1)
    assert result.absent_words == ("Pepsico",)


def test_each_file_and_a_definition_are_found_across_shards(tmp_path):
    texts = [("a.py", "x = net_sales(1)")] * 1500 + [("b.py", "def net_sales():"), ("c.md", "Sales fell.")]
    content = b"".join(
        corpus_line(f"{file}#{at}", "", text, {"file": file, "line": at})
        for at, (file, text) in enumerate(texts, 1)
    )
    with shards_of(tmp_path, content) as corpus:
        assert [hit.file for hit in corpus.find("net_sales", per_file=1).hits] == ["b.py", "a.py", "c.md"]


def test_a_shard_that_cannot_come_back_fails_loudly(tmp_path):
    with shards_of(tmp_path, b"a\n" * 10, 2) as shards:
        lost = shards._shards[1]
        # A folder under the name of its copy stands for a broken disk.
        copy = cache_dir() / "shards" / lost.part.name
        copy.unlink()
        copy.mkdir()
        actor_process(lost).kill()
        for command in ("rg a corpus.jsonl", "rg a corpus.jsonl | sort", "rg a corpus.jsonl | wc -l"):
            with pytest.raises(GrepSeekError, match="shard 2 of 2 failed"):
                shards.run(command)
        with pytest.raises(GrepSeekError, match="shard 2 of 2 failed"):
            shards.run("rg a corpus.jsonl", assist=True)
        copy.rmdir()
        assert shards.run("rg -c a corpus.jsonl").stdout == b"10\n"


def test_a_shard_comes_back_while_another_search_holds_its_dead_actor(tmp_path):
    with shards_of(tmp_path, b"a\n" * 10, 1) as shards:
        (shard,) = shards._shards
        for _ in range(2):
            victim = actor_process(shard)
            victim.kill()
            waiting = ShardCall(shard, "count_lines")
            assert shards.run("rg -c a corpus.jsonl").stdout == b"10\n"
            successor = actor_process(shard)
            assert waiting.result(Deadline(600)) == 10
            assert victim != successor == actor_process(shard)


def test_only_an_error_that_means_death_replaces_the_actor(tmp_path):
    # The errors are put in: Ray's memory monitor goes by the whole machine, and loopback never fails.
    errors = ray.exceptions
    out_of_reach, killed = errors.ActorUnavailableError("no route", None), errors.OutOfMemoryError("killed")
    with shards_of(tmp_path, b"a\n" * 10, 1) as shards:
        (shard,) = shards._shards
        for error, replaced in ((out_of_reach, False), (killed, True)):
            before = actor_process(shard)
            first_fails = itertools.chain([error], itertools.repeat(mock.DEFAULT))
            with mock.patch.object(ray, "get", wraps=ray.get, side_effect=first_fails):
                assert shards.run("rg -c a corpus.jsonl").stdout == b"10\n"
            assert (actor_process(shard) != before) == replaced

        actor_process(shard).kill()
        no_answer = mock.patch.object(ray, "get_actor", side_effect=errors.GetTimeoutError("no answer"))
        with no_answer, pytest.raises(GrepSeekError, match="shard 1 of 1 cannot be started: no answer"):
            shards.run("rg -c a corpus.jsonl")
        assert shards.run("rg -c a corpus.jsonl").stdout == b"10\n"


def test_other_processes_share_the_shards(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", ray.get_runtime_context().gcs_address)
    location = f"shards:2:{DEMO_CORPUS}"
    with open_corpus(location) as shards:
        check_command_line(location, tmp_path)
        with Server(location) as server:
            client, shard = server.connect(), shards._shards[0]
            assert client.run("rg -n Utzon corpus.jsonl") == shards.run("rg -n Utzon corpus.jsonl")

            # Each process in turn is the first to miss the actor. A new word keeps the server's cache out.
            for word, first, second in (("Sydney", client, shards), ("Opera", shards, client)):
                actor_process(shard).kill()
                found = first.run(f"rg {word} corpus.jsonl")
                running = actor_processes()
                assert found.stdout and second.run(f"rg {word} corpus.jsonl") == found
                assert actor_process(shard) in running
            names = [actor["name"] for actor in ray.util.list_named_actors(all_namespaces=True)]
            assert sum(shard.part.version in name for name in names) == 2


@pytest.fixture(scope="module")
def shards(real_corpus):
    with ShardedCorpus(real_corpus, 3) as shards:
        yield shards


class TestRealPassages:
    def test_every_sample_command_equals_the_oracle_while_actors_are_killed(self, shards):
        expected = pickle.loads(Path(os.environ["GREPSEEK_EXPECTED"]).read_bytes())
        processes = [actor_process(shard) for shard in shards._shards]
        victims, started = dict(zip((200, 800, 1400), processes, strict=True)), itertools.count()

        def run(command):
            if victim := victims.pop(next(started), None):
                victim.kill()
            return shards.run(command, timeout=3600)

        check_outcomes(run, expected)
        assert not victims and not set(processes) & {actor_process(shard) for shard in shards._shards}
        assert "with the sketch" in shards.run("rg -F Loire corpus.jsonl").explanation

    def test_a_stream_resumes_where_its_actor_was_killed(self, shards, real_corpus):
        search = MergedSearch(
            shards._shards, shards._lines_before, "rg -n e corpus.jsonl", 1, Join(renumber=True)
        )
        output, exit_code, victim = b"", None, actor_process(shards._shards[0])
        while exit_code is None:
            more, exit_code = search.read(1)
            output += more
            if victim and len(output) > 2 << 20:
                victim = victim.kill()
        search.close()
        with Corpus(real_corpus) as local:
            assert (output, b"", exit_code) == outcome(local.run("rg -n e corpus.jsonl"))

    def test_searches_that_end_early_leave_nothing_running(self, shards):
        cancel = threading.Event()
        cancel.set()
        with pytest.raises(GrepSeekError, match="cancelled"):
            shards.run("rg e corpus.jsonl", cancel=cancel)
        assert shards.run("rg e corpus.jsonl", max_bytes=10).truncated
        assert len(shards.run("rg e corpus.jsonl | sed 2q").stdout.splitlines()) == 2
        wait_until(lambda: not any(map(open_cursors, shards._shards)))

    def test_refusals_and_assisted_ranking_are_those_of_one_machine(self, shards, shared, real_corpus):
        check_refusals(shards, shared, real_corpus)
        check_assisted(shards, evidence_commands(shared)[::5], real_corpus)
        check_questions(shards, shared, real_corpus)
