"""A chat model that runs on this machine, with no server to set up."""

import logging
import shutil
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from grepseek.base import GrepSeekError, needs_extra, setting, stamp_of
from grepseek.models.default_model import DEFAULT_BASE, DEFAULT_MODEL, source_of
from grepseek.models.local.llama_cpp import LlamaCppModel
from grepseek.models.model import Model, ModelDescription, Reply, Request
from grepseek.models.record import record_of
from grepseek.models.settings import DEFAULTS, PAPER_TEMPERATURE, Settings
from grepseek.runtime import CannotRunHere, base_of, converted_chat_model, find_gguf

_SAMPLING = Settings(temperature=PAPER_TEMPERATURE, top_p=1.0)
_log = logging.getLogger(__name__)


class LocalModel(Model):
    """A GGUF file, the chat model with this Hub name or in this folder, or else the tiny default.

    llama.cpp runs GGUF files and models of SmolLM2's or SmolLM3's kind, and PyTorch runs any other.
    `device` defaults to a GPU where one can be used. `max_tokens` caps a turn, unless it is 0. Sampling is
    as the model's record says, or else as in the paper.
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
        self._runtime = _runtime(model, device)
        files, running = ModelDescription.of_files(model), self._runtime.describe()
        self.tokenizer = self._runtime.tokenizer
        self.context_tokens = running.context_tokens
        self.own_settings = chosen.over(record_of(files) or DEFAULTS)
        weights = files.weights or (running.weights if self.tokenizer is None else None)
        self._description = replace(running, name=model, source=files.source, weights=weights, chosen=chosen)

    def describe(self) -> ModelDescription:
        return self._description

    def respond(self, request: Request) -> Reply:
        sampling = request.settings.model_dump(include={"temperature", "top_p"}, exclude_none=True)
        return self._runtime.respond(
            replace(request, settings=request.settings.but(**_SAMPLING.chosen() | sampling))
        )


class _LastModel:
    """Starts llama.cpp, unless it is kept running with the same files."""

    is_kept = False
    _kept: tuple[object, LlamaCppModel] | None = None

    def start(self, weights: Path, device: str | None, tokenizer: Path | None = None) -> LlamaCppModel:
        if not self.is_kept:
            return LlamaCppModel(weights, device, tokenizer)
        key = weights.absolute(), stamp_of(weights), device, tokenizer
        if self._kept is None or self._kept[0] != key:
            self._kept = None  # Two might not fit in memory.
            self._kept = key, LlamaCppModel(weights, device, tokenizer)
        return self._kept[1]


_llama_cpp = _LastModel()


def keep_last_model() -> None:
    """From now on, the last model that llama.cpp ran stays loaded for the next `LocalModel` to use."""
    _llama_cpp.is_kept = True


def _runtime(model: str, device: str | None) -> Model:
    source = source_of(model)
    has_llama_cpp = find_spec("xllamacpp") is not None
    if gguf := find_gguf(source):
        if not has_llama_cpp:
            raise GrepSeekError("a GGUF file needs the package xllamacpp, which is not installed")
        return _llama_cpp.start(gguf, device)
    if has_llama_cpp and not _prefers_pytorch(source, device) and (copy := converted_chat_model(source)):
        try:
            return _llama_cpp.start(copy.weights, device, copy.tokenizer)
        except CannotRunHere as cause:
            _log.warning("warning: %s, so the model needs PyTorch", cause)
            has_llama_cpp = False
    try:
        with needs_extra("local", f"Running {model} here"):
            from grepseek.models.local.transformers_model import TransformersModel
    except GrepSeekError as missing:
        other_way = "a GGUF file, or " if has_llama_cpp else ""
        raise GrepSeekError(f"{missing}\nOr use {other_way}a server with {setting('base_url')}.") from missing
    return TransformersModel(source, device)


def _prefers_pytorch(source: str, device: str | None) -> bool:
    """llama.cpp's wheel has no CUDA. The tiny model would finish before PyTorch had started."""
    if device is not None:
        return device != "cpu"
    return base_of(source) != DEFAULT_BASE and bool(shutil.which("nvidia-smi") and find_spec("torch"))
