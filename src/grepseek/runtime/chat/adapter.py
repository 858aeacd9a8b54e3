"""The LoRA adapters that `grepseek train` exports. They run without PEFT, added into the base's weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from grepseek.base import GrepSeekError
from grepseek.runtime.chat.model_folder import read_adapter_config

Floats = NDArray[np.float32]
WEIGHTS = "adapter_model.safetensors"
_PREFIX = "base_model.model."
_DOWN, _UP = ".lora_A.weight", ".lora_B.weight"


class LoraChange(NamedTuple):
    up: Floats
    down: Floats

    def whole(self) -> Floats:
        """What to add to the weight."""
        return self.up @ self.down


def adapter_changes(folder: Path, weights: Mapping[str, Any]) -> dict[str, LoraChange]:
    """By the name of each of the base's `weights` that the adapter changes."""
    base, scale = read_adapter_config(folder)
    tensors = {name: tensor.astype(np.float32) for name, tensor in read_tensors(folder / WEIGHTS).items()}
    found = {}
    for module in (name.removesuffix(_DOWN) for name in tensors if name.endswith(_DOWN)):
        up, down = scale * tensors[module + _UP], tensors[module + _DOWN]
        name = f"{module.removeprefix(_PREFIX)}.weight"
        # A multimodal model is trained whole, and run as its language model alone.
        name = name if name in weights else name.replace("language_model.", "", 1)
        if name not in weights or weights[name].shape != (len(up), down.shape[1]):
            raise GrepSeekError(f"the adapter in {folder} does not fit {base}, at {module}")
        found[name] = LoraChange(up, down)
    return found


def read_tensors(path: Path) -> dict[str, NDArray[Any]]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise GrepSeekError(f"cannot read the weights in {path}: {error}") from error
