"""The one place where a model's settings are decided."""

import logging

from grepseek.agent.dialects.general.tools import offers_find
from grepseek.agent.prompt import default_system_prompt
from grepseek.base import GrepSeekError, setting
from grepseek.models import (
    DEFAULT_MODEL,
    DEFAULTS,
    ModelDescription,
    Settings,
    check_can_search,
    record_of,
    released_system_prompt,
)
from grepseek.search import OpenCorpus

_FOR_CITING = Settings(assist=True, max_turns=10)
_FOR_JSON = Settings(max_turns=4, tool_max_tokens=1024)
"""That is a reading, a second search, another reading and a mending. A small model reads slowly."""
_MOST_PARAMETERS_OF_A_SMALL_MODEL = 5 * 10**9
_CAP_WITHOUT_THINKING, _CAP_WITH_THINKING = 2048, 16384
_log = logging.getLogger(__name__)


def resolve_settings(
    model: ModelDescription,
    corpus: OpenCorpus | None,
    given: Settings,
    *,
    stored: Settings = DEFAULTS,
    defaults: Settings = DEFAULTS,
) -> Settings:
    """Take each setting from the first of these that chose it, and work out the rest.

    1. `given` by the user, or to the model when it was made.
    2. `stored` by the run that is being resumed.
    3. The model's own record, if it was trained to search.
    4. `defaults`, which are the caller's: `ask` assists, and `eval` has the paper's temperature.

    `corpus` is needed only if none of them has a system prompt.
    """
    record = record_of(model)
    settings = chosen = given.over(model.chosen, stored)
    if record is not None:
        if given.general:
            raise GrepSeekError(
                f"{model.name} was trained to search, so it cannot be run in the general dialect"
            )
        if settings.over(defaults).cite and "system_prompt" not in given.chosen():
            _log.warning("%s was trained to give short answers, so it cannot cite passages", model.name)
            settings = settings.but(cite=False)
        settings = settings.over(record)
        if settings.checks_support:
            # The check's confidence was fitted to reranked passages.
            settings = settings.over(Settings(rerank=True))
        if model.name == DEFAULT_MODEL:
            # It opens every episode in the same way, and would take a quarter of its time to write that.
            settings = settings.over(Settings(opens_with_find=True))
    for_citing = _FOR_CITING if settings.over(defaults).cite else DEFAULTS
    settings = settings.over(Settings.of(context_tokens=model.context_tokens), for_citing, defaults)
    settings = settings.but(model=model.name, weights=model.weights)

    has_prompt = "system_prompt" in settings.chosen()
    if "general" not in settings.chosen() and record is None and (settings.assist or settings.cite):
        # A model that was trained elsewhere is told from a general one only by coming with a prompt.
        settings = settings.but(general=not has_prompt)
        if settings.dialect == "paper":
            remedy = f"A general model gets more help with {setting('dialect', 'general')}"
            _log.info(
                "a model with a system prompt of your own is run as one that was trained with it. %s", remedy
            )
    if settings.general:
        settings = _for_a_general_model(settings, chosen, model, corpus)
    elif settings.tool_format == "json":
        raise GrepSeekError(f"{setting('tool_format', 'json')} needs {setting('dialect', 'general')}")
    if settings.tool_format == "json" and not model.is_served:
        raise GrepSeekError(
            f"{model.name or 'this model'} cannot be held to JSON, which needs llama.cpp or a server. "
            f"Use {setting('tool_format', 'text')}"
        )
    if settings.tool_format == "native" and not model.calls_functions:
        raise GrepSeekError(
            f"{model.name or 'this model'} cannot make native function calls, which need a server "
            f"and a chat template that has tools. Use {setting('tool_format', 'text')}"
        )
    if corpus is not None and model.name:
        check_can_search(model.name, corpus)
    if corpus is not None and settings.rerank and corpus.describe().raw:
        if given.rerank:
            raise GrepSeekError(f"reranking reorders passages, so it cannot go with {setting('raw', True)}")
        settings = settings.but(rerank=False)
    if settings.rerank and not settings.assist:
        if given.rerank:
            raise GrepSeekError(
                f"reranking reorders the results of assisted search, so it needs {setting('assist', True)}"
            )
        settings = settings.but(rerank=False)
    if has_prompt:
        return settings
    if record is not None:
        return settings.but(system_prompt=released_system_prompt())
    assert corpus is not None
    return settings.but(system_prompt=default_system_prompt(corpus, settings))


def _for_a_general_model(
    settings: Settings, chosen: Settings, model: ModelDescription, corpus: OpenCorpus | None
) -> Settings:
    """`chosen` has what was set for this model or this run, and not by the caller's defaults."""
    is_on_a_desktop = not model.is_hosted and model.parameters is not None
    is_small = model.parameters is not None and model.parameters <= _MOST_PARAMETERS_OF_A_SMALL_MODEL
    if "system_prompt" not in settings.chosen():
        if model.enforces_schemas and (is_small or not model.calls_functions):
            settings = settings.over(Settings(tool_format="json"))
        elif model.calls_functions:
            settings = settings.over(Settings(tool_format="native"))
        if model.is_served:
            # Every chat template shows a user's message, and some silently drop a tool's.
            settings = settings.over(Settings(results_role="user"))
    settings = settings.over(Settings.of(think=False if is_on_a_desktop else None))
    if settings.tool_format == "json":
        # A model that thinks at a temperature of 0 may loop.
        for_json = _FOR_JSON if settings.think else _FOR_JSON.but(temperature=0, max_tokens_per_turn=512)
        settings = chosen.over(for_json, settings)
    cap = _CAP_WITHOUT_THINKING if settings.think is False else _CAP_WITH_THINKING
    can_find = settings.assist and (corpus is None or offers_find(corpus))
    return settings.over(Settings(max_tokens_per_turn=cap, opens_with_find=can_find))
