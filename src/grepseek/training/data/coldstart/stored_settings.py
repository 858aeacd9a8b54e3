"""An agent's settings as a cold start's run.json has them."""

from collections.abc import Mapping
from typing import Any

from grepseek.models import DEFAULTS, Settings

_RULES = {"max_turns", "tool_max_tokens", "tool_timeout", "context_tokens", "assist", "brief"}


def as_stored(settings: Settings) -> dict[str, Any]:
    return {
        "tokenizer": settings.tokenizer,
        "mode": settings.mode,
        "system_prompt": settings.system_prompt,
        # Version 1 of the format has this key, and it was never true.
        "rules": settings.model_dump(include=_RULES) | {"strict": False},
    }


def from_stored(stored: Mapping[str, Any]) -> Settings:
    if "rules" not in stored:
        return DEFAULTS
    rules = {name: value for name, value in stored["rules"].items() if name in _RULES}
    chosen = Settings.of(
        system_prompt=stored.get("system_prompt"), tokenizer=stored.get("tokenizer"), **rules
    )
    return chosen.over(Settings(brief=False))
