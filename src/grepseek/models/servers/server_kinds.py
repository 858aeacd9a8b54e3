"""What can be learned of a model from the kinds of server that people run themselves."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from grepseek.base import ModelError, setting
from grepseek.models.model import ModelDescription
from grepseek.models.servers.connection import Connection
from grepseek.models.servers.error_response import ErrorResponse
from grepseek.runtime import weights_digest

RAISING_CONTEXT = {
    "ollama": "To raise the context, start Ollama with OLLAMA_CONTEXT_LENGTH=32768",
    "lmstudio": "To raise the context, load the model in LM Studio with a larger context length",
    "llamacpp": "To raise the context, start llama-server with a larger --ctx-size",
    "vllm": "To raise the context, start vLLM with a larger --max-model-len",
}
USUAL_BATCH = 64
_REASONING_MARKERS = ("think", "reasoning", "<|channel")


@dataclass(frozen=True, slots=True)
class ServedModel:
    """A model on a server of some `kind`, which is "" if it is not known."""

    description: ModelDescription
    kind: str = ""
    takes_grammar: bool = False

    @property
    def takes_tool_choice(self) -> bool:
        return self.kind in ("llamacpp", "vllm")


def inspect_server(connection: Connection, name: str, entry: Mapping[str, Any], kind: str) -> ServedModel:
    """`entry` is the model's in the server's list, and `kind` is what the user said the server is."""
    owner = entry.get("owned_by")
    kind = owner if owner in ("llamacpp", "vllm") else "ollama" if owner == "library" else kind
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
        raising_context=RAISING_CONTEXT.get(kind)
        or "Give the model a larger context (in Ollama, with OLLAMA_CONTEXT_LENGTH=32768), "
        f"or lower {setting('tool_max_tokens')}",
        # A desktop server answers a few requests at once, and keeps the rest waiting.
        batch_size=4 if kind in ("ollama", "lmstudio") else USUAL_BATCH,
    )
    if kind == "llamacpp":
        return _llama_server(description, _get(connection, "../props"))
    if kind == "ollama":
        digest = _ollama_entry(connection, "../api/tags", name).get("digest")
        description = replace(description, weights=digest and str(digest)[:16])
    return ServedModel(description, kind)


def ollama_context(connection: Connection, name: str) -> int | None:
    """Ollama settles on a size when it loads the model."""
    return _positive(_ollama_entry(connection, "../api/ps", name).get("context_length"))


def _llama_server(description: ModelDescription, props: Mapping[str, Any]) -> ServedModel:
    path = str(props.get("model_path") or "")
    description = replace(
        description,
        weights=weights_digest(path) or path or None,
        context_tokens=_positive(_part(props, "default_generation_settings").get("n_ctx")),
        calls_functions=_part(props, "chat_template_caps").get("supports_tools", True),
        batch_size=2 * (_positive(props.get("total_slots")) or 2),
    )
    # A template that reasons opens the turn itself, in a way that a grammar of ours would break.
    template = str(props.get("chat_template") or "")
    is_plain = bool(template) and not any(marker in template for marker in _REASONING_MARKERS)
    return ServedModel(description, "llamacpp", is_plain)


def _ollama_entry(connection: Connection, path: str, name: str) -> Mapping[str, Any]:
    models = _get(connection, path).get("models") or []
    names = (name, f"{name}:latest")
    return next((each for each in models if isinstance(each, dict) and each.get("name") in names), {})


def _get(connection: Connection, path: str) -> Mapping[str, Any]:
    with suppress(ErrorResponse, ModelError):
        if isinstance(body := connection.get(path), dict):
            return body
    return {}


def _part(body: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    return part if isinstance(part := body.get(name), dict) else {}


def _positive(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None
