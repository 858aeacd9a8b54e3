"""The authors' released checkpoints, which need their own system prompt and tokenizer."""

import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path

from grepseek.base import GrepSeekError, cache_dir, hub_file, setting

CHECKPOINT = "alireza7/GrepSeek-Qwen3.5-9B-GRPO"
SFT_CHECKPOINT = "alireza7/GrepSeek-Qwen3.5-9B-SFT"
SFT_DATA = "alireza7/GrepSeek-ColdStart-SFT-10k"
SERVED_NAME = "grepseek"
SERVED_PORT = 10730
PROMPT_SHA256 = "ca25d32709f61f0fb5a82271bc68c69e221355368a72f82bb2f9d4bacc12969c"

_log = logging.getLogger(__name__)


def is_released(model_name: str) -> bool:
    """Whether this is one of the checkpoints' Hub names, or the name that they are served under."""
    return model_name.lower() in (CHECKPOINT.lower(), SFT_CHECKPOINT.lower(), SERVED_NAME)


def released_system_prompt() -> str:
    """The prompt that the checkpoints were trained with. It is the authors' text, so it is fetched."""
    path = cache_dir() / "released" / "system_prompt.txt"
    if not path.exists():
        _log.info("fetching the released checkpoint's system prompt from %s", SFT_DATA)
        fetched = _first_message(hub_file(SFT_DATA, "train.parquet", kind="dataset", remedy=_prompt_remedy()))
        path.parent.mkdir(parents=True, exist_ok=True)
        # Several runs may start at once, so each writes a file of its own.
        own = path.with_suffix(f".{os.getpid()}")
        own.write_bytes(fetched.encode())
        own.replace(path)
    prompt = path.read_bytes()
    if (digest := hashlib.sha256(prompt).hexdigest()) != PROMPT_SHA256:
        _log.warning(
            "warning: the released system prompt in %s has SHA-256 %s, not %s, so scores may differ "
            "from the paper's",
            path,
            digest,
            PROMPT_SHA256,
        )
    return prompt.decode(errors="replace")


def released_repository(model_name: str) -> str:
    return SFT_CHECKPOINT if model_name.lower() == SFT_CHECKPOINT.lower() else CHECKPOINT


def _prompt_remedy() -> str:
    return f"Give the checkpoint's system prompt with {setting('system_prompt')}"


def _first_message(path: Path) -> str:
    from grepseek.base import read_parquet

    with suppress(GrepSeekError):
        match next(read_parquet(path), None):
            case {"messages": [{"role": "system", "content": str(prompt)}, *_]}:
                return prompt
    raise GrepSeekError(f"{path} does not start with a system message. {_prompt_remedy()}")
