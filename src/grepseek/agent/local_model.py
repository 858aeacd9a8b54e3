"""A Hugging Face chat model, run in this process."""

import inspect
import threading
from collections.abc import Callable, Sequence
from typing import Any

from grepseek.agent.model import TEMPERATURE, ContextOverflow, ModelError, Reply
from grepseek.agent.model_files import load_from
from grepseek.agent.prefix_cache import PrefixCache
from grepseek.agent.roles import fit_roles
from grepseek.agent.wire import Message, ends_with_action
from grepseek.errors import GrepSeekError, needs_extra

try:
    with needs_extra("local", "Running a model in this process"):
        import torch
        import transformers
except GrepSeekError as missing:
    raise GrepSeekError(f"{missing}\nOr use a model on a server, with --base-url.") from missing


class LocalModel:
    """The chat model with this Hub name, or in this folder. Threads take turns at it.

    `device` defaults to CUDA where there is one, and else the CPU. `max_tokens` caps a turn.
    """

    def __init__(
        self,
        model: str,
        *,
        device: str | None = None,
        temperature: float = TEMPERATURE,
        top_p: float = 1.0,
        max_tokens: int | None = None,
    ) -> None:
        self.name = model
        self._chat, self._network = _load(model, _checked_device(device))
        self.tokenizer: Any = getattr(self._chat, "backend_tokenizer", None)
        config = self._network.config.get_text_config()
        self.context_tokens: int = getattr(config, "max_position_embeddings", self._chat.model_max_length)
        stated = self._network.generation_config.eos_token_id
        ends = [self._chat.eos_token_id, *(stated if isinstance(stated, list) else [stated])]
        self.end_tokens: list[int] = [token for token in ends if token is not None]
        self._max_tokens = max_tokens
        self._sampling: dict[str, Any] = {"do_sample": False}
        if temperature > 0:
            self._sampling = {"do_sample": True, "temperature": temperature, "top_p": top_p, "top_k": 0}
        self._fit_roles = fit_roles(self._render, model)
        self._caches = PrefixCache()
        # The name changed within transformers 5.
        renamed = "cache" in inspect.signature(self._network.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self._lock = threading.Lock()

    def reply(self, messages: Sequence[Message]) -> Reply:
        text = self._render(self._fit_roles(messages))
        opening = "<think>\n" if text.rstrip().endswith("<think>") else ""
        prompt = self._chat.encode(text, add_special_tokens=False)

        def has_acted(ids: Any, _scores: Any) -> bool:
            # Left to run on, a model often invents the tool's response.
            closed_a_tag = ">" in self._chat.decode(ids[0, -1:])
            return closed_a_tag and ends_with_action(opening + self._decode(ids[0, len(prompt) :].tolist()))

        generated = self._generate(prompt, self._max_tokens, stopping_criteria=[has_acted], **self._sampling)
        content = opening + self._decode(generated)
        finished = generated[-1] in self.end_tokens or ends_with_action(content)
        return Reply(content, "stop" if finished else "length", len(prompt) + len(generated))

    def continue_text(self, text: str, allowed: Callable[[list[int]], list[int]], max_tokens: int) -> str:
        """The likeliest continuation in which each token is one that `allowed` gives for those before it."""
        prompt = self._chat.encode(text, add_special_tokens=False)
        generated = self._generate(
            prompt,
            max_tokens,
            do_sample=False,
            prefix_allowed_tokens_fn=lambda _, ids: allowed(ids[len(prompt) :].tolist()),
        )
        return self._decode(generated)

    def _generate(self, prompt: list[int], max_tokens: int | None, **options: Any) -> list[int]:
        room = self.context_tokens - len(prompt)
        if room <= 0:
            raise ContextOverflow(
                f"the conversation no longer fits the model's context: it has {len(prompt)} tokens, "
                f"and {self.name} takes {self.context_tokens}"
            )
        with self._lock, torch.inference_mode():
            ids = torch.tensor([prompt], device=self._network.device)
            try:
                output = self._network.generate(
                    ids,
                    attention_mask=torch.ones_like(ids),
                    max_new_tokens=min(room, max_tokens or room),
                    eos_token_id=self.end_tokens,
                    pad_token_id=self.end_tokens[0],
                    use_cache=True,
                    return_dict_in_generate=True,
                    **{self._cache_argument: self._caches.take(prompt)},
                    **options,
                )
            except torch.OutOfMemoryError as error:
                raise ModelError(f"{self.name} ran out of memory at {len(prompt)} tokens") from error
            generated: list[int] = output.sequences[0, len(prompt) :].tolist()
            if (cache := output.get(self._cache_argument)) is not None:
                self._caches.keep(cache, prompt, generated)
        return generated

    def _decode(self, ids: list[int]) -> str:
        # Some tokenizers count `<think>` among their special tokens, so those cannot all be skipped.
        return str(self._chat.decode([token for token in ids if token not in self.end_tokens]))

    def _render(self, messages: Sequence[Message]) -> str:
        return str(self._chat.apply_chat_template(list(messages), tokenize=False, add_generation_prompt=True))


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

    return load_from(name, load, remedy="Check the name and the network, or use a server with --base-url.")
