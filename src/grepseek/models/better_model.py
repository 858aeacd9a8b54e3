"""Saying how to get a better model than the tiny default. It reads only this machine's files."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from grepseek.base import setting

_FOR_A_LAPTOP = "HuggingFaceTB/SmolLM3-3B"
_TO_PULL = "qwen3.5"
_MOST_NAMED = 3
_OLLAMA_HOMES = ("~", "/usr/share/ollama")
"""The second is that of the service that Ollama's installer sets up on Linux."""
# A cloud model would send the user's documents away, and the others cannot hold a conversation.
_UNSUITABLE = re.compile(r"cloud$|embed|minilm|^bge|^paraphrase|guard|ocr|rerank", re.I)


def better_model_advice() -> str:
    if names := _models_in_ollama()[:_MOST_NAMED]:
        return f"Your Ollama has {', '.join(names)}: use {setting('model', f'ollama:{names[0]}')}."
    if shutil.which("ollama"):
        option = setting("model", f"ollama:{_TO_PULL}")
        return f"For a stronger one, run `ollama pull {_TO_PULL}` and use {option}."
    return (
        f"For a stronger one, download and run one here with {setting('model', _FOR_A_LAPTOP)}, "
        f"or use {setting('model', 'openai:NAME')} or {setting('base_url')}."
    )


def _models_in_ollama() -> list[str]:
    """Those that were pulled last come first."""
    moved = os.environ.get("OLLAMA_MODELS")
    pulled = []
    for folder in [moved] if moved else [f"{home}/.ollama/models" for home in _OLLAMA_HOMES]:
        # Without a home folder, `expanduser` raises RuntimeError.
        with suppress(OSError, RuntimeError):
            for manifest in Path(folder).expanduser().glob("manifests/*/library/*/[!.]*"):
                name = f"{manifest.parent.name}:{manifest.name}".removesuffix(":latest")
                if not _UNSUITABLE.search(name):
                    pulled.append((manifest.stat().st_mtime, name))
    return [name for _, name in sorted(pulled, reverse=True)]
