"""Starting and ending the process that runs a GGUF file."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path

from grepseek.base import ModelError, holding_off_forks, not_inherited, usable_cores
from grepseek.runtime import server

_MOST_THREADS = 8
_LONGEST_SOCKET_FOLDER = 64
"""A socket's path may have only 104 bytes."""
_LOG_PREFIX = re.compile(r"^[\d.]+ [A-Z] ")


class CannotRunHere(ModelError):
    """llama.cpp's wheel needs instructions or libraries that this machine lacks."""


class ServerProcess:
    """It ends when this object goes, or with this process however that ends."""

    def __init__(self, weights: Path, *, device: str | None, context: int) -> None:
        self._weights = weights
        is_short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_SOCKET_FOLDER
        folder = Path(tempfile.mkdtemp(prefix="grepseek-", dir=None if is_short else "/tmp"))
        self.socket = str(folder / server.SOCKET)
        self._log = folder / "log"
        threads = min(usable_cores(), _MOST_THREADS)
        options = {"weights": str(weights), "threads": threads, "device": device, "context": context}
        with holding_off_forks(), self._log.open("wb") as log:
            self._process = subprocess.Popen(
                # -P: a module in the script's folder must not stand in for a library.
                [sys.executable, "-P", server.__file__, json.dumps(options)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                # Long spinning starves other threads on shared cores, and with none each wakes slowly.
                env={"GOMP_SPINCOUNT": "500", **os.environ},
                start_new_session=True,
            )
            not_inherited(self._process.stdin)  # type: ignore[arg-type]
        weakref.finalize(self, _stop, self._process, folder, os.getpid())

    def wait_until_ready(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as said:
            if not any(line == server.READY for line in said):
                self._process.wait()
                raise self.failure() or ModelError("llama.cpp ended before it had loaded the model")

    def failure(self) -> ModelError | None:
        """Why it has ended, if it has."""
        if not (status := self._process.poll()):
            return None
        if status == -signal.SIGILL:
            return CannotRunHere("this processor lacks instructions that llama.cpp needs (AVX2)")
        if status < 0:
            hint = ", perhaps for lack of memory" * (status == -signal.SIGKILL)
            return ModelError(f"llama.cpp was ended ({signal.strsignal(-status)}){hint}")
        lines = self._log.read_text(errors="replace").strip().splitlines() or [f"exit code {status}"]
        said = lines[-1] if lines[0].startswith("Traceback") else _LOG_PREFIX.sub("", lines[0])
        if said.startswith("ImportError"):
            return CannotRunHere(f"llama.cpp does not load ({said})")
        return ModelError(f"llama.cpp cannot run {self._weights}: {said}")


def _stop(process: subprocess.Popen[bytes], folder: Path, owner: int) -> None:
    if os.getpid() == owner:
        process.kill()
        process.wait()
        shutil.rmtree(folder, ignore_errors=True)
    for pipe in filter(None, (process.stdin, process.stdout)):
        pipe.close()
