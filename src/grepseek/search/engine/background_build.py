"""Builds a sketch while searches go on."""

import atexit
import logging
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from grepseek.base import GrepSeekError, renewed_in_children

log = logging.getLogger(__name__)

Build = Callable[[Callable[[float], object]], object]
"""It is given a function to call as it goes, which raises to stop it."""


class _Stopped(Exception):
    pass


class BackgroundBuild:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None
        atexit.register(self.stop)
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        """The parent goes on building, and the child finds the sketch once it is there."""
        self._lock, self._stopped, self._thread = threading.Lock(), threading.Event(), None
        self._stopped.set()

    def start(self, build: Build) -> None:
        """Unless one is running, or one has failed."""
        with self._lock:
            if not self._stopped.is_set() and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(
                    target=self._build, args=(build,), name="grepseek-sketch", daemon=True
                )
                self._thread.start()

    def stop(self) -> None:
        """Abandon an unfinished build and remove its draft."""
        with self._lock:
            self._stopped.set()
        if self._thread is not None:
            self._thread.join()
        atexit.unregister(self.stop)

    def _build(self, build: Build) -> None:
        if sys.platform == "linux":  # where priority belongs to a thread, and passes to those it starts
            os.nice(10)
        try:
            build(self._check_stopped)
        except _Stopped:
            pass
        except GrepSeekError as error:
            self._stopped.set()
            log.warning("%s. Searches will scan %s.", error, self._path)

    def _check_stopped(self, _done: float) -> None:
        if self._stopped.is_set():
            raise _Stopped
