"""Overload, clients that leave, and servers that stop."""

import json
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, repeat

import psutil
import pytest

from grepseek import GrepSeekError, connect
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.corpus.remote.messages import write_result
from grepseek.search.interface import Description
from grepseek.search.result import Result
from grepseek.serving.listener import bind_unix_socket
from grepseek.serving.server import serve
from tests.serving.server import ENDLESS, JSON, Server, wait_until

FIRST_LINE = "head -n 1 corpus.jsonl"


def start(server, route, body):
    connection = server.connection()
    connection.request("POST", route, json.dumps(body), JSON)
    server.wait_until_running(1)
    return connection


def programs_of(server):
    """The janitor, a shell, stays for as long as the server does."""
    children = psutil.Process(server.process.pid).children()
    return [each for each in children if each.name() != "sh" or "grepseek-janitor" not in each.cmdline()]


def test_overload_is_refused_and_a_client_that_leaves_frees_its_place():
    endless = {"command": ENDLESS}
    with Server(DEMO_CORPUS, "--max-pending", "1") as server, ThreadPoolExecutor() as threads:
        patient, hasty = server.connect(), server.connect(retry_for=0)
        for route, body in (("/v1/search", endless), ("/v1/batch", {"searches": [endless] * 3})):
            leaver = start(server, route, body)
            with pytest.raises(GrepSeekError, match="overloaded"):
                hasty.run(FIRST_LINE)
            assert server.request("GET", "/health")[0] == 200
            waiting = threads.submit(patient.run, FIRST_LINE)
            leaver.close()
            assert b"Eiffel" in waiting.result().stdout
            server.wait_until_running(0)
            assert programs_of(server) == []
        assert server.metric("grepseek_searches_total", outcome="cancelled") == 2
        assert server.metric("grepseek_rejected_requests_total", status="503") >= 4


def test_sigterm_drains_and_clients_carry_on_with_the_next_server():
    with Server(DEMO_CORPUS) as first, ThreadPoolExecutor() as threads:
        client = first.connect()
        admitted = start(first, "/v1/search", {"command": ENDLESS, "timeout": 2})
        first.process.terminate()
        assert json.loads(admitted.getresponse().read())["timed_out"]
        assert first.process.wait(60) == 0
        waiting = threads.submit(client.run, FIRST_LINE)
        with Server(DEMO_CORPUS, "--port", first.url.rpartition(":")[2]):
            assert b"Eiffel" in waiting.result().stdout


def test_more_signals_stop_the_searches_and_leave_no_program_running():
    with Server(DEMO_CORPUS) as server, ThreadPoolExecutor() as threads:
        running = threads.submit(server.connect(retry_for=0).run, ENDLESS)
        wait_until(lambda: any("awk" in program.name() for program in programs_of(server)))
        (program,) = programs_of(server)
        try:
            wait_until(
                lambda: server.process.send_signal(signal.SIGINT) or server.process.poll() is not None, 500
            )
            assert not program.is_running()
        finally:
            with suppress(psutil.NoSuchProcess):
                program.kill()
        with pytest.raises(GrepSeekError, match="no answer"):
            running.result()


def test_a_killed_servers_socket_is_taken_over_and_a_live_ones_is_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Server(DEMO_CORPUS, "--socket", "s") as first:
        client = connect("unix:s")
        with pytest.raises(GrepSeekError, match="a server is listening"), bind_unix_socket(tmp_path / "s"):
            pass
        first.process.kill()
    with Server(DEMO_CORPUS, "--socket", "s"):
        assert b"Eiffel" in client.run(FIRST_LINE).stdout


def test_a_server_is_refused_a_thread_that_signals_cannot_reach():
    with ThreadPoolExecutor() as threads, pytest.raises(GrepSeekError, match="main thread"):
        threads.submit(serve, DEMO_CORPUS, port=0).result()


@contextmanager
def broken_server(*replies):
    """Accepts the client's first contact, and then gives the `replies`, and the last to everything."""

    def answer_all():
        with suppress(OSError):
            for answer in chain([b"HTTP/1.0 200 OK\r\n\r\n"], replies, repeat(replies[-1])):
                with listener.accept()[0] as connection:
                    while not connection.recv(1 << 16).endswith(b"}"):
                        pass
                    connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer_all, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"HTTP/1.0 200 OK\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\n{}",
        b'HTTP/1.0 200 OK\r\nContent-Length: 900\r\n\r\n{"stdout_base64": "',
        b"HTTP/1.0 302 Found\r\nLocation: /elsewhere\r\n\r\n",
        b"HTTP/1.0 404 Not Found\r\n\r\n<html>",
        b"HTTP/1.0 500 Oops\r\n\r\n",
        b"SSH-2.0\r\n",
    ],
)
def test_a_broken_answer_is_never_a_result(reply):
    with broken_server(reply) as url, pytest.raises(GrepSeekError, match="the search server at"):
        connect(url, retry_for=0).run(FIRST_LINE)


@pytest.mark.parametrize("reply", [b"", b"HTTP/1.0 200 OK\r\n\r\n{}", b"HTTP/1.0 500 Oops\r\n\r\n<html>"])
def test_a_broken_answer_is_never_a_description(reply):
    with broken_server(reply) as url, pytest.raises(GrepSeekError, match="the search server at"):
        connect(url, retry_for=0).describe()


def test_a_server_that_is_older_than_its_client_is_told_to_upgrade():
    answer = json.loads(write_result(Result(b"Paris\n")))
    del answer["form"]
    reply = b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(answer).encode()
    with (
        broken_server(reply) as url,
        pytest.raises(GrepSeekError, match="older than this client: upgrade it"),
    ):
        connect(url).run("cat corpus.jsonl")


def test_a_newer_server_may_describe_more():
    with broken_server(b'HTTP/1.0 200 OK\r\n\r\n{"raw": false, "size": 7, "lines": 1}') as url:
        assert connect(url).describe() == Description(size=7)


def test_no_server_is_an_error_at_once_that_names_the_cause(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        for url, cause in ((f"unix:{tmp_path}/absent", "No such file"), (port, "Connection refused")):
            with pytest.raises(GrepSeekError, match=rf"answer \(\[Errno \d+\] {cause}.*serve` running"):
                connect(url, retry_for=0)


def test_a_client_keeps_one_connection_until_it_is_closed():
    def connected():
        found = psutil.Process(server.process.pid).net_connections()
        return [one.raddr for one in found if one.status == psutil.CONN_ESTABLISHED]

    with Server(DEMO_CORPUS) as server:
        with server.connect() as client:
            (first,) = connected()
            client.run(FIRST_LINE)
            assert connected() == [first]
        wait_until(lambda: not connected())
        assert b"Eiffel" in client.run(FIRST_LINE).stdout


def test_ctrl_c_in_a_client_stops_its_search():
    def interrupt():
        server.wait_until_running(1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    # Not SIGINT itself, which a shell's background jobs ignore.
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with Server(DEMO_CORPUS) as server, ThreadPoolExecutor() as threads:
            client = server.connect()
            threads.submit(interrupt)
            with pytest.raises(KeyboardInterrupt):
                client.run(ENDLESS)
            wait_until(lambda: server.metric("grepseek_searches_total", outcome="cancelled") == 1)
    finally:
        signal.signal(signal.SIGUSR1, before)


@pytest.mark.parametrize(
    "url", ["", "unix:", "localhost:8700", "http://", "http://a:port", "http://a b", "ftp://a"]
)
def test_a_bad_address_is_named(url):
    with pytest.raises(GrepSeekError, match="not a server's address"):
        connect(url)
