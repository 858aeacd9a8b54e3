"""Starting `host.py`, asking it, telling why it failed, and ending it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Literal

from grepseek.base import ModelError, holding_off_forks, renewed_in_children
from grepseek.runtime.host_threads import host_threads

Role = Literal["chat", "reranker", "reader"]

_PROGRAM = Path(__file__).with_name("host.py")
_LONGEST_SOCKET_FOLDER = 64
"""A socket's path may have only 104 bytes."""
_SECRET = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)
_LOG_PREFIX = re.compile(r"^[\d.]+ [A-Z] ")


class CannotRunHere(ModelError):
    """The library's wheel needs instructions or libraries that this machine lacks."""


class HostProcess:
    """One model in a process of its own, which ends when this object goes or however this process ends.

    It loads the model while the caller goes on, until `wait_until_ready`. `details` are the arguments of
    the role's loader in `host.py`. `label` is what an error calls its files, and `remedy` says what to do
    if they cannot be run.
    """

    def __init__(self, role: Role, label: str, *, remedy: str = "", **details: Any) -> None:
        self._library = "llama.cpp" if role == "chat" else "CTranslate2"
        self._label, self._remedy = label, remedy
        is_too_long = role == "chat" and len(os.fsencode(tempfile.gettempdir())) > _LONGEST_SOCKET_FOLDER
        self.folder = Path(tempfile.mkdtemp(prefix="grepseek-", dir="/tmp" if is_too_long else None))
        """Where the process runs. Only this user can enter it."""
        arguments = {"threads": host_threads(), **details}
        try:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115  It is closed when the process is ended.
            with holding_off_forks():
                self._socket, theirs = socket.socketpair()
                with theirs:
                    self._process = subprocess.Popen(
                        # -P: a module in the program's folder must not stand in for a library.
                        [sys.executable, "-P", _PROGRAM, role, self.folder, json.dumps(arguments)],
                        stdin=theirs.fileno(),
                        stdout=subprocess.DEVNULL,
                        stderr=self._log,
                        env=_environment(role),
                        start_new_session=True,
                    )
                self._stop = weakref.finalize(self, _end, self._process, self._socket, self._log, self.folder)
                renewed_in_children(self)
        except BaseException:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise

    def renew_after_fork(self) -> None:
        """The process is the parent's, and must see the socket close when the parent ends."""
        self._stop.detach()
        self._socket.close()
        self._log.close()
        self._process.poll()  # It finds no such child, and so counts it as ended.

    def is_open(self) -> bool:
        """It is not once an exchange has failed, nor in a forked child."""
        return self._stop.alive

    def is_running(self) -> bool:
        return self.is_open() and self._process.poll() is None

    def wait_until_ready(self, seconds: float | None = None) -> None:
        self._exchange(b"", seconds)

    def ask(self, request: list[Any], seconds: float) -> Any:
        """For one thread at a time. After any exception the process has ended, so no late reply is read."""
        return json.loads(self._exchange(json.dumps(request).encode() + b"\n", seconds))

    def failure(self) -> ModelError | None:
        """Why it has ended, if it has."""
        if not self.is_open() or not (status := self._process.poll()):
            return None
        if status == -signal.SIGILL:
            return CannotRunHere(
                f"this processor lacks instructions that {self._library} needs, such as AVX2"
            )
        if status < 0:
            hint = ", perhaps for lack of memory" if status == -signal.SIGKILL else ""
            return ModelError(f"{self._library} was ended ({signal.strsignal(-status)}){hint}")
        log = os.pread(self._log.fileno(), 1 << 16, 0).decode(errors="replace")
        lines = log.strip().splitlines() or [f"exit code {status}"]
        if said := next((line for line in lines if line.startswith("ImportError")), None):
            return CannotRunHere(f"{self._library} does not load ({said})")
        # llama.cpp gives the cause first, and then each step that failed because of it.
        cause = _LOG_PREFIX.sub("", lines[0])
        return ModelError(f"{self._library} cannot run {self._label}: {cause}{self._remedy}")

    def _exchange(self, request: bytes, seconds: float | None) -> bytes:
        reply = b""
        try:
            self._socket.settimeout(seconds)
            with suppress(ConnectionError):
                if request:
                    self._socket.sendall(request)
                while not reply.endswith(b"\n") and (part := self._socket.recv(1 << 16)):
                    reply += part
            if not reply.endswith(b"\n"):
                self._process.wait()
                raise self.failure() or ModelError(f"{self._library} ended before it had answered")
        except BaseException as error:
            self._stop()
            if isinstance(error, TimeoutError) and seconds is not None:
                raise ModelError(f"{self._library} did not answer in {seconds:g} seconds") from None
            raise
        return reply


def _environment(role: Role) -> dict[str, str]:
    # It may outlive the command whose keys these are.
    variables = {name: value for name, value in os.environ.items() if not _SECRET.search(name)}
    if role == "chat":
        # Threads that spin for long starve each other when the cores are shared. With no spinning at all,
        # each would wake slowly for every token.
        return {"GOMP_SPINCOUNT": "500", **variables}
    # NumPy would start a thread for each core, and has nothing to give them.
    return {**variables, "OPENBLAS_NUM_THREADS": "1"}


def _end(process: subprocess.Popen[bytes], channel: socket.socket, log: IO[bytes], folder: Path) -> None:
    process.kill()
    process.wait()
    channel.close()
    log.close()
    shutil.rmtree(folder, ignore_errors=True)
