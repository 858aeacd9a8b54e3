"""A chat model, run in this process."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grepseek.agent.default_model import DEFAULT_BASE, DEFAULT_MODEL, source_of
from grepseek.agent.local.backend import Backend, Writer
from grepseek.agent.local.numpy_backend import NumpyBackend
from grepseek.agent.model import ContextOverflow, Model, ModelDescription, Reply, Request
from grepseek.agent.model_folder import base_of
from grepseek.agent.record import record_of
from grepseek.agent.roles import fit_roles
from grepseek.agent.settings import DEFAULTS, PAPER_TEMPERATURE, Settings
from grepseek.agent.wire import Message, ends_with_action
from grepseek.errors import GrepSeekError, needs_extra


class LocalModel(Model):
    """The chat model with this Hub name or in this folder, or else the tiny default.

    Turns that threads ask for at the same time are written together, and `batch_size` suggests how many.
    `device` defaults to CUDA where there is one, but to the CPU for the tiny default. `max_tokens` caps
    a turn, unless it is 0. Sampling is as the model's record says, or else as in the paper.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        device: str | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        max_tokens: int | None = None,
    ) -> None:
        self.name = model
        chosen = Settings.of(temperature=temperature, top_p=top_p, max_tokens_per_turn=max_tokens)
        self._backend = _backend(model, device)
        self.tokenizer = self._backend.tokenizer
        self.context_tokens = self._backend.context_tokens
        files = ModelDescription.of_files(model)
        self._own_settings = chosen.over(record_of(files) or DEFAULTS)
        self._fit_roles = fit_roles(self._backend.render, model)
        self._writers: dict[tuple[float, float], Writer] = {}
        self._lock = threading.Lock()
        self.batch_size = self._writer(self._own_settings).batch_size
        self._description = replace(
            files, context_tokens=self.context_tokens, chosen=chosen, batch_size=self.batch_size
        )

    def describe(self) -> ModelDescription:
        return self._description

    def reply(self, messages: Sequence[Message]) -> Reply:
        return self.respond(Request(messages, self._sampling_for_reply(self._own_settings)))

    def respond(self, request: Request) -> Reply:
        text = self._backend.render(self._fit_roles(request.messages))
        opening = "<think>\n" if text.rstrip().endswith("<think>") else ""
        prompt = self._backend.encode(text)
        room = self.context_tokens - len(prompt)
        if room <= 0:
            raise ContextOverflow(
                f"the conversation no longer fits the model's context: it has {len(prompt)} tokens, "
                f"and {self.name} takes {self.context_tokens}"
            )
        shown = 0

        def is_complete(ids: list[int]) -> bool:
            nonlocal shown
            # A token may end in the middle of a character.
            if request.on_text and not (written := opening + self._decode(ids)).endswith("\ufffd"):
                request.on_text(written[shown:], False)
                shown = len(written)
            # Left to run on, a model often invents the tool's response.
            has_acted = ">" in self._decode(ids[-1:]) and ends_with_action(opening + self._decode(ids))
            is_unwanted = request.cancel is not None and request.cancel.is_set()
            return has_acted or is_unwanted or ids[-1] in self._backend.end_tokens

        limit = min(room, request.settings.max_tokens_per_turn or room)
        generated = self._writer(request.settings).generate(prompt, limit, is_complete)
        finish_reason = "stop" if is_complete(generated) else "length"
        used = len(prompt) + len(generated)
        return Reply(opening + self._decode(generated), finish_reason, used, len(prompt))

    def _writer(self, settings: Settings) -> Writer:
        temperature = PAPER_TEMPERATURE if settings.temperature is None else settings.temperature
        sampling = (temperature, 1.0 if settings.top_p is None else settings.top_p)
        with self._lock:
            if sampling not in self._writers:
                self._writers[sampling] = self._backend.writer(*sampling)
            return self._writers[sampling]

    def _decode(self, ids: list[int]) -> str:
        # Some tokenizers count `<think>` among their special tokens, so those cannot all be skipped.
        return self._backend.decode([token for token in ids if token not in self._backend.end_tokens])


def _backend(model: str, device: str | None) -> Backend:
    source = source_of(model)
    if device in (None, "cpu") and base_of(source) == DEFAULT_BASE:
        return NumpyBackend(Path(source))
    try:
        with needs_extra("local", f"Running {model} in this process"):
            from grepseek.agent.local.transformers_backend import TransformersBackend
    except GrepSeekError as missing:
        raise GrepSeekError(f"{missing}\nOr use a model on a server, with --base-url.") from missing
    return TransformersBackend(source, device)
