"""From a model's name to the model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from grepseek.base import GrepSeekError, setting
from grepseek.models.default_model import DEFAULT_MODEL, default_choice
from grepseek.models.model import DEFAULT_REQUEST_TIMEOUT, Model
from grepseek.models.servers.pool import ServerPool
from grepseek.models.servers.providers import PROVIDERS, split_name


def open_model(
    name: str | None = None,
    base_url: str | Sequence[str] | None = None,
    *,
    api_key: str | None = None,
    extra_body: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    device: str | None = None,
    request_timeout: float = DEFAULT_REQUEST_TIMEOUT,
) -> Model:
    """A provider's model, one on your own server, or one to run in this process.

    With neither `name` nor `base_url`, it is the default from your config file or else the tiny one.

    Args:
        name: "PROVIDER:NAME", with a provider of openai, anthropic, gemini, openrouter, ollama or lmstudio.
            Any other name is a model's at `base_url`, or else one for `LocalModel`: a GGUF file,
            a folder or a Hub repository.
        base_url: An OpenAI-compatible server, or several that serve the same model.
        api_key: The server's key. The default is in the provider's own environment variable.
        extra_body, headers: Fields and headers to add to every request to a server.
        device: Where a model in this process runs.
        request_timeout: Seconds to wait for a server's reply.

    Example:
        >>> Agent(corpus, open_model("ollama:qwen3.5", request_timeout=120))
    """
    if not name and not base_url:
        choice = default_choice()
        name, base_url, api_key = choice.model, choice.base_url, api_key or choice.api_key
    provider, name = split_name(name or "")
    urls = [base_url] if isinstance(base_url, str) and base_url else list(base_url or [])
    if provider and not urls:
        if provider.is_hosted and not name:
            raise GrepSeekError(f"name one of {provider.name}'s models, as in {provider.name}:NAME")
        if provider.is_hosted and not (api_key or provider.key):
            raise GrepSeekError(f"{provider.name}:{name} needs a key: set {provider.key_variables[0]}")
        urls = [provider.base_url]
    if not urls:
        if ":" in name and "/" not in name.partition(":")[0] and not Path(name).exists():
            raise GrepSeekError(
                f"{name.partition(':')[0]!r} is not a provider: start the name with one of "
                f"{', '.join(f'{each}:' for each in PROVIDERS)}, or give {setting('base_url')}"
            )
        if extra_body or headers:
            raise GrepSeekError(
                f"{setting('extra_body') if extra_body else setting('headers')} is for a model on a server, "
                f"and {name or DEFAULT_MODEL} runs on this machine"
            )
        from grepseek.models.local.local_model import LocalModel

        return LocalModel(name or DEFAULT_MODEL, device=device)
    from grepseek.models.servers.server_model import ServerModel

    servers = [
        ServerModel(
            url,
            name or None,
            api_key=api_key,
            extra_body=extra_body,
            headers=headers,
            request_timeout=request_timeout,
            provider=provider,
        )
        for url in urls
    ]
    return servers[0] if len(servers) == 1 else ServerPool(servers)
