"""The encoders that rerank, the reader, and the files of their converted copies."""

from pathlib import Path
from typing import NamedTuple

WEIGHTS_FILE, HEAD_FILE = "model.bin", "head.npz"


class EncoderModel(NamedTuple):
    name: str
    """On the Hugging Face Hub."""
    megabytes: int
    """Of its download."""
    precision: str
    """As CTranslate2 names it."""
    batch: int
    """Passages a request: few enough that a deadline is soon noticed."""
    group: str = "rerank"
    """Its folder in the cache."""
    label: str = "the reranker"
    adapter: Path | None = None
    """The folder of a LoRA adapter that is added into its weights."""
    weights: str = "model.safetensors"
    """The file that is downloaded."""


CAREFUL = EncoderModel("cross-encoder/ms-marco-MiniLM-L6-v2", 91, "int8", 8)
"""At 8 bits it takes 0.7 of the time, and its logits move by about 0.1."""
SENTENCE_ENCODER = EncoderModel(
    "Xenova/all-MiniLM-L6-v2", 23, "int8", 64, weights="onnx/model_quantized.onnx"
)
"""sentence-transformers' model, in a quarter of the download. It compares the passages of one request."""
MULTILINGUAL = EncoderModel(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    488,
    "int8",
    4,
    label="the multilingual reranker",
)
READER = EncoderModel(
    "deepset/tinyroberta-squad2",
    326,
    "int8",
    8,
    "reader",
    "the reader",
    Path(__file__).with_name("reader_adapter"),
)
