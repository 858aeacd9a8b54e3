"""A GGUF file, run by llama.cpp's own server. It is reached through a Unix socket, so no port is opened."""

import threading
from dataclasses import replace
from pathlib import Path

from grepseek.agent.length import load_tokenizer
from grepseek.agent.local.converted import TOKENIZER
from grepseek.agent.local.server_process import ServerProcess
from grepseek.agent.model import Model, ModelDescription, ModelError, Reply, Request

_NO_TIMEOUT = 86_400.0
_AS_TRAINED, _MOST_CONTEXT = 0, 16384
"""Memory for all of the context is taken at the start, and a GGUF file may state a million tokens."""
# The server's own defaults cut off unlikely tokens. Left to run on, a model invents the tool's response.
_AS_IN_THE_PAPER = {"top_k": 0, "min_p": 0, "stop": ["<tool_response>"]}


class LlamaCppModel(Model):
    def __init__(self, weights: Path, device: str | None, *, is_converted: bool) -> None:
        self._weights, self._device, self._is_converted = weights, device, is_converted
        self._lock = threading.Lock()
        self._start()

    def describe(self) -> ModelDescription:
        served = self._server.describe()
        return replace(
            served,
            extra_body={},
            servers=(),
            may_lose_text=not self._is_converted,
            raising_context="",
            batch_size=1,
        )

    def respond(self, request: Request) -> Reply:
        with self._lock:
            if self._process.failure():
                self._start()
            process, server = self._process, self._server
        try:
            return server.respond(request)
        except ModelError as error:
            raise process.failure() or error from None

    def _start(self) -> None:
        context = _AS_TRAINED if self._is_converted else _MOST_CONTEXT
        process = ServerProcess(self._weights, device=self._device, context=context)
        # These take about as long as the other process needs to start.
        from grepseek.agent.server_model import SocketModel

        if self._is_converted and self.tokenizer is None:
            self.tokenizer = load_tokenizer(str(self._weights.with_name(TOKENIZER)))
        process.wait_until_ready()
        self._server = SocketModel(process.socket, _AS_IN_THE_PAPER, _NO_TIMEOUT)
        self._process = process
