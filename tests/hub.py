"""A stand-in for the Hugging Face Hub on loopback, for the real client to talk to."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from huggingface_hub import constants

from grepseek.runtime import retry_encoders

COMMIT = "c0ffee" * 6 + "0000"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.is_mirror = False
        self.requests = []
        """(method, path, Range header) of each request."""

    def add(self, repository, name, content, *, kind="dataset", revision="main"):
        prefix = "/datasets" if kind == "dataset" else ""
        self.files[f"{prefix}/{repository}/resolve/{revision}/{name}"] = content


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(self.path)
        self.server.requests.append((self.command, path, self.headers["Range"]))
        content = self.server.files.get(path.replace(COMMIT, "main"))
        if listed := re.match(r"/api/models(/.+)/tree/main", path):
            names = [name.partition(f"{listed[1]}/resolve/main/")[2] for name in self.server.files]
            entries = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names if name]
            content = json.dumps(entries).encode() if entries else None
        if content is None:
            self.send_response(404)
            if not self.server.is_mirror:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        wanted = re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "")
        start = int(wanted[1]) if wanted else 0
        self.send_response(206 if wanted else 200)
        if wanted:
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[start:])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Points this process and its children at an empty stand-in, with an empty cache."""
    with Hub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        cache = str(tmp_path / "hub-cache")
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HUB_CACHE", cache)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        # The client reads those variables once, on import.
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", cache)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
        server.shutdown()
    # A failure to fetch from the stand-in would have the tests of the next five minutes skipped.
    retry_encoders()
