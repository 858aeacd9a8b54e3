"""A BERT cross-encoder from safetensors to GGUF, the format that llama.cpp reads."""

import json
from pathlib import Path

import gguf
import numpy as np
from safetensors.numpy import load_file

from grepseek.runtime.gguf_writing import add_quantized, writing_gguf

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

    facts = {
        "layer_norm_eps": config["layer_norm_eps"],
        "causal_attention": False,
        "pooling_type": gguf.PoolingType.RANK,
        "token_type_count": 2,
        # llama.cpp is sent ids, never text, but it wants a name for each.
        "tokenizer_model": "bert",
        "token_list": [str(number) for number in range(len(tensors[_WORDS]))],
    }
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    with writing_gguf(target, "bert", config, facts) as writer:
        for name, tensor in tensors.items():
            module, _, part = name.rpartition(".")
            renamed = f"{_HEAD.get(module) or names[module]}.{part}"
            if module.startswith("encoder."):
                add_quantized(writer, renamed, tensor)
            else:
                writer.add_tensor(renamed, tensor.astype(np.float16) if name == _WORDS else tensor)
