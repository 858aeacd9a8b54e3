"""The LoRA adapters that `grepseek train` exports. They run without PEFT, added into the base's weights."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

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
    tensors = {name: tensor.astype(np.float32) for name, tensor in StoredTensors([folder / WEIGHTS]).items()}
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


class StoredTensors(Mapping[str, NDArray[Any]]):
    """Those of some safetensors files. Each is read when it is asked for, since all may not fit in memory."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._files: dict[str, Path] = {}
        for path in files:
            with _opened(path) as file:
                self._files |= dict.fromkeys(file.keys(), path)

    def __getitem__(self, name: str) -> NDArray[Any]:
        with _opened(self._files[name]) as file:
            tensor: NDArray[Any] = file.get_tensor(name)
        return tensor

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "numpy") as file:
            yield file
    except (OSError, SafetensorError) as error:
        raise GrepSeekError(f"cannot read the weights in {path}: {error}") from error
