"""Encoders in a host process, which starts on first use and is shared by all threads."""

import platform
import threading
import time
import weakref
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, ClassVar

from grepseek.base import Deadline, GrepSeekError, ModelError, renewed_in_children
from grepseek.runtime.encoders.converted import RETRY_SECONDS, converted_encoder
from grepseek.runtime.encoders.models import EncoderModel
from grepseek.runtime.host_process import HostProcess, Role

REPLY_SECONDS = 120.0
_MOST_CHARACTERS = 1 << 14
"""32 for each token that a model can read. Tokenising the rest of a huge line would be wasted."""


class EncoderUnavailable(GrepSeekError):
    """The model cannot be fetched or run."""


class HostedEncoders:
    """Threads take turns, and a forked child starts its own process."""

    role: ClassVar[Role]
    models: ClassVar[Sequence[EncoderModel]]
    """They share the first one's vocabulary."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._host: HostProcess | None = None
        self._was_started = False
        self._failure = ""
        self._retry_at = 0.0
        renewed_in_children(self)
        _all.add(self)

    def renew_after_fork(self) -> None:
        self._lock, self._host = threading.Lock(), None

    def start(self) -> None:
        """Have the models running, or raise `EncoderUnavailable`, as it then does at once for five minutes.

        The first use on a machine downloads them.
        """
        if self._was_started and self._lock.locked():
            return  # Another thread is using them.
        with self._lock:
            self._running_host()
            self._was_started = True

    def forget_failure(self) -> None:
        self._retry_at = 0.0

    def _ask(
        self,
        model: EncoderModel,
        question: str,
        passages: Sequence[str],
        tokens: int,
        deadline: Deadline | None,
    ) -> list[Any]:
        """One reply for each passage."""
        replies: list[Any] = []
        for start in range(0, len(passages), model.batch):
            batch = [passage[:_MOST_CHARACTERS] for passage in passages[start : start + model.batch]]
            while not self._lock.acquire(timeout=-1 if deadline is None else deadline.next_wait()):
                pass
            try:
                # A process that has died is asked all the same, so that the caller learns why it did.
                host = self._host if self._host and self._host.is_open() else self._running_host()
                replies += host.ask([model.name, question[:_MOST_CHARACTERS], batch, tokens], REPLY_SECONDS)
            except ModelError as error:
                raise EncoderUnavailable(str(error)) from error
            finally:
                self._lock.release()
        return replies

    def _running_host(self) -> HostProcess:
        if self._host is not None and self._host.is_running():
            return self._host
        if time.monotonic() < self._retry_at:
            raise EncoderUnavailable(self._failure)
        try:
            self._host = self._start_host()
        except (GrepSeekError, OSError) as error:
            cause = (
                f"cannot start {self.models[0].label}: {error}" if isinstance(error, OSError) else str(error)
            )
            self._failure, self._retry_at = cause.rstrip(". "), time.monotonic() + RETRY_SECONDS
            raise EncoderUnavailable(self._failure) from error
        return self._host

    def _start_host(self) -> HostProcess:
        label = self.models[0].label
        if not find_spec("ctranslate2"):
            system = f"{platform.system()} on {platform.machine()}"
            raise GrepSeekError(f"{label} needs ctranslate2, which is missing for {system}")
        copies = [converted_encoder(model) for model in self.models]
        host = HostProcess(
            self.role,
            label,
            remedy=f"; delete {copies[0].folder.parent} to renew its files",
            folders={model.name: str(copy.folder) for model, copy in zip(self.models, copies, strict=True)},
            tokenizer=str(copies[0].tokenizer),
        )
        host.wait_until_ready(REPLY_SECONDS)
        return host


_all: weakref.WeakSet[HostedEncoders] = weakref.WeakSet()


def retry_encoders() -> None:
    """Let the next use try to start each, however lately that failed."""
    for encoders in _all:
        encoders.forget_failure()
