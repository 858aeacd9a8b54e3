"""Starting the worker, talking to it and ending it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress

from grepseek.base import holding_off_forks, renewed_in_children, usable_cores
from grepseek.runtime.reranker.model_files import ModelFiles
from grepseek.runtime.reranker.unavailable import RerankerUnavailable

REPLY_SECONDS = 120.0
_MOST_THREADS = 8
"""The threads meet after every operation, and a pair is too little work to share among more."""


class WorkerProcess:
    """For one thread at a time. After any exception it has ended, so no late reply is ever read."""

    def __init__(self, files: ModelFiles) -> None:
        try:
            self._folder = tempfile.mkdtemp(prefix="grepseek-rerank-")
            try:
                self._start(files)
                self.score("ready", ["ready"], 8)  # a processor that cannot run the model shows here
            finally:
                shutil.rmtree(self._folder, ignore_errors=True)
        except OSError as error:
            raise RerankerUnavailable(f"cannot start the reranker: {error}") from error

    def _start(self, files: ModelFiles) -> None:
        arguments = [*files, self._folder, min(usable_cores(), _MOST_THREADS)]
        # -P: a module in the current folder, which may be the user's documents, must not be imported.
        command = [sys.executable, "-P", "-m", f"{__package__}.worker", *map(str, arguments)]
        with holding_off_forks():
            self._socket, theirs = socket.socketpair()
            with theirs:
                self._process = subprocess.Popen(
                    command,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    # Threads that spin while they wait starve each other when the cores are shared.
                    env={**os.environ, "OMP_WAIT_POLICY": "passive"},
                    start_new_session=True,
                )
            renewed_in_children(self)

    def renew_after_fork(self) -> None:
        """The worker is the parent's, and must see the socket close when the parent ends."""
        self._socket.close()
        self._process.poll()  # finds no such child, and so counts it as ended

    def is_running(self) -> bool:
        return self._socket.fileno() >= 0 and self._process.poll() is None

    def stop(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()

    def score(self, question: str, passages: list[str], tokens: int) -> list[float]:
        try:
            reply = json.loads(self._exchange(json.dumps([question, passages, tokens]).encode()))
            if "error" in reply:
                raise RerankerUnavailable(f"the reranker cannot run: {reply['error']}")
            return list(reply["scores"])
        except BaseException:
            self.stop()
            raise

    def _exchange(self, request: bytes) -> bytes:
        reply = b""
        self._socket.settimeout(REPLY_SECONDS)
        try:
            # A worker that has ended may have left its reason to be read.
            with suppress(ConnectionError):
                self._socket.sendall(request + b"\n")
            with suppress(ConnectionError):
                while not reply.endswith(b"\n") and (part := self._socket.recv(1 << 16)):
                    reply += part
        except TimeoutError:
            raise RerankerUnavailable(f"the reranker did not answer in {REPLY_SECONDS:g} seconds") from None
        if not reply.endswith(b"\n"):
            raise RerankerUnavailable(_cause_of_death(self._process.wait()))
        return reply


def _cause_of_death(status: int) -> str:
    if status == -signal.SIGILL:
        return "this processor lacks instructions that the reranker needs (AVX2, on x86-64)"
    cause = signal.strsignal(-status) if status < 0 else f"exit code {status}"
    return f"the reranker's process ended ({cause})"
