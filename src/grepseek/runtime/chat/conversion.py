"""A model of SmolLM2's or SmolLM3's kind, from safetensors to GGUF."""

import json
import logging
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from grepseek.base import GrepSeekError, hub_file, progress_bar
from grepseek.runtime.chat import adapter
from grepseek.runtime.chat.gguf_files import cached_files, download_remedy
from grepseek.runtime.chat.gguf_writing import EIGHT_BITS, FOUR_BITS, add_quantized, writing_gguf
from grepseek.runtime.chat.model_folder import RECORD_FILE

_WEIGHTS = "model.safetensors"
_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
_DIGITS = {"type": "Digits", "individual_digits": True}
_LLAMA_3_WORDS = {
    "type": "Split",
    "pattern": {
        "Regex": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    },
    "behavior": "Isolated",
    "invert": False,
}
_SPLITTERS: dict[str, dict[str, Any]] = {
    "llama": {"gpt-2": _BYTES, "smollm": {"type": "Sequence", "pretokenizers": [_DIGITS, _BYTES]}},
    "smollm3": {
        "llama-bpe": {"type": "Sequence", "pretokenizers": [_LLAMA_3_WORDS, _BYTES | {"use_regex": False}]}
    },
}
"""For each architecture, the ways to split text, under the names by which llama.cpp knows them."""
_STATED = """hidden_size intermediate_size max_position_embeddings num_attention_heads num_hidden_layers
    num_key_value_heads rms_norm_eps vocab_size""".split()
_LARGEST_WIDTH, _LARGEST_CONTEXT = 2048, 16384
"""We hold all of the converted weights at once, and llama.cpp takes memory for all of the context."""
_log = logging.getLogger(__name__)


