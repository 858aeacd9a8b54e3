"""The tools that a model can call. Each call is run, and stored, as the command that a model could type."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from grepseek.models.formats.wire import TOOL_NAME
from grepseek.search import DEFAULT_TOP

Tool = Mapping[str, Any]
"""A function's `name`, its `description` and a JSON schema of its `parameters`."""

SHELL_TOOL: Tool = {
    "name": TOOL_NAME,
    "description": "Search the documents with one read-only pipeline, such as rg followed by head.",
    "parameters": {
        "type": "object",
        "properties": {"command": {"type": "string", "description": "The pipeline, on one line."}},
        "required": ["command"],
    },
}
"""All that a model is offered outside the general dialect."""


def find_command(words: str, paths: Sequence[str] = (), per_file: int = 0, top: int = DEFAULT_TOP) -> str:
    # Words that began with a dash, a dot or a slash would be taken for arguments of the program `find`.
    line = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", words).split()).lstrip("-./ ") or "?"
    quoted = re.sub(r'["\\$`]', r"\\\g<0>", line)
    parts = ["find", f'"{quoted}"', *map(shlex.quote, paths)]
    if per_file > 0:
        parts.append(f"--per-file {per_file}")
    if top != DEFAULT_TOP:
        parts.append(f"| head -n {top}")
    return " ".join(parts).encode(errors="replace").decode()


def command_of(name: str, arguments: object) -> str | None:
    """For a call of `find` or `read`. None for any other, or if it lacks its first argument."""
    match name, arguments:
        case "find", {"words": str(words), **rest} if words.strip():
            paths = rest.get("paths") or []
            listed = [str(each) for each in (paths if isinstance(paths, list) else [paths]) if each]
            per_file = str(rest.get("per_file"))
            return find_command(words, listed, int(per_file) if re.fullmatch("[0-9]{1,9}", per_file) else 0)
        case "read", {"file": str(file), **rest} if file.strip():
            places = [
                f"{unit} {shlex.quote(str(rest[unit]))}" for unit in ("page", "lines") if rest.get(unit)
            ]
            return " ".join(["read", shlex.quote(file), *places]).encode(errors="replace").decode()
    return None
