"""What the server answers, through its client."""

import base64
import json
import os
import stat
import subprocess
import sys

import pytest

from grepseek import Corpus, GrepSeekError
from grepseek.cli.main import main
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.search.interface import Description
from grepseek.search.result import Result
from grepseek.serving.search.service import SMALL_OUTPUT
from tests.oracle import outcome
from tests.serving.commands import (
    check_assisted,
    check_command_line,
    check_outcomes,
    check_questions,
    check_refusals,
    evidence_commands,
)
from tests.serving.server import ENDLESS, Server

ODD_BYTES = b"plain\nbad \xff\xfe\xc3 bytes\r\ncaf\xc3\xa9\nno newline"


@pytest.fixture(scope="module")
def real(real_corpus):
    with Server(real_corpus) as server:
        yield server


@pytest.fixture(scope="module")
def small_file(tmp_path_factory):
    return tmp_path_factory.mktemp("small") / "passages.txt"


@pytest.fixture(scope="module")
def small_server(small_file):
    small_file.touch()
    with Server(small_file, "--cache-mb", "1") as server:
        yield server


@pytest.fixture
def small(small_server, small_file):
    small_file.write_bytes(ODD_BYTES)
    return small_server


def test_every_sample_command_equals_the_oracle(real, expected):
    with real.connect() as client:
        check_outcomes(client.run, expected)
        assert [outcome(result) for result in client.run_many(expected)] == list(expected.values())


def test_the_server_refuses_what_a_corpus_does(real, shared, real_corpus):
    check_refusals(real.connect(), shared, real_corpus)


def test_assisted_search_is_the_local_one(real, shared, real_corpus):
    check_assisted(real.connect(), evidence_commands(shared)[::10], real_corpus)
    check_questions(real.connect(), shared, real_corpus)