class LlamaCheckpoint:
    """The files in a folder, or under a Hub name."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._is_local = Path(name).is_dir() or name.startswith(("/", ".", "~"))

    def file(self, name: str) -> Path:
        if self._is_local:
            return Path(self._name, name)
        return hub_file(self._name, name, kind="model", remedy=download_remedy())

    def is_convertible(self) -> bool:
        config = self._config
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        return bool(
            config.get("hidden_act") == "silu"
            and rope.get("rope_type", rope.get("type", "default")) == "default"
            and not any(map(config.get, ("attention_bias", "mlp_bias", "quantization_config")))
            and not config.get("use_sliding_window")
            # llama.cpp takes it as given that every fourth layer of SmolLM3 has no positions.
            and all(has == (at % 4 != 3) for at, has in enumerate(config.get("no_rope_layers") or []))
            and all(map(config.get, _STATED))
            and (config.get("rope_parameters") or config).get("rope_theta")
            and config["hidden_size"] <= _LARGEST_WIDTH
            and config.get("head_dim") in (None, config["hidden_size"] // config["num_attention_heads"])
            and self._splitter
            and self._tokenizer["model"].get("merges")
            and self._template
            and self._chat.get("eos_token")
        )

    def weight_files(self) -> list[Path]:
        if self._is_local:
            return sorted(Path(self._name).glob("model*.safetensors"))
        if not self._is_fetched:
            _log.info("downloading %s, which happens once", self._name)
        if path := self._optional(_WEIGHTS):
            return [path]
        parts = self._json(f"{_WEIGHTS}.index.json").get("weight_map") or {}
        return [self.file(part) for part in sorted(set(parts.values()))]

    def write_gguf(self, files: list[Path], adapter_folder: Path | None, target: Path) -> None:
        weights = adapter.StoredTensors(files)
        changes = adapter.adapter_changes(adapter_folder, weights) if adapter_folder else {}
        architecture = self._config["model_type"]
        # In 4 bits a small model loses too much, and any model much of what a little training changed.
        is_trained_here = adapter_folder is not None or Path(self._name, RECORD_FILE).is_file()
        bits = FOUR_BITS if architecture == "smollm3" and not is_trained_here else EIGHT_BITS
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, self._config["num_hidden_layers"])
        with (
            writing_gguf(target, architecture, self._config, self._facts()) as writer,
            progress_bar("converting", len(weights), "tensor", delay=3, leave=False) as progress,
        ):
            for name in weights:
                if renamed := names.get_name(name, try_suffixes=(".weight",)):
                    tensor = weights[name].astype(np.float32)
                    if name in changes:
                        tensor += changes[name].whole()
                    kind = bits if renamed.startswith("blk.") else EIGHT_BITS
                    add_quantized(writer, renamed, self._reordered(renamed, tensor), kind)
                progress.update()

    def _reordered(self, name: str, tensor: adapter.Floats) -> adapter.Floats:
        """transformers rotates each half of a head against the other, and llama.cpp neighbouring rows."""
        if not name.endswith(("attn_q.weight", "attn_k.weight")):
            return tensor
        half = self._config["hidden_size"] // self._config["num_attention_heads"] // 2
        rows = np.arange(len(tensor)).reshape(-1, 2, half)
        return tensor[rows.transpose(0, 2, 1).ravel()]

    def _facts(self) -> dict[str, Any]:
        config, model = self._config, self._tokenizer["model"]
        added = {token["content"]: token for token in self._tokenizer["added_tokens"]}
        ids = model["vocab"] | {text: token["id"] for text, token in added.items()}
        texts = {number: text for text, number in ids.items()}
        tokens = [texts.get(number, f"[unused {number}]") for number in range(config["vocab_size"])]
        end = self._chat.get("eos_token")

        def kind(text: str) -> gguf.TokenType:
            if text not in added:
                return gguf.TokenType.NORMAL if text in ids else gguf.TokenType.UNUSED
            return gguf.TokenType.CONTROL if added[text]["special"] else gguf.TokenType.USER_DEFINED

        facts = {
            "context_length": min(config["max_position_embeddings"], _LARGEST_CONTEXT),
            "head_count_kv": config["num_key_value_heads"],
            "rope_freq_base": (config.get("rope_parameters") or config)["rope_theta"],
            "layer_norm_rms_eps": config["rms_norm_eps"],
            "tokenizer_model": "gpt2",
            "tokenizer_pre": self._splitter,
            "token_list": tokens,
            "token_types": [*map(kind, tokens)],
            "token_merges": [pair if isinstance(pair, str) else " ".join(pair) for pair in model["merges"]],
            "eos_token_id": ids[end["content"] if isinstance(end, dict) else end],
            "add_bos_token": False,
            "chat_template": self._template,
        }
        if config.get("bos_token_id") is not None:
            facts["bos_token_id"] = config["bos_token_id"]
        return facts

    @cached_property
    def _is_fetched(self) -> bool:
        return any(name.endswith((".safetensors", ".bin")) for name in cached_files(self._name))

    @cached_property
    def _config(self) -> dict[str, Any]:
        return self._json("config.json")

    @cached_property
    def _tokenizer(self) -> dict[str, Any]:
        return self._json("tokenizer.json")

    @cached_property
    def _chat(self) -> dict[str, Any]:
        return self._json("tokenizer_config.json")

    @cached_property
    def _splitter(self) -> str | None:
        own = None if self._tokenizer.get("normalizer") else self._tokenizer.get("pre_tokenizer")
        known = _SPLITTERS.get(self._config.get("model_type", ""), {})
        return next((name for name, splitter in known.items() if splitter == own), None)

    @cached_property
    def _template(self) -> str | None:
        if isinstance(template := self._chat.get("chat_template"), str):
            return template
        return path.read_text(encoding="utf-8") if (path := self._optional("chat_template.jinja")) else None

    def _optional(self, name: str) -> Path | None:
        try:
            return path if (path := self.file(name)).is_file() else None
        except GrepSeekError as error:
            # A model that has been fetched must run with no network, whichever files it lacks.
            if self._is_fetched or _was_not_found(error):
                return None
            raise

    def _json(self, name: str) -> dict[str, Any]:
        if (path := self._optional(name)) is None:
            return {}
        try:
            return dict(json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            remedy = "" if self._is_local else ": delete it, and it is fetched again"
            raise GrepSeekError(f"{path.resolve()} is damaged ({error}){remedy}") from error


def _was_not_found(error: BaseException | None) -> bool:
    """A mirror's 404 lacks the Hub's header, so the client reports it as a failure to connect."""
    if error is None:
        return False
    status = getattr(getattr(error, "response", None), "status_code", None)
    return status == HTTPStatus.NOT_FOUND or _was_not_found(error.__cause__)
