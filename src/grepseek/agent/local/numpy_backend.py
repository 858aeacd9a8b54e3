"""The default model, and other adapters of its base, with no PyTorch."""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from huggingface_hub import try_to_load_from_cache
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from grepseek.agent.default_model import DEFAULT_BASE
from grepseek.agent.local import adapter
from grepseek.agent.local.backend import Writer
from grepseek.agent.local.decoder import Decoder
from grepseek.agent.local.llama import Llama
from grepseek.agent.wire import Message
from grepseek.errors import GrepSeekError
from grepseek.hub import hub_file

_WEIGHTS = "model.safetensors"
_REMEDY = "The default model needs it once. Check the network, or use a server with --base-url."
_BATCH = 16
Parsed = TypeVar("Parsed")
_log = logging.getLogger(__name__)


class NumpyBackend:
    """The adapter in `folder`, on the default model's base."""

    def __init__(self, folder: Path) -> None:
        if not isinstance(try_to_load_from_cache(DEFAULT_BASE, _WEIGHTS), str):
            _log.info("downloading %s (270 MB), which happens once", DEFAULT_BASE)

        config = _read("config.json", lambda path: json.loads(path.read_bytes()))
        template = _read("tokenizer_config.json", lambda path: json.loads(path.read_bytes())["chat_template"])
        self.context_tokens: int = config["max_position_embeddings"]
        self.end_tokens: list[int] = [config["eos_token_id"]]
        self.tokenizer = _read("tokenizer.json", lambda path: Tokenizer.from_file(str(path)))
        self._template = ImmutableSandboxedEnvironment().from_string(template)
        weights = _read(_WEIGHTS, adapter.read_tensors)
        for weight, change in adapter.changes(folder, weights):
            weight += change
        self.network = Llama(config, weights)

    def render(self, messages: Sequence[Message]) -> str:
        return self._template.render(messages=messages, add_generation_prompt=True)

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, ids: list[int]) -> str:
        return str(self.tokenizer.decode(ids, skip_special_tokens=False))

    def writer(self, temperature: float, top_p: float) -> Writer:
        return Decoder(self.network.run, self.encode, temperature, top_p, _BATCH)


def _read(name: str, parse: Callable[[Path], Parsed]) -> Parsed:
    path = hub_file(DEFAULT_BASE, name, kind="model", remedy=_REMEDY)
    try:
        return parse(path)
    except Exception as error:  # `tokenizers` raises nothing narrower.
        raise GrepSeekError(
            f"{path.resolve()} is damaged ({error}): delete it, and it is fetched again"
        ) from error
