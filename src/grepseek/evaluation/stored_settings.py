"""A model's settings as an evaluation's run.json has them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from grepseek.evaluation.summary import PREDICTIONS
from grepseek.models import DEFAULTS, Settings
from grepseek.runs import read_rows, sha256

_RENAMED = {"max_turns": "max_assistant_turns", "general": "guided"}
_LEFT_TO_THE_MODEL = ("tokenizer", "max_tokens_per_turn")
"""A run may have stored null for these, where the model's own applied."""
_WHERE_NOT_STORED = {
    **dict.fromkeys(["rerank", "brief", "checks_support", "cite", "guided", "opens_with_find"], False),
    "tool_format": "text",
    "results_role": "tool",
}


def as_stored(settings: Settings, record: Settings | None, earlier: Mapping[str, Any]) -> dict[str, Any]:
    """`record` is the model's own, and `earlier` is what the run that is being resumed has stored."""
    stored = {
        _RENAMED.get(name, name): value for name, value in settings.model_dump(exclude={"assist"}).items()
    }
    # A server that stated no size when the run began may do so now.
    had_no_size = _predates_caps(earlier) and earlier.get("context_tokens") is None
    if settings.general and (had_no_size or "context_tokens" not in settings.chosen()):
        stored["context_tokens"] = None
    for name in _LEFT_TO_THE_MODEL:
        is_the_models = record is not None and stored[name] == record.chosen().get(name)
        if earlier and earlier.get(name) is None and (is_the_models or not stored[name]):
            stored[name] = None
    return stored | {"mode": settings.mode, "system_prompt_sha256": sha256(settings.system_prompt.encode())}


def settings_of_evaluation(earlier: Mapping[str, Any], folder: Path) -> Settings:
    if "mode" not in earlier or "sets" not in earlier:
        return DEFAULTS
    earlier = {**implied_by_rows(earlier, folder), **earlier}
    names = Settings.model_fields.keys() - {"model", "weights"}
    stored = {name: earlier.get(_RENAMED.get(name, name)) for name in names}
    stored["assist"] = earlier["mode"] == "assisted"
    if earlier.get("tool_output_unit") == "characters":
        # No record of the model's was found then, so one that is found now must not apply.
        stored |= {"tokenizer": "", "max_tokens_per_turn": stored["max_tokens_per_turn"] or 0}
    if _predates_caps(earlier):
        stored["max_tokens_per_turn"] = stored["max_tokens_per_turn"] or 0
    # Null is a choice too: the server's own.
    return Settings.of(**stored).but(think=stored["think"])


def _predates_caps(earlier: Mapping[str, Any]) -> bool:
    """Whether a general model's run was stored before it had a cap and a setting for thinking."""
    return bool(earlier.get("guided")) and "think" not in earlier


def implied_by_rows(earlier: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings that a run may lack. Its rows show the prompt and the unit, and the rest were fixed."""
    for path in (folder / name / PREDICTIONS for name in earlier.get("sets", ())):
        match next(read_rows(path), None) if path.exists() else None:
            case {"messages": [{"role": "system", "content": str(prompt)}, *_], "tool_output_unit": unit}:
                return _WHERE_NOT_STORED | {"system_prompt": prompt, "tool_output_unit": unit}
    return _WHERE_NOT_STORED
