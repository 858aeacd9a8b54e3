"""A model and an OpenAI-compatible server that say what a test tells them to.

A script is a list with one entry for each assistant turn of a conversation, or a function from the
messages to an entry. Lists are indexed by the conversation, so one serves many questions at once.
"""

import json
import select
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from grepseek.models.formats.wire import render_answer, render_call
from grepseek.models.model import Reply


def call(command, reasoning="I will search."):
    return render_call(reasoning, command)


def answer(text, reasoning="That settles it."):
    return render_answer(reasoning, text)


def _entry(script, messages):
    if callable(script):
        return script(messages)
    return script[sum(message["role"] == "assistant" for message in messages)]


class ScriptedModel:
    """An entry is a turn's text, a `Reply`, or an exception to raise."""

    def __init__(self, script, tokenizer=None):
        self.script = script
        self.tokenizer = tokenizer
        self.conversations = []

    def reply(self, messages):
        self.conversations.append(list(messages))
        entry = _entry(self.script, messages)
        if isinstance(entry, BaseException):
            raise entry
        return Reply(entry) if isinstance(entry, str) else entry


@dataclass
class Response:
    """A whole HTTP response. A body that is not bytes is sent as JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=lambda: {"Retry-After-Ms": "1"})


def events(*chunks, done=True):
    """A streamed completion. A chunk that has no `choices`, `usage` or `error` is a delta."""
    whole = [
        chunk if chunk.keys() & {"choices", "usage", "error"} else {"choices": [{"delta": chunk}]}
        for chunk in chunks
    ]
    lines = [": keep-alive", *(f"data: {json.dumps(chunk, ensure_ascii=False)}" for chunk in whole)]
    body = "\n\n".join([*lines, *["data: [DONE]"] * done, ""]).encode()
    return Response(200, body, {"Content-Type": "text/event-stream"})


@dataclass
class Held:
    """A streamed completion that waits between its two parts, until `go` is set or the client hangs up.

    With no `first`, not even its headers are sent before that.
    """

    first: str = ""
    rest: str = ""
    go: threading.Event = field(default_factory=threading.Event)
    reached: threading.Event = field(default_factory=threading.Event)
    hung_up: threading.Event = field(default_factory=threading.Event)

    def send(self, connection):
        head = b"HTTP/1.1 200 Held\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
        if self.first:
            connection.sendall(head + events({"content": self.first}, done=False).body)
        self.reached.set()
        while not self.go.is_set():
            if select.select([connection], [], [], 0.01)[0]:
                return self.hung_up.set()
        return connection.sendall(head * (not self.first) + events({"content": self.rest}).body)


def native(*commands, **fields):
    """A message that calls the function once for each command."""
    calls = [
        {"id": f"call0000{n}", "type": "function", "function": {"name": "shell", "arguments": arguments}}
        for n, arguments in enumerate(json.dumps({"command": command}) for command in commands)
    ]
    return {"content": None, "tool_calls": calls, **fields}


def failure(status, message):
    return Response(status, {"error": {"message": message}})


def completion(message, finish_reason="stop", **fields):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    return Response(
        200, {"id": "0", "object": "chat.completion", "created": 0, "choices": [choice], **fields}
    )


class ScriptedServer(ThreadingHTTPServer):
    """`with ScriptedServer(script) as server:` serves on loopback at `server.url`.

    An entry is a turn's text, a message's fields as a dict, or a `Response`. Request bodies are
    kept in `requests` unless `record` is false. `models` is what GET /v1/models lists, and `pages` has the
    JSON at other paths. `habit` sees each whole request first, and may give the entry in the script's place.
    `routes` has, for the path of another API, a function from a request's body to its `Response`.
    """

    request_queue_size = 1024

    def __init__(
        self, script, *, models=("scripted",), record=True, port=0, habit=None, pages=None, routes=None
    ):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = script
        self.models = [{"id": model} if isinstance(model, str) else model for model in models]
        self.habit = habit or (lambda request: None)
        self.pages = pages or {}
        self.routes = routes or {}
        self.record = record
        self.requests = []
        self.authorization = self.headers = None
        self.connections = set()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        # A stopped server must not go on answering over connections that were kept alive.
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def do_GET(self):
        pages = {"/v1/models": {"object": "list", "data": self.server.models}, **self.server.pages}
        self._send(Response(200, pages[self.path]) if self.path in pages else failure(404, "Not Found"))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.headers = self.headers
        if self.path in self.server.routes:
            return self._send(self.server.routes[self.path](request))
        if self.path != "/v1/chat/completions":
            return self._send(failure(404, "Not Found"))
        self.server.authorization = self.headers["Authorization"]
        if self.server.record:
            self.server.requests.append(request)
        entry = self.server.habit(request) or _entry(self.server.script, request["messages"])
        if isinstance(entry, Held):
            self.close_connection = True
            return entry.send(self.connection)
        if not isinstance(entry, Response):
            entry = completion({"content": entry} if isinstance(entry, str) else entry)
        return self._send(entry)

    def _send(self, response):
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **response.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = f"HTTP/1.1 {response.status} Scripted\r\n{lines}\r\n"
        self.wfile.write(head.encode() + body)
