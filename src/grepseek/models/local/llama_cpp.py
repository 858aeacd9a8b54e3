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
from grepseek.models.servers.silence_warning import NO_TIMEOUT
from grepseek.runtime import HostProcess

_SOCKET = "model.sock"
_MOST_TAGS = 8
_AS_TRAINED, _MOST_CONTEXT = 0, 16384
"""Memory for all of the context is taken at the start, and a GGUF file may state a million tokens."""
_STOP = {"stop": ["<tool_response>"]}
"""Left to run on, a model invents the tool's response."""
_AS_IN_THE_PAPER = {"top_k": 0, "min_p": 0}
"""A trained model samples from all tokens. Any other keeps the cut-offs of its file, or the server's."""


class LlamaCppModel(Model):
    """`tokenizer` is the file that comes with a converted model. Any other GGUF file has none."""

    def __init__(self, weights: Path, device: str | None, tokenizer: Path | None = None) -> None:
        self._weights, self._device, self._tokenizer_file = weights, device, tokenizer
        self._lock = threading.Lock()
        self._start()
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        self._lock = threading.Lock()

    def describe(self) -> ModelDescription:
        return replace(self._server.describe(), extra_body={}, servers=(), raising_context="", batch_size=1)

    def respond(self, request: Request) -> Reply:
        with self._lock:
            # In a forked child it never is, since the process and the connections to it are the parent's.
            if not self._host.is_running():
                self._start()
            host, server = self._host, self._server
        if not request.settings.general and request.schema is None:
            request = replace(request, extra_body={**_AS_IN_THE_PAPER, **request.extra_body})
        try:
            reply = server.respond(request)
        except ModelError as error:
            raise host.failure() or error from None
        is_tagged = request.settings.tool_format == "text" and request.schema is None
        return _ended_at_its_action(reply) if is_tagged else reply

    def _start(self) -> None:
        context = _AS_TRAINED if self._tokenizer_file else _MOST_CONTEXT
        weights = str(self._weights)
        host = HostProcess(
            "chat", weights, weights=weights, address=_SOCKET, device=self._device, context=context
        )
        # These take about as long as the other process needs to start.
        from grepseek.models.servers.server_model import SocketModel

        if self._tokenizer_file and self.tokenizer is None:
            self.tokenizer = load_tokenizer(str(self._tokenizer_file))
        host.wait_until_ready()
        self._server = SocketModel(str(host.folder / _SOCKET), _STOP, NO_TIMEOUT)
        self._host = host


def _ended_at_its_action(reply: Reply) -> Reply:
    """What an untrained model writes after its action must not stay in the conversation."""
    starts = (reply.content[: tag.end()] for tag in re.finditer("</(?:tool_call|answer)>", reply.content))
    turn = next(filter(ends_with_action, islice(starts, _MOST_TAGS)), None)
    return reply if turn is None else replace(reply, content=turn, finish_reason="stop")
