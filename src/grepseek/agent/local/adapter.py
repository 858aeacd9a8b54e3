"""The LoRA adapters that `grepseek train` exports. They run without PEFT, added into the base's weights."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
import numpy as np
from safetensors import SafetensorError, safe_open

from grepseek.agent.local.backend import Floats
from grepseek.agent.model_folder import read_adapter_config
from grepseek.errors import GrepSeekError

WEIGHTS = "adapter_model.safetensors"
_PREFIX = "base_model.model."
_DOWN, _UP = ".lora_A.weight", ".lora_B.weight"


def changes(folder: Path, weights: Mapping[str, Any]) -> Iterator[tuple[Any, Floats]]:
    """Each of the base's `weights` that the adapter changes, and what to add to it."""
    base, scale = read_adapter_config(folder)
    tensors = read_tensors(folder / WEIGHTS)
    for module in (name.removesuffix(_DOWN) for name in tensors if name.endswith(_DOWN)):
        change = (scale * tensors[module + _UP]) @ tensors[module + _DOWN]
        name = f"{module.removeprefix(_PREFIX)}.weight"
        # A multimodal model is trained whole, and run as its language model alone.
        weight = weights.get(name, weights.get(name.replace("language_model.", "", 1)))
        if weight is None or weight.shape != change.shape:
            raise GrepSeekError(f"the adapter in {folder} does not fit {base}, at {module}")
        yield weight, change


def read_tensors(path: Path) -> dict[str, Floats]:
    try:
        with safe_open(path, "numpy") as file:
            return {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise GrepSeekError(f"cannot read the weights in {path}: {error}") from error
