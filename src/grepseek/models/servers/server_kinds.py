"""What can be learned of a model from its kind of server, and which API it is asked in."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from grepseek.base import ModelError, setting
from grepseek.models.model import ModelDescription
from grepseek.models.servers.apis.api import Api
from grepseek.models.servers.apis.chat_completions import ChatCompletions, VllmChatCompletions
from grepseek.models.servers.apis.ollama import OllamaChat
from grepseek.models.servers.connection import Connection, NoReply
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.models.settings import DEFAULTS
from grepseek.runtime import weights_digest

_RAISING_CONTEXT = {
    "lmstudio": "To raise the context, load the model in LM Studio with a larger context length",
    "llamacpp": "To raise the context, start llama-server with a larger --ctx-size",
    "vllm": "To raise the context, start vLLM with a larger --max-model-len",
}
_USUAL_BATCH = 64
_DESKTOP_BATCH = 4
"""A desktop server answers a few requests at once, and keeps the rest waiting."""
NOT_PULLED = re.compile(r"model .* not found")
_REASONING_MARKERS = ("think", "reasoning", "<|channel")


@dataclass(frozen=True, slots=True)
class ServedModel:
    description: ModelDescription
    api: Api


def hosted_model(provider: str, name: str) -> ServedModel:
    """Hosted providers refuse what does not fit, and their lists say nothing that is needed."""
    description = ModelDescription(
        name,
        is_served=True,
        is_hosted=True,
        calls_functions=True,
        raising_context=f"A lower {setting('tool_max_tokens')} leaves more room",
        batch_size=_USUAL_BATCH,
    )
    if provider == "openai":
        from grepseek.models.servers.apis.openai_responses import OpenAIResponses

        return ServedModel(description, OpenAIResponses())
    if provider == "anthropic":
        from grepseek.models.servers.apis.anthropic_messages import AnthropicMessages

        return ServedModel(description, AnthropicMessages())
    return ServedModel(description, ChatCompletions(provider))


def inspect_server(connection: Connection, name: str, entry: Mapping[str, Any], kind: str) -> ServedModel:
    """`entry` is the model's in the server's list, and `kind` is what the user said the server is."""
    owner = entry.get("owned_by")
    kind = owner if owner in ("llamacpp", "vllm") else kind
    may_be_ollama = kind == "ollama" or (
        not kind and entry and "version" in _fetch(connection, "../api/version")
    )
    if may_be_ollama and (shown := _shown_by_ollama(connection, name)) is not None:
        return _ollama_model(connection, name, shown)
    # vLLM's "root" is the folder or Hub name, whatever the model is served as.
    root = str(entry.get("root") or "")
    description = ModelDescription(
        name,
        source=root,
        weights=weights_digest(root or name) or (root if root != name else "") or None,
        context_tokens=_positive(entry.get("max_model_len")),
        is_served=True,
        calls_functions=True,
        enforces_schemas=bool(kind),
        parameters=_positive(_part(entry, "meta").get("n_params")),
        may_lose_text=True,
        raising_context=_RAISING_CONTEXT.get(kind)
        or f"Give the model a larger context, or lower {setting('tool_max_tokens')}",
        batch_size=_DESKTOP_BATCH if kind in ("ollama", "lmstudio") else _USUAL_BATCH,
    )
    if kind == "llamacpp":
        return _llama_server(description, _fetch(connection, "../props"))
    return ServedModel(description, VllmChatCompletions() if kind == "vllm" else ChatCompletions(kind))


def _llama_server(description: ModelDescription, props: Mapping[str, Any]) -> ServedModel:
    path = str(props.get("model_path") or "")
    abilities = _part(props, "chat_template_caps")
    description = replace(
        description,
        weights=weights_digest(path) or path or None,
        context_tokens=_positive(_part(props, "default_generation_settings").get("n_ctx")),
        calls_functions=abilities.get("supports_tools", True),
        states_limits="supports_tools" in abilities,
        batch_size=2 * (_positive(props.get("total_slots")) or 2),
    )
    # A template that reasons opens the turn itself, in a way that a grammar of ours would break.
    template = str(props.get("chat_template") or "")
    is_plain = bool(template) and not any(marker in template for marker in _REASONING_MARKERS)
    return ServedModel(description, ChatCompletions("llamacpp", takes_grammar=is_plain))


def _shown_by_ollama(connection: Connection, name: str) -> Mapping[str, Any] | None:
    """None if the server is not Ollama itself, but a gateway that has only chat completions."""
    try:
        shown = connection.fetch("../api/show", {"model": name})
    except ErrorResponse as complaint:
        return {} if NOT_PULLED.search(complaint.reason) else None
    except NoReply:
        # It may be started later, as the model may be pulled later. The first turn says what is wrong.
        return {}
    except ModelError:
        return None
    return shown if isinstance(shown, dict) and shown.keys() & {"model_info", "capabilities"} else None


def _ollama_model(connection: Connection, name: str, shown: Mapping[str, Any]) -> ServedModel:
    facts = _part(shown, "model_info")
    family = str(facts.get("general.architecture") or "")
    trained = _positive(facts.get(f"{family}.context_length"))
    is_cloud = bool(shown.get("remote_host"))
    own = re.search(r"^num_ctx\s+([1-9]\d*)", str(shown.get("parameters") or ""), re.M)
    chosen = int(own[1]) if own else _count_in("OLLAMA_CONTEXT_LENGTH")
    # Memory is taken for all of the context, and a model may have been trained for a million tokens.
    wanted = chosen or (trained if is_cloud else None) or DEFAULTS.context_tokens
    context = min(wanted, trained or wanted)
    listed = _fetch(connection, "../api/tags").get("models") or [] if shown else []
    names = (name, f"{name}:latest")
    digest = next(
        (each.get("digest") for each in listed if isinstance(each, dict) and each.get("name") in names), None
    )
    description = ModelDescription(
        name,
        weights=str(digest)[:16] if digest else None,
        context_tokens=context,
        is_served=True,
        is_hosted=is_cloud,
        calls_functions="tools" in (shown.get("capabilities") or ["tools"]),
        enforces_schemas=not is_cloud,
        parameters=_positive(facts.get("general.parameter_count")),
        may_lose_text=True,
        states_limits=True,
        raising_context=f"This model's context is at most {context:,} tokens"
        if context == trained
        else f"To raise the context, give a larger {setting('context_tokens')}",
        # Ollama answers one request at a time, unless it was started with this variable.
        batch_size=_DESKTOP_BATCH if is_cloud else _count_in("OLLAMA_NUM_PARALLEL") or 1,
    )
    return ServedModel(description, OllamaChat(context, family))


def _count_in(variable: str) -> int | None:
    value = os.environ.get(variable, "").strip()
    return _positive(int(value)) if value.isdecimal() else None


def _fetch(connection: Connection, path: str) -> Mapping[str, Any]:
    with suppress(ErrorResponse, ModelError):
        if isinstance(body := connection.fetch(path), dict):
            return body
    return {}


def _part(body: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    return part if isinstance(part := body.get(name), dict) else {}


def _positive(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None
