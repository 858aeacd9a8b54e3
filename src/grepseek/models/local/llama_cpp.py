"""A GGUF file, run by llama.cpp's own server. It is reached through a Unix socket, so no port is opened."""

import re
import threading
from dataclasses import replace
from itertools import islice
from pathlib import Path

from grepseek.base import ModelError, renewed_in_children
from grepseek.models.formats.wire import ends_with_action
from grepseek.models.length import load_tokenizer
from grepseek.models.model import Model, ModelDescription, Reply, Request
from grepseek.models.servers.waiting import NO_TIMEOUT
from grepseek.runtime import TOKENIZER, ServerProcess

_MOST_TAGS = 8
_AS_TRAINED, _MOST_CONTEXT = 0, 16384
"""Memory for all of the context is taken at the start, and a GGUF file may state a million tokens."""
# The server's own defaults cut off unlikely tokens. Left to run on, a model invents the tool's response.
_AS_IN_THE_PAPER = {"top_k": 0, "min_p": 0, "stop": ["<tool_response>"]}


class LlamaCppModel(Model):
    def __init__(self, weights: Path, device: str | None, *, is_converted: bool) -> None:
        self._weights, self._device, self._is_converted = weights, device, is_converted
        self._lock = threading.Lock()
        self._start()
        self._is_inherited = False
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        """The server and the connections to it are the parent's, so a child starts its own."""
        self._lock, self._is_inherited = threading.Lock(), True

    def describe(self) -> ModelDescription:
        served = self._server.describe()
        return replace(
            served,
            extra_body={},
            servers=(),
            raising_context="",
            batch_size=1,
        )

    def respond(self, request: Request) -> Reply:
        with self._lock:
            if self._is_inherited or self._process.failure():
                self._start()
                self._is_inherited = False
            process, server = self._process, self._server
        try:
            reply = server.respond(request)
        except ModelError as error:
            raise process.failure() or error from None
        is_tagged = request.settings.tool_format == "text" and request.schema is None
        return _ended_at_its_action(reply) if is_tagged else reply

    def _start(self) -> None:
        context = _AS_TRAINED if self._is_converted else _MOST_CONTEXT
        process = ServerProcess(self._weights, device=self._device, context=context)
        # These take about as long as the other process needs to start.
        from grepseek.models.servers.openai_compatible import SocketModel

        if self._is_converted and self.tokenizer is None:
            self.tokenizer = load_tokenizer(str(self._weights.with_name(TOKENIZER)))
        process.wait_until_ready()
        self._server = SocketModel(process.socket, _AS_IN_THE_PAPER, NO_TIMEOUT)
        self._process = process


def _ended_at_its_action(reply: Reply) -> Reply:
    """What an untrained model writes after its action must not stay in the conversation."""
    starts = (reply.content[: tag.end()] for tag in re.finditer("</(?:tool_call|answer)>", reply.content))
    turn = next(filter(ends_with_action, islice(starts, _MOST_TAGS)), None)
    return reply if turn is None else replace(reply, content=turn, finish_reason="stop")
