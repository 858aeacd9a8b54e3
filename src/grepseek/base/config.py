"""The user's config file."""

import os
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from grepseek.base.errors import GrepSeekError

_TEXTS = ("model", "base_url", "api_key_env")
_LISTS = ("exclude", "include")


def config_path() -> Path:
    named = os.environ.get("GREPSEEK_CONFIG")
    return Path(named).expanduser() if named else user_config_path("grepseek") / "config.toml"


def read_config() -> dict[str, Any]:
    """The settings that it has. It need not exist, unless `GREPSEEK_CONFIG` names it."""
    path = config_path()
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        is_absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        if is_absent and not os.environ.get("GREPSEEK_CONFIG"):
            return {}
        raise GrepSeekError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise GrepSeekError(f"{path} is not UTF-8: save it in that encoding") from error
    import tomllib  # Every search comes here, and most users have no such file.

    try:
        fields = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise GrepSeekError(
            f'{path} is not TOML, with lines such as model = "ollama:qwen3.5": {error}'
        ) from error
    return {key: _checked(path, key, value) for key, value in fields.items()}


def _checked(path: Path, key: str, value: object) -> str | list[str]:
    if key in _LISTS:
        globs = [value] if isinstance(value, str) else value
        if not (isinstance(globs, list) and all(isinstance(each, str) for each in globs)):
            raise GrepSeekError(f'in {path}, {key} must be a list of globs, such as ["drafts/", "*.log"]')
        return globs
    if key not in _TEXTS:
        raise GrepSeekError(f"{path} sets {key!r}, but can set only {', '.join(_TEXTS + _LISTS)}")
    if not isinstance(value, str) or not value.strip():
        raise GrepSeekError(f"in {path}, {key} must be some text in quotation marks")
    return value.strip()
