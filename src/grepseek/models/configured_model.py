"""A user's default model, from the environment or from a config file."""

import os
from dataclasses import dataclass

from grepseek.base import GrepSeekError, config_path, read_config


@dataclass(frozen=True, slots=True)
class DefaultModelChoice:
    model: str | None = None
    base_url: str | None = None
    api_key: str | None = None


def default_choice() -> DefaultModelChoice:
    """The variables stand in for the whole file, so that its key never goes to their server."""
    model, base_url = (os.environ.get(f"GREPSEEK_{name}", "").strip() for name in ("MODEL", "BASE_URL"))
    if model or base_url:
        return DefaultModelChoice(model or None, base_url or None)
    path, fields = config_path(), read_config()
    variable = fields.get("api_key_env")
    if variable and not os.environ.get(variable):
        # The name is not repeated, in case it is the key itself.
        raise GrepSeekError(f"the environment variable that api_key_env names in {path} is not set")
    return DefaultModelChoice(
        fields.get("model"), fields.get("base_url"), os.environ[variable] if variable else None
    )
