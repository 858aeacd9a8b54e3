"""The providers that a model's name may start with, and which key may go to which address."""

import ipaddress
import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from grepseek.base import GrepSeekError

_ISSUED_BY_A_PROVIDER = re.compile(r"^sk-(?:proj|svcacct|admin|or|ant)-|T3BlbkFJ|^AIza")


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    usual_url: str
    key_variables: tuple[str, ...]

    @property
    def is_hosted(self) -> bool:
        return self.usual_url.startswith("https:")

    @property
    def base_url(self) -> str:
        """The usual address, unless a variable such as OPENAI_BASE_URL has moved it."""
        moved = _variable(f"{self.name.upper()}_BASE_URL")
        if not moved and self.name == "ollama" and (moved := _variable("OLLAMA_HOST")) and "://" not in moved:
            # As in Ollama's own client, this may be a host, a port or both.
            has_port = re.search(r":\d+(?:/|$)", moved)
            host = "127.0.0.1" if moved.startswith(":") else ""
            moved = f"http://{host}{moved}{'' if has_port else ':11434'}"
        url = checked_url(moved or self.usual_url)
        return url if urlsplit(url).path else url + urlsplit(self.usual_url).path

    @property
    def key(self) -> str | None:
        return next(filter(None, map(_variable, self.key_variables)), None)


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider("openai", "https://api.openai.com/v1", ("OPENAI_API_KEY",)),
        Provider("anthropic", "https://api.anthropic.com/v1", ("ANTHROPIC_API_KEY",)),
        Provider(
            "gemini",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        ),
        Provider("openrouter", "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
        Provider("ollama", "http://localhost:11434/v1", ()),
        Provider("lmstudio", "http://localhost:1234/v1", ("LM_API_TOKEN",)),
    )
}


def split_name(name: str) -> tuple[Provider | None, str]:
    """As in "ollama:qwen3.5:9b". A name that starts with no provider is left whole."""
    prefix, colon, rest = name.partition(":")
    return (PROVIDERS[prefix.lower()], rest) if colon and prefix.lower() in PROVIDERS else (None, name)


def provider_at(base_url: str) -> Provider | None:
    """The provider whose usual address this is."""
    return next((each for each in PROVIDERS.values() if _origin(each.usual_url) == _origin(base_url)), None)


def key_for(base_url: str, named: Provider | None) -> str | None:
    """The key from the environment that may be sent to this address."""
    if named is not None and _origin(named.base_url) == _origin(base_url):
        return named.key
    if provider := provider_at(base_url):
        return provider.key
    openai = PROVIDERS["openai"]
    if _variable("OPENAI_BASE_URL"):
        return openai.key if _origin(openai.base_url) == _origin(base_url) else None
    # By custom, a server such as vLLM has its key in OpenAI's variable. A provider's key is not for it.
    return None if named or _ISSUED_BY_A_PROVIDER.search(openai.key or "") else openai.key


def checked_url(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not base_url.isprintable():
        raise GrepSeekError(f"{base_url!r} is not a base URL, such as http://127.0.0.1:8000/v1")
    return base_url.rstrip("/")


def is_this_machine(host: str | None) -> bool:
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    host = "localhost" if parts.hostname == "127.0.0.1" else parts.hostname
    return parts.scheme, host, parts.port or (443 if parts.scheme == "https" else 80)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
