"""A user's default model, from the environment or from a config file."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path

from grepseek.errors import GrepSeekError

_KEYS = ("model", "base_url", "api_key_env")


@dataclass(frozen=True, slots=True)
class Choice:
    model: str | None = None
    base_url: str | None = None
    api_key: str | None = None


def config_path() -> Path:
    named = os.environ.get("GREPSEEK_CONFIG")
    return Path(named).expanduser() if named else user_config_path("grepseek") / "config.toml"


def default_choice() -> Choice:
    """The variables stand in for the whole file, so that its key never goes to their server."""
    model, base_url = (os.environ.get(f"GREPSEEK_{name}", "").strip() for name in ("MODEL", "BASE_URL"))
    if model or base_url:
        return Choice(model or None, base_url or None)
    path = config_path()
    fields = _read(path)
    variable = fields.get("api_key_env")
    if variable and not os.environ.get(variable):
        # The name is not repeated, in case it is the key itself.
        raise GrepSeekError(f"the environment variable that api_key_env names in {path} is not set")
    return Choice(fields.get("model"), fields.get("base_url"), os.environ[variable] if variable else None)


def _read(path: Path) -> dict[str, str]:
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not os.environ.get("GREPSEEK_CONFIG"):
            return {}
        raise GrepSeekError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise GrepSeekError(f"{path} is not UTF-8: save it in that encoding") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise GrepSeekError(
            f'{path} is not TOML, with lines such as model = "ollama:qwen3.5": {error}'
        ) from error
    for key, value in fields.items():
        if key not in _KEYS:
            raise GrepSeekError(f"{path} sets {key!r}, but can set only {', '.join(_KEYS)}")
        if not isinstance(value, str) or not value.strip():
            raise GrepSeekError(f"in {path}, {key} must be some text in quotation marks")
    return {key: value.strip() for key, value in fields.items()}
