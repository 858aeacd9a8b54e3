"""A BERT cross-encoder from safetensors to GGUF, the format that llama.cpp reads."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

_MATRIX_TYPE = gguf.GGMLQuantizationType.Q8_0
"""It takes 0.6 of the time of F32 and 0.75 of F16, and moves a logit by under 0.1 or so."""
_HEAD = {"pooler.dense": "cls", "classifier": "cls.output"}
_WORDS = "embeddings.word_embeddings.weight"
_TYPES = "embeddings.token_type_embeddings.weight"


def convert(config_file: Path, weights_file: Path, target: Path) -> None:
    """In the result, token `n` of the passage has the id `n` plus the size of the vocabulary."""
    config = json.loads(config_file.read_bytes())
    tensors = {name.removeprefix("bert."): tensor for name, tensor in load_file(weights_file).items()}
    tensors.pop("embeddings.position_ids", None)
    # llama.cpp gives every token the first type, so a second copy of each word carries the other.
    words, (question_type, passage_type) = tensors[_WORDS], tensors[_TYPES]
    tensors[_WORDS] = np.concatenate([words, words + (passage_type - question_type)])

    writer = gguf.GGUFWriter(target, "bert")
    try:
        _describe(writer, config, len(tensors[_WORDS]))
        _add_tensors(writer, tensors, config["num_hidden_layers"])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any], words: int) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.RANK)
    writer.add_token_type_count(2)
    # llama.cpp is sent ids, never text, but it wants a name for each.
    writer.add_tokenizer_model("bert")
    writer.add_token_list([str(number) for number in range(words)])


def _add_tensors(writer: gguf.GGUFWriter, tensors: dict[str, NDArray[Any]], layers: int) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, layers)
    for name, tensor in tensors.items():
        module, _, part = name.rpartition(".")
        renamed = f"{_HEAD.get(module) or names[module]}.{part}"
        if name == _WORDS:
            writer.add_tensor(renamed, tensor.astype(np.float16))
        elif module.startswith("encoder.") and tensor.ndim == 2:
            writer.add_tensor(renamed, gguf.quantize(tensor, _MATRIX_TYPE), raw_dtype=_MATRIX_TYPE)
        else:
            writer.add_tensor(renamed, tensor)
