"""The resident processes that are running: seeing them, and stopping them."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

_SECONDS_TO_LEAVE = 5
_SHARE_OF_MEMORY = 4


@dataclass(frozen=True, slots=True)
class Resident:
    pid: int
    started: float
    """In seconds since 1970."""
    memory: int
    """The bytes that it and its models hold, apart from mapped files, which the system can take back."""
    program: str
    _process: psutil.Process = field(repr=False)

    def stop(self) -> None:
        """A command that it is running starts again by itself, or says that its output is not whole."""
        for end in (self._process.terminate, self._process.kill):
            with suppress(psutil.NoSuchProcess):
                end()
            if not psutil.wait_procs([self._process], _SECONDS_TO_LEAVE)[1] or self._has_ended():
                return

    def _has_ended(self) -> bool:
        try:
            return bool(self._process.status() == psutil.STATUS_ZOMBIE)
        except psutil.NoSuchProcess:
            return True


def residents() -> list[Resident]:
    """This user's resident processes. Each installation has its own, as does each cache or locale."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            words = process.cmdline()
            if words[-2:-1] == ["--resident"] and words[-3:-2] and _is_ours(process, words[-3]):
                sizes = [each.memory_info() for each in (process, *process.children(recursive=True))]
                memory = sum(size.rss - size.shared for size in sizes)
                found.append(Resident(process.pid, process.create_time(), memory, words[-3], process))
    return found


def hold_too_much() -> bool:
    """All of them together."""
    return bool(sum(each.memory for each in residents()) > psutil.virtual_memory().total // _SHARE_OF_MEMORY)


def _is_ours(process: psutil.Process, program: str) -> bool:
    """The variable says where the sockets are."""
    return (
        program.endswith("/grepseek-python")
        and process.uids().effective == os.geteuid()
        and process.environ().get("XDG_RUNTIME_DIR") == os.environ.get("XDG_RUNTIME_DIR")
    )
