"""Documents that are still being read, for a server that has to answer at once."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

from grepseek.base import GrepSeekError, in_background
from grepseek.search import Description, OpenCorpus, Query, Result

WAIT_SECONDS = 45
"""Within the minute that MCP clients commonly allow a call."""
_log = logging.getLogger(__name__)


class OpeningDocuments(OpenCorpus):
    """`open_corpus` runs on its own thread, and is given `on_progress`. If it fails, it is tried again."""

    def __init__(self, open_corpus: Callable[..., OpenCorpus]) -> None:
        self._open_corpus, self._lock = open_corpus, threading.Lock()
        self._progress = ""
        self._opening = self._start()

    def search(self, query: Query) -> Result:
        return self._corpus().search(query)

    def holds_files(self) -> bool:
        return True

    def files(self, path: str = "", *_: object, **__: object) -> list[str]:
        return self._corpus().files(path)

    def describe(self) -> Description:
        return self._corpus().describe()

    def close(self) -> None:
        # A small folder's warnings are worth a moment.
        if wait([self._opening], 2).done and self._opening.exception() is None:
            self._opening.result().close()

    def _corpus(self) -> OpenCorpus:
        with self._lock:
            if self._opening.done() and self._opening.exception() is not None:
                self._opening = self._start()
            opening = self._opening
        if not wait([opening], WAIT_SECONDS).done:
            raise GrepSeekError(f"the documents are still being read{self._progress}. Try again shortly.")
        return opening.result()

    def _start(self) -> Future[OpenCorpus]:
        def note(done: int, total: int) -> None:
            self._progress = f": {done:,} of {total:,} files are done"

        def open_it() -> OpenCorpus:
            try:
                return self._open_corpus(on_progress=note)
            except Exception as error:
                _log.warning("%s", error)
                raise

        return in_background(open_it)
