"""Copies of Hugging Face models that llama.cpp can read, made once and kept in the user's cache."""

import hashlib
import logging
import shutil
from contextlib import suppress
from pathlib import Path

from grepseek.base import GrepSeekError, cache_dir, holding_off_forks, replacing, sole_writer
from grepseek.runtime.chat.model_folder import base_of

TOKENIZER = "tokenizer.json"
_VERSION = 1
_MOST_KEPT = 4
"""Each checkpoint of a training run would otherwise leave a whole model behind."""
_log = logging.getLogger(__name__)


def converted(source: str) -> Path | None:
    """The GGUF file for a folder or a Hub name, with `TOKENIZER` beside it. None if we cannot make one."""
    base = base_of(source)
    models = cache_dir().absolute() / "models"
    target = models / _key([source, base] if base else [source]) / "model.gguf"
    if target.exists():
        with suppress(OSError):
            target.parent.touch()
        return target
    from grepseek.runtime.chat.conversion import Checkpoint

    checkpoint = Checkpoint(base or source)
    if not checkpoint.is_convertible():
        return None
    weights = checkpoint.weight_files()
    if not weights:
        return None
    try:
        with holding_off_forks(), sole_writer(models, wait=True):
            if not target.exists():
                _log.info("converting the model for llama.cpp, which happens once")
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(checkpoint.file(TOKENIZER), target.with_name(TOKENIZER))
                with replacing(target) as file:
                    checkpoint.write_gguf(weights, Path(source) if base else None, Path(file.name))
                _forget_oldest(models)
    except OSError as error:
        cause = f"cannot write the model to {models}: {error.strerror or error}"
        raise GrepSeekError(f"{cause}. GREPSEEK_CACHE names another folder") from error
    return target


def _key(names: list[str]) -> str:
    facts: list[object] = [_VERSION]
    for name in names:
        files = sorted(Path(name).resolve().iterdir()) if Path(name).is_dir() else []
        stats = [(str(file), file.stat()) for file in files if file.is_file()]
        facts += [(file, stat.st_size, stat.st_mtime_ns) for file, stat in stats] or [name]
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:16]


def _forget_oldest(models: Path) -> None:
    folders = sorted(filter(Path.is_dir, models.iterdir()), key=lambda folder: folder.stat().st_mtime_ns)
    for folder in folders[:-_MOST_KEPT]:
        shutil.rmtree(folder, ignore_errors=True)
