"""A chat model, run in this process."""

from collections.abc import Sequence
from pathlib import Path

from grepseek.agent.default_model import DEFAULT_BASE, DEFAULT_MODEL, DEFAULT_TURN_TOKENS, source_of
from grepseek.agent.local.adapter import base_of
from grepseek.agent.local.backend import Backend
from grepseek.agent.local.numpy_backend import NumpyBackend
from grepseek.agent.model import ContextOverflow, Reply, usual_temperature
from grepseek.agent.roles import fit_roles
from grepseek.agent.wire import Message, ends_with_action
from grepseek.errors import GrepSeekError, needs_extra


class LocalModel:
    """The chat model with this Hub name or in this folder, or else the tiny default.

    Turns that threads ask for at the same time are written together, and `batch_size` suggests how many.
    `device` defaults to CUDA where there is one, but to the CPU for the tiny default. `max_tokens` caps
    a turn, unless it is 0.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        device: str | None = None,
        temperature: float | None = None,
        top_p: float = 1.0,
        max_tokens: int | None = None,
    ) -> None:
        self.name = model
        self._backend = _backend(model, device)
        self.tokenizer = self._backend.tokenizer
        self.context_tokens = self._backend.context_tokens
        self._max_tokens = (
            DEFAULT_TURN_TOKENS if max_tokens is None and model == DEFAULT_MODEL else max_tokens
        )
        self._fit_roles = fit_roles(self._backend.render, model)
        temperature = usual_temperature(model) if temperature is None else temperature
        self._writer = self._backend.writer(temperature, top_p)
        self.batch_size = self._writer.batch_size

    def reply(self, messages: Sequence[Message]) -> Reply:
        text = self._backend.render(self._fit_roles(messages))
        opening = "<think>\n" if text.rstrip().endswith("<think>") else ""
        prompt = self._backend.encode(text)
        room = self.context_tokens - len(prompt)
        if room <= 0:
            raise ContextOverflow(
                f"the conversation no longer fits the model's context: it has {len(prompt)} tokens, "
                f"and {self.name} takes {self.context_tokens}"
            )

        def is_complete(ids: list[int]) -> bool:
            # Left to run on, a model often invents the tool's response.
            has_acted = ">" in self._decode(ids[-1:]) and ends_with_action(opening + self._decode(ids))
            return has_acted or ids[-1] in self._backend.end_tokens

        generated = self._writer.generate(prompt, min(room, self._max_tokens or room), is_complete)
        finish_reason = "stop" if is_complete(generated) else "length"
        return Reply(opening + self._decode(generated), finish_reason, len(prompt) + len(generated))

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
