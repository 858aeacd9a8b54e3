"""A small process that outlives this one, to end its programs and delete its temporary folders.

No handler runs after `kill -9`, but the system does close the pipe that the janitor is reading.
"""

import atexit
import os
import subprocess
import tempfile
import threading
from pathlib import Path

_SCRIPT = 'trap "" HUP INT TERM; read -r _; rm -rf -- "$1"; kill -KILL 0'


class Janitor:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="grepseek-"))
        self._owner = os.getpid()
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "grepseek-janitor", self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
            process_group=0,
        )
        self.group = self._process.pid
        """The process group for programs to join."""
        atexit.register(self._finish)

    def is_on_duty(self) -> bool:
        """A forked process needs its own, and a system may clear out its temporary folder."""
        return self._owner == os.getpid() and self._process.poll() is None and self.folder.exists()

    def _finish(self) -> None:
        if self._owner == os.getpid():
            self._process.communicate(b"\n")


_current: Janitor | None = None
_lock = threading.Lock()
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def janitor() -> Janitor:
    global _current
    with _lock:
        if _current is None or not _current.is_on_duty():
            _current = Janitor()
        return _current
