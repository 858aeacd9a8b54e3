"""Scores how well passages answer a question, with no PyTorch."""

import platform
import threading
import time
from collections.abc import Sequence
from importlib.util import find_spec

from grepseek.base import Deadline, GrepSeekError, ModelError, renewed_in_children
from grepseek.runtime.host_process import HostProcess
from grepseek.runtime.reranker.converted import RETRY_SECONDS, converted_reranker
from grepseek.runtime.reranker.models import CAREFUL, QUICK

REPLY_SECONDS = 120.0
_MOST_CHARACTERS = 1 << 14
"""32 for each token that the model can read. Tokenising the rest of a huge line would be wasted."""


class RerankerUnavailable(GrepSeekError):
    """The model cannot be fetched or run. The caller can keep the order that it had."""


class CrossEncoder:
    """Get it from `load_cross_encoder`. Threads take turns, and a forked child starts its own process."""

    name = CAREFUL.name

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._host: HostProcess | None = None
        self._was_started = False
        self._failure = ""
        self._retry_at = 0.0
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        self._lock, self._host = threading.Lock(), None

    def score(
        self,
        question: str,
        passages: Sequence[str],
        *,
        tokens: int = 256,
        quick: bool = False,
        deadline: Deadline | None = None,
    ) -> list[float]:
        """A logit for each passage, from about -11 to 11. Higher is better.

        Args:
            question: Cut to half of `tokens`.
            passages: Each is cut to what the question leaves. None affects another's score.
            tokens: The length of a pair, at most 512. The time taken is about proportional to it.
            quick: Ask a far smaller model, whose logits are less sure.
            deadline: Is looked at before each batch, and while other threads have their turns.
        """
        model = QUICK if quick else CAREFUL
        scores: list[float] = []
        for start in range(0, len(passages), model.batch):
            batch = [passage[:_MOST_CHARACTERS] for passage in passages[start : start + model.batch]]
            while not self._lock.acquire(timeout=-1 if deadline is None else deadline.next_wait()):
                pass
            try:
                # A process that has died is asked all the same, so that the caller learns why it did.
                host = self._host if self._host and self._host.is_open() else self._running_host()
                scores += host.ask([model.name, question[:_MOST_CHARACTERS], batch, tokens], REPLY_SECONDS)
            except ModelError as error:
                raise RerankerUnavailable(str(error)) from error
            finally:
                self._lock.release()
        return scores

    def start(self) -> None:
        """Have the model running, or raise `RerankerUnavailable`."""
        if self._was_started and self._lock.locked():
            return  # Another thread is using it.
        with self._lock:
            self._running_host()
            self._was_started = True

    def forget_failure(self) -> None:
        self._retry_at = 0.0

    def _running_host(self) -> HostProcess:
        if self._host is not None and self._host.is_running():
            return self._host
        if time.monotonic() < self._retry_at:
            raise RerankerUnavailable(self._failure)
        try:
            self._host = _start_host()
        except (GrepSeekError, OSError) as error:
            cause = f"cannot start the reranker: {error}" if isinstance(error, OSError) else str(error)
            self._failure, self._retry_at = cause.rstrip(". "), time.monotonic() + RETRY_SECONDS
            raise RerankerUnavailable(self._failure) from error
        return self._host


def _start_host() -> HostProcess:
    if not find_spec("ctranslate2"):
        system = f"{platform.system()} on {platform.machine()}"
        raise GrepSeekError(f"the reranker needs ctranslate2, which is missing for {system}")
    careful, quick = converted_reranker(CAREFUL), converted_reranker(QUICK)
    host = HostProcess(
        "reranker",
        "the reranker",
        remedy=f"; delete {careful.folder.parent} to renew its files",
        folders={CAREFUL.name: str(careful.folder), QUICK.name: str(quick.folder)},
        tokenizer=str(careful.tokenizer),
    )
    host.wait_until_ready(REPLY_SECONDS)
    return host


_shared = CrossEncoder()


def load_cross_encoder() -> CrossEncoder:
    """This process's scorer, ready to use. The first use on a machine downloads the models.

    Raises `RerankerUnavailable`, and then does so again at once for the next five minutes.
    """
    _shared.start()
    return _shared


def retry_cross_encoder() -> None:
    """Let the next use try to start it, however lately that failed."""
    _shared.forget_failure()
