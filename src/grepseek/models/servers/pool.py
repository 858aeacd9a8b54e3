"""Several servers of one model, used as one."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import replace

from grepseek.base import ModelError
from grepseek.models.model import (
    ContextOverflow,
    FormatRefused,
    Model,
    ModelDescription,
    Replier,
    Reply,
    Request,
    as_model,
)

_REST_SECONDS = 30
_log = logging.getLogger(__name__)


class _HomeServer(threading.local):
    """A conversation runs on one thread from start to end."""

    server: int | None = None


class ServerPool(Model):
    """A conversation starts on the least busy server and stays there, where its prefix is cached.

    When a server fails, the turn goes to another, and the first is passed over for a while.
    """

    def __init__(self, servers: Sequence[Replier]) -> None:
        self._servers = [as_model(server) for server in servers]
        names = sorted({server.name for server in self._servers})
        if len(names) > 1:
            raise ModelError(f"the servers have different models ({', '.join(names)}); name one")
        self.name, self.own_settings = names[0], self._servers[0].own_settings
        self._busy = [0] * len(servers)
        self._rest_until = [0.0] * len(servers)
        self._has_warned = False
        self._lock = threading.Lock()
        self._conversation = _HomeServer()

    def describe(self) -> ModelDescription:
        descriptions = [server.describe() for server in self._servers]
        self._check_weights(sorted({each.weights for each in descriptions if each.weights}))
        # A server that is down says the least.
        fullest = max(descriptions, key=lambda each: bool(each.weights or each.context_tokens))
        servers = tuple(server for each in descriptions for server in each.servers)
        return replace(fullest, batch_size=sum(each.batch_size for each in descriptions), servers=servers)

    def refused_settings(self) -> list[str]:
        return sorted({name for server in self._servers for name in server.refused_settings()})

    def respond(self, request: Request) -> Reply:
        if not any(message["role"] == "assistant" for message in request.messages):
            self._conversation.server = None
        untried = set(range(len(self._servers)))
        while True:
            chosen = self._take(untried)
            try:
                return self._servers[chosen].respond(request)
            except ModelError as error:
                if isinstance(error, ContextOverflow | FormatRefused) or not untried:
                    raise
                self._rest(chosen, error)
            finally:
                with self._lock:
                    self._busy[chosen] -= 1

    def _check_weights(self, weights: list[str]) -> None:
        if len(weights) < 2 or self._has_warned:
            return
        problem = f"the servers have different weights under the name {self.name} ({', '.join(weights)})"
        if not any(each.startswith("/") for each in weights):
            raise ModelError(problem)
        # Only a path on another machine is known, and two machines may mount one folder differently.
        self._has_warned = True
        _log.warning("warning: %s, unless those paths hold the same files", problem)

    def _take(self, untried: set[int]) -> int:
        home = self._conversation.server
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
