"""A BERT or RoBERTa encoder, from its published weights to CTranslate2's files, with no PyTorch."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from numpy.typing import NDArray
from safetensors.numpy import load_file

from grepseek.runtime.chat.adapter import adapter_changes
from grepseek.runtime.encoders.models import HEAD_FILE, WEIGHTS_FILE, EncoderModel
from grepseek.runtime.encoders.onnx_weights import load_onnx

_Tensors = dict[str, NDArray[Any]]


def convert(config_file: Path, weights_file: Path, source: EncoderModel, target: Path) -> None:
    """The weights go to `target`, and the small files that belong with them into its folder."""
    config = json.loads(config_file.read_bytes())
    stored = (load_onnx if source.weights.endswith(".onnx") else load_file)(weights_file)
    for name, change in (adapter_changes(source.adapter, stored) if source.adapter else {}).items():
        stored[name] = stored[name] + change.whole()
    tensors = {_plain_name(name): tensor for name, tensor in stored.items()}
    head = next((name for name in ("qa_outputs", "classifier") if f"{name}.weight" in tensors), None)
    model = specs.TransformerEncoderModelSpec(_encoder(config, tensors), pooling_layer=head == "classifier")
    if head == "classifier":
        _set_linear(model.pooler_dense, tensors, "pooler.dense")
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    # CTranslate2 is sent ids, never text, but it wants a name for each.
    model.register_vocabulary([str(number) for number in range(config["vocab_size"])])
    model.config.unk_token = "0"
    model.validate()
    model.optimize(source.precision)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        model.save(folder)
        # CTranslate2's encoder ends before the layer that gives the score.
        if head:
            np.savez(Path(folder, HEAD_FILE), weight=tensors[f"{head}.weight"], bias=tensors[f"{head}.bias"])
        for file in Path(folder).iterdir():
            (target if file.name == WEIGHTS_FILE else target.with_name(file.name)).write_bytes(
                file.read_bytes()
            )


def _plain_name(name: str) -> str:
    """The first of the two layers in RoBERTa's classifier does what BERT's pooler does."""
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("classifier.dense.", "pooler.dense.").replace("classifier.out_proj.", "classifier.")


def _encoder(config: dict[str, Any], tensors: _Tensors) -> Any:
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=specs.EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    words, types = encoder.embeddings
    words.weight = tensors["embeddings.word_embeddings.weight"]
    types.weight = tensors["embeddings.token_type_embeddings.weight"]
    # RoBERTa counts its positions from after the number of its padding.
    first = config["pad_token_id"] + 1 if config["model_type"].endswith("roberta") else 0
    encoder.position_encodings.encodings = tensors["embeddings.position_embeddings.weight"][first:]
    _set_norm(encoder.layernorm_embedding, tensors, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        at = f"encoder.layer.{number}"
        into_attention, out_of_attention = layer.self_attention.linear
        _set_linear(into_attention, tensors, *(f"{at}.attention.self.{x}" for x in ("query", "key", "value")))
        _set_linear(out_of_attention, tensors, f"{at}.attention.output.dense")
        _set_norm(layer.self_attention.layer_norm, tensors, f"{at}.attention.output.LayerNorm")
        _set_linear(layer.ffn.linear_0, tensors, f"{at}.intermediate.dense")
        _set_linear(layer.ffn.linear_1, tensors, f"{at}.output.dense")
        _set_norm(layer.ffn.layer_norm, tensors, f"{at}.output.LayerNorm")
    return encoder


def _set_linear(spec: Any, tensors: _Tensors, *modules: str) -> None:
    """Several modules with one input become one matrix."""
    spec.weight = np.concatenate([tensors[f"{module}.weight"] for module in modules])
    spec.bias = np.concatenate([tensors[f"{module}.bias"] for module in modules])


def _set_norm(spec: Any, tensors: _Tensors, module: str) -> None:
    spec.gamma, spec.beta = tensors[f"{module}.weight"], tensors[f"{module}.bias"]
