"""Writing a GGUF file, the format that llama.cpp reads."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import gguf
from numpy.typing import NDArray

FOUR_BITS = gguf.GGMLQuantizationType.Q4_0
EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0


@contextmanager
def writing_gguf(
    target: Path, architecture: str, config: Mapping[str, Any], facts: Mapping[str, Any]
) -> Iterator[gguf.GGUFWriter]:
    """Add the tensors to what this gives.

    `config` is the model's config.json. Each of the further `facts` is named as the writer's `add_` method.
    """
    sizes = {
        "block_count": config["num_hidden_layers"],
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "head_count": config["num_attention_heads"],
    }
    with closing(gguf.GGUFWriter(target, architecture)) as writer:
        for name, value in {**sizes, **facts}.items():
            getattr(writer, f"add_{name}")(value)
        yield writer
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()


def add_quantized(
    writer: gguf.GGUFWriter, name: str, tensor: NDArray[Any], kind: gguf.GGMLQuantizationType = EIGHT_BITS
) -> None:
    """As that `kind` if it is a matrix whose rows divide into the kind's blocks, and otherwise as it is."""
    if tensor.ndim == 2 and tensor.shape[1] % gguf.GGML_QUANT_SIZES[kind][0] == 0:
        writer.add_tensor(name, gguf.quantize(tensor, kind), raw_dtype=kind)
    else:
        writer.add_tensor(name, tensor)
