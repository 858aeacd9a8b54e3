"""Scores how well passages answer a question, with no PyTorch."""

import atexit
import platform
import threading
import time
from collections.abc import Sequence
from importlib.util import find_spec

from grepseek.base import Deadline, renewed_in_children
from grepseek.runtime.reranker.model_files import NAME, RETRY_SECONDS, model_files
from grepseek.runtime.reranker.unavailable import RerankerUnavailable
from grepseek.runtime.reranker.worker_process import WorkerProcess

__all__ = ["CrossEncoder", "RerankerUnavailable", "load_cross_encoder"]

_BATCH = 8
"""Passages a request, so that a deadline, or the death of the worker's parent, is soon noticed."""
_MOST_CHARACTERS = 1 << 14
"""32 for each token that the model can read. Tokenising the rest of a huge line would be wasted."""


class CrossEncoder:
    """Get it from `load_cross_encoder`. Threads take turns, and a forked child starts its own worker."""

    name = NAME

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._worker: WorkerProcess | None = None
        self._was_started = False
        self._failure = ""
        self._retry_at = 0.0
        renewed_in_children(self)
        atexit.register(self._stop)

    def renew_after_fork(self) -> None:
        self._lock, self._worker = threading.Lock(), None

    def score(
        self, question: str, passages: Sequence[str], *, tokens: int = 256, deadline: Deadline | None = None
    ) -> list[float]:
        """A logit for each passage, from about -11 to 11. Higher is better.

        Args:
            question: Cut to half of `tokens`.
            passages: Each is cut to what the question leaves. None affects another's score.
            tokens: The length of a pair, at most 512. The time taken is about proportional to it.
            deadline: Is looked at before each batch, and while other threads have their turns.
        """
        scores: list[float] = []
        for start in range(0, len(passages), _BATCH):
            batch = [passage[:_MOST_CHARACTERS] for passage in passages[start : start + _BATCH]]
            while not self._lock.acquire(timeout=-1 if deadline is None else deadline.next_wait()):
                pass
            try:
                # Taken, and put back only on success: any exception ends the worker.
                worker, self._worker = self._worker or self._new_worker(), None
                scores += worker.score(question[:_MOST_CHARACTERS], batch, tokens)
                self._worker = worker
            finally:
                self._lock.release()
        return scores

    def start(self) -> None:
        """Have a worker running, or raise `RerankerUnavailable`."""
        if self._was_started and self._lock.locked():
            return  # Another thread is using it.
        with self._lock:
            if self._worker is None or not self._worker.is_running():
                self._stop()
                self._worker = self._new_worker()
            self._was_started = True

    def _new_worker(self) -> WorkerProcess:
        if time.monotonic() < self._retry_at:
            raise RerankerUnavailable(self._failure)
        try:
            if not find_spec("xllamacpp"):
                system = f"{platform.system()} on {platform.machine()}"
                raise RerankerUnavailable(f"the reranker needs xllamacpp, which is missing for {system}")
            return WorkerProcess(model_files())
        except RerankerUnavailable as error:
            self._failure, self._retry_at = str(error), time.monotonic() + RETRY_SECONDS
            raise

    def _stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.stop()


_shared = CrossEncoder()


def load_cross_encoder() -> CrossEncoder:
    """This process's scorer, ready to use. The first use on a machine downloads the model.

    Raises `RerankerUnavailable`, and then does so again at once for the next five minutes.
    """
    _shared.start()
    return _shared
