"""Several servers of one model, used as one."""

import logging
import threading
import time
from collections.abc import Sequence

from grepseek.agent.model import ContextOverflow, Model, ModelError, Reply
from grepseek.agent.wire import Message

_REST_SECONDS = 30
_log = logging.getLogger(__name__)


class ServerPool:
    """A conversation starts on the least busy server and stays there, where its prefix is cached.

    When a server fails, the turn goes to another, and the first is passed over for a while.
    """

    def __init__(self, servers: Sequence[Model]) -> None:
        names = sorted({getattr(server, "name", "") for server in servers})
        if len(names) > 1:
            raise ModelError(f"the servers have different models ({', '.join(names)}); name one with --model")
        self.name = names[0]
        self._servers = servers
        self._busy = [0] * len(servers)
        self._rest_until = [0.0] * len(servers)
        self._lock = threading.Lock()
        # A conversation runs on one thread from start to end.
        self._conversation = threading.local()

    def reply(self, messages: Sequence[Message]) -> Reply:
        if not any(message["role"] == "assistant" for message in messages):
            self._conversation.server = None
        untried = set(range(len(self._servers)))
        while True:
            chosen = self._take(untried)
            try:
                return self._servers[chosen].reply(messages)
            except ModelError as error:
                if isinstance(error, ContextOverflow) or not untried:
                    raise
                self._rest(chosen, error)
            finally:
                with self._lock:
                    self._busy[chosen] -= 1

    def _take(self, untried: set[int]) -> int:
        home = getattr(self._conversation, "server", None)
        now = time.monotonic()
        with self._lock:
            chosen = min(untried, key=lambda at: (self._rest_until[at] > now, at != home, self._busy[at]))
            self._busy[chosen] += 1
        untried.remove(chosen)
        self._conversation.server = chosen
        return chosen

    def _rest(self, server: int, error: ModelError) -> None:
        now = time.monotonic()
        if self._rest_until[server] <= now:
            self._rest_until[server] = now + _REST_SECONDS
            _log.warning("trying another server: %s", error)
