"""The weights of a BERT that ONNX Runtime has quantised to 8 bits, as floats under PyTorch's names."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.descriptor_pb2 import SourceCodeInfo
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from google.protobuf.wrappers_pb2 import BytesValue
from numpy.typing import NDArray

# The numbers of fields and types in onnx.proto. The `onnx` package is larger than the model.
_GRAPH, _NODES, _TENSORS = 7, 1, 5
_INPUTS, _NODE_NAME, _OPERATION = 1, 3, 4
_SHAPE, _TYPE, _FLOATS, _INTEGERS, _TENSOR_NAME, _RAW = 1, 2, 4, 5, 8, 9
_TYPES = {1: "<f4", 2: "u1", 3: "i1", 7: "<i8"}


def load_onnx(path: Path) -> dict[str, NDArray[Any]]:
    graph = _fields(_fields(path.read_bytes())[_GRAPH][0])
    stored = {each[_TENSOR_NAME][0].decode(): _array(each) for each in map(_fields, graph[_TENSORS])}
    for name in [name.removesuffix("_quantized") for name in stored if name.endswith("_quantized")]:
        levels, zero, scale = (stored.pop(f"{name}_{part}") for part in ("quantized", "zero_point", "scale"))
        stored[name] = (levels.astype(np.float32) - zero) * scale
    # A linear layer's matrix has lost its name, which the node that multiplies by it still has.
    for node in map(_fields, graph[_NODES]):
        if node[_OPERATION] == [b"MatMulInteger"]:
            layer = ".".join(node[_NODE_NAME][0].decode().split("/")[1:-1])
            stored[f"{layer}.weight"] = stored.pop(node[_INPUTS][1].decode().removesuffix("_quantized")).T
    return stored


def _fields(message: bytes) -> dict[int, list[Any]]:
    fields = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):  # type: ignore[attr-defined]
        fields[field.field_number].append(field.data)
    return fields


def _array(tensor: dict[int, list[Any]]) -> NDArray[Any]:
    if tensor[_INTEGERS]:
        # Protobuf unpacks a list of integers only as a field of some message, and this one's first will do.
        listed = BytesValue(value=tensor[_INTEGERS][0]).SerializeToString()
        values = np.array(SourceCodeInfo.Location.FromString(listed).path, _TYPES[tensor[_TYPE][0]])
    else:
        values = np.frombuffer((tensor[_RAW] or tensor[_FLOATS])[0], _TYPES[tensor[_TYPE][0]])
    return values.reshape(tensor[_SHAPE]).copy()
