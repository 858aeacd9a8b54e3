"""A scripted chat server on loopback. It shares no code with grepseek, so any version can talk to it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWERS = {"Vantor Bridge": "Ilse Marrow", "Harrow Light": "Tomas Ferrick", "Quillon Abbey": "Renée Dask"}
QUESTION, ANSWER = "Who designed Vantor Bridge?", "Ilse Marrow"


def subject_of(messages):
    asked = next(message["content"] for message in messages if message["role"] == "user")
    return next(subject for subject in ANSWERS if subject in asked)


def search_for(subject):
    return f'rg -F "{subject}" corpus.jsonl | head -n 3'


def call(command):
    arguments = json.dumps({"name": "shell", "arguments": {"command": command}})
    return f"<think>\nI will look.\n</think>\n<tool_call>\n{arguments}\n</tool_call>"


def agent(messages):
    """Searches once, then answers."""
    subject = subject_of(messages)
    if not any(message["role"] == "assistant" for message in messages):
        return call(search_for(subject))
    return f"<think>\nIt says so.\n</think>\n<answer>\n{ANSWERS[subject]}\n</answer>"


def teacher(messages):
    """One reply with the fields of every stage, so the wording of the prompts does not matter."""
    subject = subject_of(messages[-1:])
    return json.dumps(
        {
            "comparison": False,
            "sub_questions": [f"Who made {subject}?"],
            "aliases": [],
            "command": search_for(subject),
            "reason": "It says so.",
            "passes": True,
            "reasoning": "I will go by the passage.",
            "answer": ANSWERS[subject],
        }
    )


class ChatServer(ThreadingHTTPServer):
    """`script` gives the reply to a conversation, or None to refuse it."""

    def __init__(self, script=agent, model="scripted"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.model = script, model
        self.requests, self.authorizations = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/v1/models":
            return self._send(404, {"error": {"message": "no such route"}})
        return self._send(200, {"object": "list", "data": [{"id": self.server.model, "object": "model"}]})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.path != "/v1/chat/completions":
            return self._send(404, {"error": {"message": "no such route"}})
        request = json.loads(body)
        self.server.requests.append(request)
        self.server.authorizations.append(self.headers["Authorization"])
        if (content := self.server.script(request["messages"])) is None:
            return self._send(403, {"error": {"message": "not now"}})
        message = {"role": "assistant", "content": content}
        return self._send(200, {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})

    def _send(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
