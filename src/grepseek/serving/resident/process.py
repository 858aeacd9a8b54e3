"""The life of the resident process: it runs one call after another, until it has a reason to leave."""

import gc
import os
import select
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from grepseek.serving.resident.call import Call, Stage
from grepseek.serving.resident.loaded_code import LoadedCode
from grepseek.serving.resident.lookout import Lookout
from grepseek.serving.socket_file import removed_afterwards

Run = Callable[[list[str]], int]

_SECONDS_BETWEEN_CHECKS = 10.0
_SHARE_TIDYING = 0.02
_NEVER_KEPT = ("torch", "ray")
"""They hold a GPU or a cluster for as long as the process lives."""


class _Stopped(BaseException):
    pass


def stay_resident(run: Run, tidy: Callable[[], bool], idle_seconds: float) -> None:
    """Serve the listening socket that the client has given as stdin.

    `run` takes a command's arguments, and `tidy` is called now and then between commands.
    The process is not idle while that says that there is work left.
    """
    # A pipe or a lock of the first caller's shell would stay open for as long as we live.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, _stop)
    with (
        suppress(_Stopped, KeyboardInterrupt),
        socket.socket(fileno=os.dup(0)) as listener,
        removed_afterwards(Path(listener.getsockname())),
    ):
        _Process(listener, run).serve(tidy, idle_seconds)


class _Process:
    def __init__(self, listener: socket.socket, run: Run) -> None:
        self._listener, self._run = listener, run
        self._code, self._stage = LoadedCode(), Stage()
        self._lookout = Lookout(listener, self._stage.silence)
        self._has_served = self._is_spoilt = False

    def serve(self, tidy: Callable[[], bool], idle_seconds: float) -> None:
        last_call = time.monotonic()
        next_check = last_call + _SECONDS_BETWEEN_CHECKS
        while not (self._is_spoilt or self._lookout.has_interrupted):
            if time.monotonic() >= next_check:
                from grepseek.serving.resident.running import hold_too_much  # No first call waits for it.

                if hold_too_much():
                    return
                began = time.monotonic()
                last_call = began if tidy() else last_call
                next_check = began + max(_SECONDS_BETWEEN_CHECKS, (time.monotonic() - began) / _SHARE_TIDYING)
            leaving, now = last_call + idle_seconds, time.monotonic()
            if select.select([self._listener], [], [], max(0, min(leaving, next_check) - now))[0]:
                if self._has_served and self._code.has_changed():
                    return
                self._answer()
                last_call = time.monotonic()
            elif time.monotonic() >= leaving:
                return

    def _answer(self) -> None:
        with self._listener.accept()[0] as connection:
            if (call := Call.receive(connection)) is None:
                return
            with self._stage.given_to(call), self._lookout.over(connection):
                status = self._status_of(call)
            if status is not None:
                call.end(status)
        if not self._has_served:
            gc.freeze()
        self._has_served = True
        self._is_spoilt |= any(name in sys.modules for name in _NEVER_KEPT)

    def _status_of(self, call: Call) -> int | None:
        """None leaves the command to the caller."""
        try:
            return self._run(call.arguments)
        except SystemExit as ending:
            return ending.code if isinstance(ending.code, int) else int(ending.code is not None)
        except Exception:
            self._is_spoilt = True
            if self._code.has_changed():
                return None  # Modules of two versions have met.
            traceback.print_exc()
            return 1


def _stop(*_: object) -> NoReturn:
    raise _Stopped
