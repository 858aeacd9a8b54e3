"""The settings that SFT's conversations were made with, which the trained model should be run with."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from grepseek.base import GrepSeekError, setting
from grepseek.evaluation import PREDICTIONS, settings_of_evaluation
from grepseek.models import DEFAULTS, Settings
from grepseek.runs import stored_settings
from grepseek.training.data.coldstart.folder import from_stored
from grepseek.training.data.sft_data import Conversation

_LIMITS = ("max_turns", "tool_max_tokens", "tool_timeout")
_log = logging.getLogger(__name__)


def settings_of(conversations: Sequence[Conversation], given: Settings) -> Settings:
    """Conversations may disagree on the prompt or the mode only if that is `given`. The widest limits win."""
    runs = {path: _settings_of_run(path) for path in {each.path for each in conversations}}
    stated = [_stated(each, runs[each.path].chosen()) for each in conversations]

    def values(name: str) -> set[Any]:
        return {each[name] for each in stated if name in each}

    prompts, modes, briefs = values("system_prompt"), values("assist"), values("brief")
    if len(prompts) > 1 and "system_prompt" not in given.chosen():
        raise GrepSeekError(
            f"the data has {len(prompts)} system prompts: give one with {setting('system_prompt')}"
        )
    if len(modes) > 1 and "assist" not in given.chosen():
        raise GrepSeekError(
            "the data mixes exact and assisted search: say which the model will use with "
            f"{setting('assist', False)} or {setting('assist', True)}"
        )
    if "native" in values("tool_format") and "system_prompt" not in given.chosen():
        _log.warning(
            "warning: the data's prompt was written for native calls, but the model is taught to write "
            f"them as text. Give {setting('system_prompt')}, or make the data with "
            f"{setting('tool_format', 'text')}"
        )
    return Settings.of(
        system_prompt=min(prompts),
        assist=min(modes, default=None),
        brief=min(briefs, default=None),
        **{name: max(values(name), default=None) for name in _LIMITS},
    )


def _stated(conversation: Conversation, run: dict[str, Any]) -> dict[str, Any]:
    own: dict[str, Any] = {"system_prompt": conversation.messages[0]["content"]}
    if conversation.mode is not None:
        own["assist"] = conversation.mode == "assisted"
    return (run or _shown_by_results(conversation)) | own


def _settings_of_run(path: Path) -> Settings:
    """Those of the cold start or the evaluation that wrote this file, if it is still in its folder."""
    try:
        if path.name == PREDICTIONS:
            folder = path.absolute().parent.parent
            return settings_of_evaluation(stored_settings(folder), folder)
        return from_stored(stored_settings(path.parent))
    except GrepSeekError as error:
        # Other tools also call a file run.json.
        _log.warning("warning: only the rows say how %s was made: %s", path, error)
        return DEFAULTS


def _shown_by_results(conversation: Conversation) -> dict[str, Any]:
    """Each kind of tool message has its own fields."""
    for message in conversation.messages[3::2]:
        with suppress(ValueError, RecursionError):
            fields = json.loads(message["content"])
            if isinstance(fields, dict) and "stdout" in fields:
                return {"assist": "information_lines" not in fields, "brief": "exit_code" not in fields}
    return {}
