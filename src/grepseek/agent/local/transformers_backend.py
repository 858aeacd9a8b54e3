"""Any chat model that `transformers` can load."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

from grepseek.agent.local import adapter
from grepseek.agent.local.backend import Writer
from grepseek.agent.local.decoder import Decoder
from grepseek.agent.local.one_at_a_time import OneAtATime
from grepseek.agent.local.packing import run_packed, start_packing
from grepseek.agent.model_files import load_from
from grepseek.agent.model_folder import base_of
from grepseek.agent.wire import Message
from grepseek.errors import GrepSeekError

_REMEDY = "Check the name and the network, or use a server with --base-url."
# Each conversation has a cache, of a gigabyte for a model of 2B at 4,000 tokens in fp32.
_CPU_BATCH = 4
_GPU_BATCH = 16


class TransformersBackend:
    def __init__(self, name: str, device: str | None) -> None:
        self._chat, self.network = _load(name, _checked_device(device))
        self.tokenizer: Any = getattr(self._chat, "backend_tokenizer", None)
        config = self.network.config.get_text_config()
        self.context_tokens: int = getattr(config, "max_position_embeddings", self._chat.model_max_length)
        stated = self.network.generation_config.eos_token_id
        ends = [self._chat.eos_token_id, *(stated if isinstance(stated, list) else [stated])]
        self.end_tokens: list[int] = [token for token in ends if token is not None]

    def render(self, messages: Sequence[Message]) -> str:
        return str(self._chat.apply_chat_template(list(messages), tokenize=False, add_generation_prompt=True))

    def encode(self, text: str) -> list[int]:
        return list(self._chat.encode(text, add_special_tokens=False, verbose=False))

    def decode(self, ids: list[int]) -> str:
        return str(self._chat.decode(ids))

    def writer(self, temperature: float, top_p: float) -> Writer:
        network = self.network
        layers = transformers.DynamicCache(config=network.config).layers
        rewinds = all(type(layer) is transformers.DynamicLayer for layer in layers)
        if not (rewinds and start_packing(network)):
            return OneAtATime(network, temperature, top_p, rewinds=rewinds)
        batch_size = _CPU_BATCH if network.device.type == "cpu" else _GPU_BATCH
        return Decoder(partial(run_packed, network), self.encode, temperature, top_p, batch_size)


def _checked_device(name: str | None) -> Any:
    try:
        return torch.empty(0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise GrepSeekError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error


def _load(name: str, device: Any) -> tuple[Any, Any]:
    """The tokenizer and the network, from disk alone if they are there."""

    def load(source: str) -> tuple[Any, Any]:
        chat = transformers.AutoTokenizer.from_pretrained(source)
        if not chat.chat_template:
            raise GrepSeekError(f"{name} has no chat template: use a chat or instruct model")
        # A CPU runs bf16 many times slower than fp32.
        dtype = torch.float32 if device.type == "cpu" else "auto"
        return chat, transformers.AutoModelForCausalLM.from_pretrained(source, dtype=dtype).to(device)

    base = base_of(name)
    chat, network = load_from(base or name, load, remedy=_REMEDY)
    if base is not None:
        weights = network.state_dict()
        for weight, change in adapter.changes(Path(name), weights):
            weight += torch.from_numpy(change).to(device)
    return chat, network
