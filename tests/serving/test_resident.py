"""The installed `grepseek` program with its resident process, beside the same command without one."""

import json
import os
import pty
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

import grepseek
from benchmarks.nodes import ISOLATED, can_isolate
from grepseek.runtime.encoders.converted import converted_encoder
from grepseek.runtime.encoders.models import CAREFUL, READER, SENTENCE_ENCODER
from grepseek.search.tree.live import MOST_ALWAYS_RECHECKED
from grepseek.serving.resident import running
from tests.processes import children_named

PROGRAM = Path(sys.executable).with_name("grepseek")
ALONE = {"GREPSEEK_KEEP_WARM": "0"}

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or "NoNewPrivs:\t1" in Path("/proc/self/status").read_text(),
    reason="there is a resident process only on Linux, outside sandboxes",
)


@pytest.fixture(autouse=True)
def sockets(monkeypatch, tmp_path):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
        monkeypatch.delenv("GREPSEEK_KEEP_WARM")
        yield Path(folder, f"grepseek-resident-{os.geteuid()}")
        for each in grepseek.residents():
            each.stop()


@pytest.fixture
def notes(tmp_path, monkeypatch):
    (folder := tmp_path / "notes").mkdir()
    (folder / "lease.md").write_text("# Lease\n\nThe lease ends in March.\n")
    (folder / "car.txt").write_text("The car is insured until June.\n")
    monkeypatch.chdir(folder)
    return folder


def start(*words, variables=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL} | options
    return subprocess.Popen([PROGRAM, *map(str, words)], env=os.environ | (variables or {}), **options)


def finish(process):
    stdout, stderr = process.communicate(timeout=120)
    return process.returncode, stdout, stderr


def run(*words, **options):
    return finish(start(*words, **options))


