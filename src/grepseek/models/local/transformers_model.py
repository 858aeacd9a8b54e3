"""Any chat model that `transformers` can load, a turn at a time, with its own `generate`."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from grepseek.base import GrepSeekError, ModelError, load_from
from grepseek.models.formats.roles import fit_roles
from grepseek.models.formats.wire import Message, ends_with_action, opening_results_as_user
from grepseek.models.model import ContextOverflow, Model, ModelDescription, Reply, Request
from grepseek.runtime import adapter_changes, base_of, download_remedy


class TransformersModel(Model):
    def __init__(self, name: str, device: str | None) -> None:
        self.name = name
        self._chat, self._network = _load(name, _checked_device(device))
        self.tokenizer = getattr(self._chat, "backend_tokenizer", None)
        config = self._network.config.get_text_config()
        self._context: int = getattr(config, "max_position_embeddings", self._chat.model_max_length)
        stated = self._network.generation_config.eos_token_id
        self._end_tokens = {self._chat.eos_token_id, *(stated if isinstance(stated, list) else [stated])}
        # A penalty on repeats, as some models state, would keep it from copying what it has read.
        self._network.generation_config = transformers.GenerationConfig(eos_token_id=stated)
        self._fit_roles = fit_roles(self._render, name)
        self._lock = threading.Lock()

    def describe(self) -> ModelDescription:
        return ModelDescription(context_tokens=self._context, parameters=self._network.num_parameters())

    def respond(self, request: Request) -> Reply:
        text = self._render(
            self._fit_roles(opening_results_as_user(request.messages)), request.settings.think
        )
        opening = "<think>\n" if text.rstrip().endswith("<think>") else ""
        prompt = self._chat.encode(text, add_special_tokens=False, verbose=False)
        if len(prompt) >= self._context:
            raise ContextOverflow(
                f"the conversation no longer fits the model's context: it has {len(prompt)} tokens, "
                f"and {self.name} takes {self._context}"
            )
        written, shown, is_complete = opening, 0, False

        def stops(ids: Any, _scores: Any) -> bool:
            nonlocal written, shown, is_complete
            new = ids[0, len(prompt) :].tolist()
            # Some tokenizers count `<think>` among their special tokens, so those cannot all be skipped.
            written = opening + self._chat.decode([token for token in new if token not in self._end_tokens])
            # A token may end in the middle of a character.
            if request.on_text and not written.endswith("\ufffd"):
                request.on_text(written[shown:], False)
                shown = len(written)
            is_unwanted = request.cancel is not None and request.cancel.is_set()
            # Left to run on, a model often invents the tool's response.
            is_complete = is_unwanted or new[-1] in self._end_tokens or ends_with_action(written)
            return is_complete

        used = self._generate(prompt, request, stops)
        return Reply(written, "stop" if is_complete else "length", used, len(prompt))

    def _generate(self, prompt: list[int], request: Request, stops: Any) -> int:
        settings, room = request.settings, self._context - len(prompt)
        sampling = {"temperature": settings.temperature, "top_p": settings.top_p, "top_k": 0}
        with self._lock, torch.inference_mode():
            ids = torch.tensor([prompt], device=self._network.device)
            try:
                output = self._network.generate(
                    ids,
                    attention_mask=torch.ones_like(ids),
                    max_new_tokens=min(room, settings.max_tokens_per_turn or room),
                    stopping_criteria=[stops],
                    # One row needs no padding, but `generate` warns unless it is told of some.
                    pad_token_id=0,
                    do_sample=bool(settings.temperature),
                    **(sampling if settings.temperature else {}),
                )
            except torch.OutOfMemoryError as error:
                raise ModelError(f"the model ran out of memory at {len(prompt)} tokens") from error
        return len(output[0])

    def _render(self, messages: Sequence[Message], think: bool | None = None) -> str:
        options = {"add_generation_prompt": True} | ({} if think is None else {"enable_thinking": think})
        return str(self._chat.apply_chat_template(list(messages), tokenize=False, **options))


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
        # Most CPUs run bf16 many times slower than fp32.
        dtype = torch.float32 if device.type == "cpu" else "auto"
        return chat, transformers.AutoModelForCausalLM.from_pretrained(source, dtype=dtype).to(device)

    base = base_of(name)
    chat, network = load_from(base or name, load, remedy=download_remedy())
    if base is not None:
        weights = network.state_dict()
        for weight, change in adapter_changes(Path(name), weights).items():
            weights[weight] += torch.from_numpy(change.whole()).to(device)
    return chat, network