@pytest.mark.parametrize(
    ("command", "limits"),
    [
        ("cat corpus.jsonl", {}),
        ("cat corpus.jsonl", {"max_bytes": 11}),
        ("cat corpus.jsonl", {"max_bytes": 0}),
        ("grep -a '\udcff' corpus.jsonl", {}),
        ("cat \udcff", {}),
        ("rg '\ud800' corpus.jsonl", {}),
        ("tr a '\\000' ", {}),
        ("rg " + "x" * 10_000_000, {}),
        ("", {}),
        (ENDLESS, {"timeout": 0.1}),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_results_arrive_exact(small, small_file, command, limits):
    with Corpus(small_file) as local:
        result, wanted = small.connect().run(command, **limits), local.run(command, **limits)
    assert result == wanted and result.route == wanted.route


def test_any_program_can_use_the_routes(small):
    status, body = small.request("POST", "/v1/search", {"command": "cat corpus.jsonl"})
    assert (status, base64.b64decode(json.loads(body)["stdout_base64"])) == (200, ODD_BYTES)
    searches = [{"command": "rg absent corpus.jsonl"}, {"command": "rm x"}, {"command": "ls"}]
    _, body = small.request("POST", "/v1/batch", {"searches": searches})
    assert [json.loads(line)["exit_code"] for line in body.splitlines()] == [1, -2, 0]
    assert small.request("GET", "/health") == (200, b'{"status": "ok"}')


def test_a_file_is_described_as_it_is_now(small, small_file):
    client = small.connect()
    assert client.describe() == Description(raw=False, size=len(ODD_BYTES))
    small_file.write_bytes(b"one\n")
    assert small.request("POST", "/v1/describe") == (200, b'{"raw": false, "size": 4}')
    small_file.unlink()
    with pytest.raises(GrepSeekError, match=r"the search server at .* cannot open the corpus"):
        client.describe()


def test_a_client_starts_without_the_servers_libraries(small):
    script = "import sys; from grepseek.cli.main import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, "search", "ls", "--corpus", small.url]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert printed[0] == "corpus.jsonl" and not {"pydantic", "aiohttp"} & set(printed)


def cache_hits(server, *runs):
    before = server.metric("grepseek_searches_total", outcome="cache")
    with server.connect() as client:
        for command, options in runs:
            client.run(command, **options)
    return server.metric("grepseek_searches_total", outcome="cache") - before


def test_repeats_come_from_the_cache(small):
    command = "rg -F plain corpus.jsonl | head -n 3"
    assert cache_hits(small, (command, {}), (command, {"assist": True}), (command, {"max_bytes": 2})) == 0
    assert cache_hits(small, (command, {}), (command, {"timeout": 5}), (command, {"assist": True})) == 3
    assert cache_hits(small, *[("sort corpus.jsonl", {})] * 2) == 1


@pytest.mark.parametrize(
    "command", [ENDLESS, "cat missing", "rg '(' corpus.jsonl | head", "sort -R corpus.jsonl", "ls -l"]
)
def test_timeouts_errors_and_chance_are_never_cached(small, command):
    assert cache_hits(small, *[(command, {"timeout": 0.1 if command == ENDLESS else 60})] * 2) == 0


def test_the_cache_follows_the_corpus(small, small_file):
    client = small.connect()
    assert client.run("rg -c plain corpus.jsonl").stdout == b"1\n"
    with small_file.open("ab") as file:
        file.write(b"\nplain\n")
    assert client.run("rg -c plain corpus.jsonl").stdout == b"2\n"


def test_the_cache_is_bounded(small, small_file):
    small_file.write_bytes(b"a line of some length\n" * 2000)
    small.connect().run_many(f"head -n {count} corpus.jsonl" for count in range(1000, 1100))
    assert 900_000 < small.metric("grepseek_cache_bytes") <= 1 << 20


def test_a_lost_corpus_is_an_error_and_not_an_empty_result(small, small_file):
    client = small.connect()
    client.run("rg plain corpus.jsonl")
    small_file.unlink()
    for ask in (client.run, lambda command: client.run_many([command] * 2)):
        with pytest.raises(GrepSeekError, match="cannot open the corpus"):
            ask("rg plain corpus.jsonl")
    assert small.request("GET", "/health")[0] == 503


def test_a_folders_own_files_are_served_as_they_are_now(tmp_path):
    with Server(tmp_path, "--raw") as server:
        assert server.connect().describe() == Description(raw=True, size=None)
        for text in (b"one\n", b"two\n"):
            (tmp_path / "notes.txt").write_bytes(text)
            assert server.connect().run("cat notes.txt").stdout == text


def test_a_forked_client_has_connections_of_its_own(small):
    client = small.connect()
    child = os.fork()
    lines = 1 if child else 2
    wanted = b"".join(ODD_BYTES.splitlines(keepends=True)[:lines])
    right = False
    try:
        right = all(client.run(f"head -n {lines} corpus.jsonl").stdout == wanted for _ in range(100))
    finally:
        if not child:
            os._exit(not right)
    assert right and os.waitpid(child, 0)[1] == 0


def test_commands_take_a_server_in_place_of_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Server(DEMO_CORPUS, "--socket", "search.sock"):
        assert stat.S_IMODE((tmp_path / "search.sock").stat().st_mode) == 0o600
        check_command_line("unix:search.sock", tmp_path)
    assert not (tmp_path / "search.sock").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--corpus", "missing.jsonl", "--port", "0"], "cannot open the corpus"),
        (["--corpus", "SERVER", "--port", "0"], "already a server"),
        (["--corpus", "shards:none:x", "--port", "0"], "is not shards:N:PATH"),
        (["--port", "70000"], "not a port"),
        (["--port", "TAKEN"], "in use"),
        (["--socket", "notes.txt"], "a file has that name"),
        (["--socket", "s", "--port", "0"], "one or the other"),
    ],
)
def test_bad_options_name_their_cause(small, tmp_path, capsys, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    in_use = {"TAKEN": small.url.rpartition(":")[2], "SERVER": small.url}
    options = [in_use.get(word, word) for word in options]
    corpus = [] if "--corpus" in options else ["--corpus", str(DEMO_CORPUS)]
    assert exit_code(["serve", *corpus, *options]) == 2
    assert cause in capsys.readouterr().err
    assert (tmp_path / "notes.txt").read_text() == "mine"


def exit_code(arguments):
    try:
        return main(arguments)
    except SystemExit as stop:
        return stop.code


def test_large_results_arrive_whole_alone_and_in_a_batch(small, small_file):
    text = b"a line of some length\n" * 150_000
    small_file.write_bytes(text)
    client, before = small.connect(), small.metric("grepseek_searches_total", outcome="kernel")
    commands = [f"head -n {150_000 - fewer} corpus.jsonl" for fewer in range(5)] + ["rg -c a corpus.jsonl"]
    assert len(text) > SMALL_OUTPUT
    assert [result.stdout for result in client.run_many(commands)] == [
        *(text[: len(text) - 22 * fewer] for fewer in range(5)),
        b"150000\n",
    ]
    assert client.run(commands[0], max_bytes=SMALL_OUTPUT + 1) == Result(
        text[: SMALL_OUTPUT + 1], truncated=True
    )
    assert small.metric("grepseek_searches_total", outcome="kernel") == before + len(commands) + 1