def pids():
    return [each.pid for each in grepseek.residents()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def model():
    """A server that answers once `may_answer` is set, and notes each request's key."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply({"object": "list", "data": [{"id": "m"}]})

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            server.keys.append(self.headers["Authorization"])
            server.may_answer.wait(120)
            choice = {"index": 0, "message": {"role": "assistant", "content": "<answer>March</answer>"}}
            self.reply({"choices": [choice | {"finish_reason": "stop"}]})

        def reply(self, fields):
            with suppress(OSError):
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(fields).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.keys, server.may_answer = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.asking = "ask", "When does the lease end?", "--corpus", ".", "--exact", "--no-rerank"
        server.variables = {"GREPSEEK_BASE_URL": server.url, "GREPSEEK_MODEL": "m"}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.may_answer.set()
        server.shutdown()


def test_output_warnings_and_status_are_as_without_it(notes, tmp_path):
    (notes / ".env").write_text("API_KEY=abcdef0123456789abcdef\n")
    (notes / "torn.pdf").write_bytes(b"%PDF-1.4 torn")
    (notes / "caf\udce9.txt").write_bytes(b"lease \xe9\n")
    (lines := tmp_path / "lines.jsonl").write_text('{"id": "1", "contents": "a lease"}\n')
    (stale := tmp_path / "stale.jsonl").write_text(lines.read_text())
    assert run("index", stale)[0] == 0
    stale.write_text(lines.read_text() * 2)
    commands = [
        ("search", "rg -n lease", "--corpus", ".", "--raw", "--exclude", "nothing"),
        ("search", "rg -n lease", "--corpus", ".", "--exclude", "nothing"),
        ("search", "rg absent", "--corpus", notes),
        ("search", "rm -rf .", "--corpus", "."),
        ("search", "rg lease corpus.jsonl", "--corpus", lines),
        ("search", "rg lease corpus.jsonl", "--corpus", stale),
        ("search", "", "--corpus", "missing"),
        ("search", "cat caf\udce9.txt", "--corpus", ".", "--raw"),
        ("search", "--nonsense"),
        ("find", "--help"),
        ("find", "when does the lease end", "--no-rerank"),
        ("find", "?", "--no-rerank"),
    ]
    for command in commands:
        run(*command, variables=ALONE)  # The first reading of the documents says more.
        expected = run(*command, variables=ALONE)
        assert [run(*command), run(*command)] == [expected] * 2, command
    assert len(pids()) == 1


@pytest.mark.parametrize("mode", [["--raw"], []])
def test_each_call_sees_the_files_as_they_are_and_purges_what_was_deleted(notes, tmp_path, mode):
    def cache_has_it():
        return any(
            b"insured" in each.read_bytes() for each in (tmp_path / "cache").rglob("*") if each.is_file()
        )

    search = "search", "rg -l insured", "--corpus", ".", *mode
    assert not mode or run("index", ".", *mode)[0] == 0
    for number in range(4):
        (notes / f"new{number}.txt").write_text("insured\n")
        assert run(*search)[1].split() == [b"car.txt", *(b"new%d.txt" % each for each in range(number + 1))]
    assert cache_has_it()
    for path in notes.glob("*.txt"):
        path.unlink()
    assert run(*search)[:2] == (1, b"")
    assert not cache_has_it()


@pytest.mark.parametrize("mode", [["--raw"], []])
def test_a_drive_that_is_mounted_in_the_folder_is_seen(notes, tmp_path, mode):
    if not can_isolate():
        pytest.skip("mounting needs unshare")
    for number in range(MOST_ALWAYS_RECHECKED):
        (notes / f"{number}.txt").write_text("filler\n")
    (notes / "drive").mkdir()
    (tmp_path / "drive").mkdir()
    (tmp_path / "drive/deed.txt").write_text("The deed.\n")
    script = '"$@"; "$@"; "$@"; mount --bind ../drive drive; "$@"'
    command = [*ISOLATED, "sh", "-c", script, "sh", PROGRAM, "search", "rg -l deed", "--corpus", ".", *mode]
    assert subprocess.run(command, capture_output=True).stdout == b"drive/deed.txt\n"


def test_another_global_ignore_file_is_heeded(notes, tmp_path, monkeypatch):
    (notes / ".git").mkdir()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config := tmp_path / "gitconfig"))
    for ignored, found in (("car.txt", b"lease.md\n"), ("lease.md", b"car.txt\n")):
        (tmp_path / ignored).write_text(ignored)
        config.write_text(f"[core]\nexcludesFile = {tmp_path / ignored}\n")
        assert [run("search", "rg -l The", "--corpus", ".")[1] for _ in range(3)] == [found] * 3


def test_no_program_inherits_the_callers_descriptors(notes):
    searching = start("search", "awk 'BEGIN{while(1){}}' car.txt", "--corpus", ".")

    def programs():
        return [child for pid in pids() for child in children_named(pid, "awk")]

    wait_until(programs)
    opened = {path.resolve() for path in Path(f"/proc/{programs()[0].pid}/fd").iterdir()}
    searching.kill()
    finish(searching)
    assert notes not in opened


def test_a_call_has_its_own_folder_and_config_file(notes, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "elsewhere.txt").write_text("The end.\n")
    (config := tmp_path / "config.toml").write_text('exclude = "*.md"\n')
    search = "search", "rg -l The", "--corpus", "."
    for _ in range(2):
        assert run(*search)[1] == b"car.txt\nlease.md\n"
        assert run(*search, cwd=other)[1] == b"elsewhere.txt\n"
        assert run(*search, variables={"GREPSEEK_CONFIG": str(config)})[1] == b"car.txt\n"
    assert len(pids()) == 1


def test_a_key_is_used_only_for_its_own_call(notes, model):
    model.may_answer.set()
    for key in ("first-key", None, "second-key"):
        assert run(*model.asking, variables=model.variables | ({"OPENAI_API_KEY": key} if key else {}))[1]
    first, second, third = model.keys
    assert (first, third) == ("Bearer first-key", "Bearer second-key")
    assert "first-key" not in str(second)
    (pid,) = pids()
    assert "first-key" not in str(psutil.Process(pid).environ())


def test_the_reranker_is_tried_again_and_then_kept_with_no_key_and_no_pytorch(notes, tmp_path):
    (notes / "rent.txt").write_text("The rent of the lease is due on the first of the month.\n")
    find = "find", "when does the lease end"
    if b"cannot fetch" in run(*find, variables=ALONE)[2]:
        pytest.skip("the reranker cannot be fetched")
    weights = next((tmp_path / "cache/rerank").glob("*/model.bin"))
    sound = weights.read_bytes()
    weights.write_bytes(b"damaged")
    assert b"not reranked" in run(*find)[2]
    weights.write_bytes(sound)
    assert run(*find, variables={"OPENAI_API_KEY": "a-key"}) == run(*find, variables=ALONE)
    (host,) = psutil.Process(*pids()).children()
    assert "a-key" not in host.environ().values()
    assert not any("torch" in each.path for each in host.memory_maps())
    run(*find)
    assert psutil.Process(*pids()).children() == [host]


def test_a_local_model_stays_loaded(default_model):
    # CTranslate2's converter loads PyTorch where that is installed, and no process that has it is kept.
    for model in (CAREFUL, SENTENCE_ENCODER, READER):
        converted_encoder(model)
    ask = "ask", "Who designed the Sydney Opera House?", "--no-rerank"
    first = run(*ask)
    hosts = psutil.Process(*pids()).children()
    assert b"Utzon" in first[1] and run(*ask)[:2] == first[:2]
    assert hosts and psutil.Process(*pids()).children() == hosts


def test_a_terminal_gets_its_colours_and_a_pipe_does_not(notes):
    find = "find", "lease", "--no-rerank"
    piped = run(*find)[1]
    screen, terminal = pty.openpty()
    assert run(*find, stdout=terminal, variables={"TERM": "xterm"})[0] == 0
    assert b"\x1b[" in os.read(screen, 4096)
    assert b"\x1b[" not in piped and run(*find)[1] == piped
    os.close(screen), os.close(terminal)


def test_a_closed_pipe_ends_the_call_quietly_and_its_output_reaches_nobody_else(notes):
    (notes / "long.txt").write_text("a line\n" * 200_000)
    reading = start("search", "cat long.txt", "--corpus", ".", "--raw")
    assert reading.stdout.readline() == b"a line\n"
    reading.stdout.close()
    assert (reading.wait(), reading.stderr.read()) == (141, b"")
    reading.stderr.close()
    before = pids()
    assert run("search", "rg -l lease", "--corpus", ".", "--raw") == (0, b"lease.md\n", b"")
    assert pids() == before


def test_it_keeps_no_descriptor_of_the_shell_that_started_it(notes):
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            assert run("search", "ls", "--corpus", ".", pass_fds=[theirs.fileno()])[0] == 0
        ours.settimeout(30)
        assert ours.recv(1) == b"" and pids()


def test_a_file_from_process_substitution_is_read(notes, model):
    model.may_answer.set()
    script = '"$0" "$@" --system-prompt <(echo Be brief.)'
    done = subprocess.run(["bash", "-c", script, PROGRAM, *model.asking], env=os.environ | model.variables)
    assert done.returncode == 0


def test_ctrl_c_stops_the_call(notes, model):
    asking = start(*model.asking, variables=model.variables)
    wait_until(lambda: model.keys)
    asking.send_signal(signal.SIGINT)
    status, stdout, stderr = finish(asking)
    assert (status, stdout) == (130, b"") and stderr.endswith(b"grepseek: interrupted\n")
    assert run("search", "rg -l lease", "--corpus", ".")[:2] == (0, b"lease.md\n")


def test_a_killed_caller_takes_its_call_with_it(notes, model):
    asking = start(*model.asking, variables=model.variables)
    wait_until(lambda: model.keys)
    asking.kill()
    assert finish(asking)[:2] == (-signal.SIGKILL, b"")
    wait_until(lambda: not pids())


def test_a_long_call_does_not_hold_up_others(notes, model):
    asking = start(*model.asking, variables=model.variables)
    wait_until(lambda: model.keys)
    assert run("search", "rg -l lease", "--corpus", ".")[:2] == (0, b"lease.md\n")
    model.may_answer.set()
    assert finish(asking)[:2] == (0, b"March\n")


def test_64_shells_at_once_each_get_their_own_output(notes):
    for number in range(64):
        (notes / f"{number}.txt").write_text(f"only {number}\n")
    with ThreadPoolExecutor(64) as shells:
        found = shells.map(
            lambda number: run("search", f"cat {number}.txt", "--corpus=.", "--raw"), range(64)
        )
        assert list(found) == [(0, b"only %d\n" % number, b"") for number in range(64)]
    assert len(pids()) == 1


def test_if_it_is_killed_before_any_output_the_command_still_works(notes, model):
    asking = start(*model.asking, variables=model.variables)
    wait_until(lambda: model.keys)
    os.kill(*pids(), signal.SIGKILL)
    model.may_answer.set()
    assert finish(asking)[:2] == (0, b"March\n")
    assert run("search", "rg -l lease", "--corpus", ".")[:2] == (0, b"lease.md\n")
    assert len(pids()) == 1


def test_if_it_is_killed_in_the_middle_of_the_output_the_command_says_so(notes):
    (notes / "long.txt").write_text("a line\n" * 200_000)
    reading = start("search", "cat long.txt", "--corpus", ".", "--raw")
    assert reading.stdout.readline() == b"a line\n"
    os.kill(*pids(), signal.SIGKILL)
    status, _, stderr = finish(reading)
    assert status == 2 and b"the output is not whole" in stderr


def test_it_is_replaced_when_the_code_changes(notes, tmp_path, monkeypatch):
    copy = shutil.copytree(Path(grepseek.__file__).parent, tmp_path / "installed" / "grepseek")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    find = "find", "zebra", "--no-rerank"
    assert b"No passage has" in run(*find)[2]
    before = pids()
    module = copy / "cli/printing/passages.py"
    module.write_text(module.read_text().replace("No passage has", "Not one passage has"))
    assert b"Not one passage has" in run(*find)[2]
    wait_until(lambda: len(pids()) == 1 and pids() != before)


def test_it_can_be_seen_and_stopped(notes, sockets):
    assert run("resident") == (0, b"", b"No resident process is running.\n")
    run("search", "ls", "--corpus", ".")
    (pid,) = pids()
    assert sockets.stat().st_mode & 0o777 == 0o700
    assert run("resident")[1].splitlines()[1].startswith(b"%d " % pid)
    assert run("resident", "stop")[1] == b"Stopped process %d.\n" % pid
    assert not pids() and not list(sockets.iterdir())


def test_it_leaves_when_idle(notes, sockets):
    assert run("search", "ls", "--corpus", ".", variables={"GREPSEEK_KEEP_WARM": "1"})[0] == 0
    assert sockets.exists()
    wait_until(lambda: not pids())
    assert not list(sockets.iterdir())


def test_its_memory_counts_against_the_bound(notes, monkeypatch):
    run("search", "ls", "--corpus", ".")
    assert not running.hold_too_much()
    monkeypatch.setattr(running, "_SHARE_OF_MEMORY", psutil.virtual_memory().total // 5_000_000)
    assert running.hold_too_much()


@pytest.mark.parametrize(
    "variables", [ALONE, {"XDG_RUNTIME_DIR": "/no/such/folder"}, {"GREPSEEK_CACHE": "../cache"}]
)
def test_where_it_may_not_or_cannot_start_the_command_still_works(notes, sockets, variables):
    assert run("search", "rg -l lease", "--corpus", ".", variables=variables)[:2] == (0, b"lease.md\n")
    assert not sockets.exists()


def test_a_folder_for_sockets_that_others_can_enter_is_not_used(notes, sockets):
    sockets.mkdir()
    sockets.chmod(0o777)
    assert run("search", "rg -l lease", "--corpus", ".")[:2] == (0, b"lease.md\n")
    assert not list(sockets.iterdir())


def test_a_bad_idle_time_is_named(notes):
    status, _, stderr = run("find", "lease", variables={"GREPSEEK_KEEP_WARM": "long"})
    assert status == 2 and b"GREPSEEK_KEEP_WARM must be a number" in stderr
