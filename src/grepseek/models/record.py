"""A model's own record: grepseek.json beside its weights, or what is known of the authors' checkpoints."""

import json
from pathlib import Path

from grepseek.base import GrepSeekError
from grepseek.models.default_model import source_of
from grepseek.models.model import ModelDescription
from grepseek.models.released import is_released, released_repository
from grepseek.models.settings import PAPER_TEMPERATURE, Settings
from grepseek.runtime import RECORD_FILE, base_of

PROMPT_FILE = "system_prompt.txt"
FORMAT = 1
_REQUIRED = ("system_prompt", "assist", "max_turns", "tool_max_tokens")
_STORED = {
    *_REQUIRED,
    "brief",
    "checks_support",
    "tool_timeout",
    "temperature",
    "top_p",
    "max_tokens_per_turn",
}


def record_of(model: ModelDescription) -> Settings | None:
    """None for a model that was not trained to search. A released checkpoint's prompt is fetched apart."""
    for name in (model.source, model.name):
        if (record := read_record(name)) is not None:
            return record.but(tokenizer=base_of(source_of(name)) or source_of(name))
    for name in (model.source, model.name):
        if is_released(name):
            tokenizer = released_repository(name)
            return Settings(assist=False, tokenizer=tokenizer, temperature=PAPER_TEMPERATURE, top_p=1.0)
    return None


def read_record(model_name: str) -> Settings | None:
    """The record in a model's folder, or None if the name is no such folder."""
    if not model_name:
        return None
    path = Path(source_of(model_name)) / RECORD_FILE
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except (OSError, ValueError):
        # A server's name for its model may be anything.
        return None
    try:
        fields = json.loads(text)
        if fields.get("format", FORMAT) > FORMAT:
            raise GrepSeekError(f"{path} was written by a newer grepseek; upgrade to open it")
        return Settings(**{name: fields[name] for name in (*_REQUIRED, *(_STORED & fields.keys()))})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise GrepSeekError(f"{path} is damaged, or was written by a newer grepseek") from error


def save_record(settings: Settings, folder: Path) -> None:
    fields = {"format": FORMAT, **settings.model_dump(include=_STORED, exclude_none=True)}
    if not settings.checks_support:
        del fields["checks_support"]
    (folder / RECORD_FILE).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
    # For --system-prompt, on a client that cannot see this folder.
    (folder / PROMPT_FILE).write_text(settings.system_prompt, encoding="utf-8")
