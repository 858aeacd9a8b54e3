"""Builds a sketch while searches go on."""

import atexit
import logging
import os
import sys
import threading

from grepseek.errors import GrepSeekError
from grepseek.search.forks import renewed_in_children
from grepseek.search.mapped_file import MappedFile, Snapshot

log = logging.getLogger(__name__)

SMALLEST_CORPUS = 8 << 20
"""A smaller file is scanned in under a millisecond, which a sketch cannot improve on."""


class _Stopped(Exception):
    pass


class BackgroundBuild:
    def __init__(self, file: MappedFile) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None
        atexit.register(self.stop)
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        """The parent goes on building, and the child finds the sketch once it is there."""
        self._lock, self._stopped, self._thread = threading.Lock(), threading.Event(), None
        self._stopped.set()

    def start_if_needed(self, snapshot: Snapshot) -> None:
        if snapshot.size < SMALLEST_CORPUS or (snapshot.sketch is not None and snapshot.sketch.is_fresh()):
            return
        with self._lock:
            if not self._stopped.is_set() and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._build, name="grepseek-sketch", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        """Abandon an unfinished build and remove its draft."""
        with self._lock:
            self._stopped.set()
        if self._thread is not None:
            self._thread.join()
        atexit.unregister(self.stop)

    def _build(self) -> None:
        if sys.platform == "linux":  # where priority belongs to a thread, and passes to those it starts
            os.nice(10)
        log.info(
            "building the sketch of %s in the background; searches scan until it is ready", self._file.path
        )
        try:
            self._file.build_sketch(self._check_stopped)
        except _Stopped:
            pass
        except GrepSeekError as error:
            self._stopped.set()
            log.warning("%s. Searches will scan the file.", error)

    def _check_stopped(self, _done: int) -> None:
        if self._stopped.is_set():
            raise _Stopped
