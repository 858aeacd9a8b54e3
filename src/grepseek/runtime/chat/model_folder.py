"""What a model's files say about it, read without loading it."""

import hashlib
import json
from pathlib import Path

from grepseek.base import GrepSeekError

RECORD_FILE = "grepseek.json"
ADAPTER_CONFIG = "adapter_config.json"
_WEIGHT_FILES = ("*.safetensors", "pytorch_model*.bin", "*.gguf")
_SAMPLES = 1024
_SAMPLE_BYTES = 4096


def base_of(name: str) -> str | None:
    """The model that the adapter in this folder changes, or None if it is no folder of an adapter of ours."""
    folder = Path(name)
    if not ((folder / ADAPTER_CONFIG).is_file() and (folder / RECORD_FILE).is_file()):
        return None
    return read_adapter_config(folder)[0]


def read_adapter_config(folder: Path) -> tuple[str, float]:
    """The base's name, and the scale of the adapter's changes."""
    try:
        config = json.loads((folder / ADAPTER_CONFIG).read_text(encoding="utf-8-sig"))
        return str(config["base_model_name_or_path"]), config["lora_alpha"] / config["r"]
    except (ValueError, KeyError, TypeError, ZeroDivisionError) as error:
        raise GrepSeekError(f"{folder / ADAPTER_CONFIG} is damaged: {error!r}") from error


def weights_digest(name: str) -> str | None:
    """A digest of the weights in this folder or GGUF file, and of an adapter's base if that is a folder too.

    It reads 4 MiB of each file, evenly spread, since training may have changed only a few layers.
    """
    digest = hashlib.sha256()
    try:
        files = _weight_files(name) + _weight_files(base_of(name) or "")
        for path in files:
            with path.open("rb") as file:
                size = path.stat().st_size
                for offset in range(0, size, max(size // _SAMPLES, _SAMPLE_BYTES)):
                    file.seek(offset)
                    digest.update(file.read(_SAMPLE_BYTES))
    except (OSError, ValueError):
        # A server's name for its model may be anything.
        return None
    return digest.hexdigest()[:16] if files else None


def _weight_files(name: str) -> list[Path]:
    path = Path(name)
    if path.suffix == ".gguf" and path.is_file():
        return [path]
    return sorted(file for pattern in _WEIGHT_FILES for file in path.glob(pattern)) if name else []
