"""A chat model's converted copy in the cache, made the first time that it is run."""

import hashlib
import logging
from pathlib import Path

from grepseek.runtime.cache import ConvertedModel
from grepseek.runtime.chat.model_folder import base_of

_VERSION = 1
"""It counts changes to the conversion."""
_log = logging.getLogger(__name__)


def converted_chat_model(source: str) -> ConvertedModel | None:
    """The copy of a folder or a Hub name, or None if it is not a model that we can convert."""
    base = base_of(source)
    model = ConvertedModel("models", _key([source, base] if base else [source]), "the model")
    if model.is_cached():
        return model
    from grepseek.runtime.chat.conversion import LlamaCheckpoint

    checkpoint = LlamaCheckpoint(base or source)
    if not checkpoint.is_convertible() or not (weights := checkpoint.weight_files()):
        return None

    def write(target: Path) -> None:
        _log.info("converting the model for llama.cpp, which happens once")
        checkpoint.write_gguf(weights, Path(source) if base else None, target)

    model.store(checkpoint.file("tokenizer.json"), write)
    return model


def _key(names: list[str]) -> str:
    facts: list[object] = [_VERSION]
    for name in names:
        files = sorted(Path(name).resolve().iterdir()) if Path(name).is_dir() else []
        stats = [(str(file), file.stat()) for file in files if file.is_file()]
        facts += [(file, stat.st_size, stat.st_mtime_ns) for file, stat in stats] or [name]
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:16]
