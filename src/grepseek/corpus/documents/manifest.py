"""What is remembered of a build, so that the next one reads only the files that have changed."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from grepseek.files import replacing

FORMAT_VERSION = 3
"""Raise it when a reader or the cutting changes too: a manifest of another version means a full build."""

Stamp = list[int]


class Entry(NamedTuple):
    """One file. Its passages are the next `size` bytes of the corpus."""

    stamp: Stamp
    size: int
    passages: int
    problem: str


def stamp_of(path: str | Path) -> Stamp:
    """Empty if there is no such file. The change time is last: unlike the other, no copy can set it back."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would double an idle run)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def load(path: Path, settings: object, corpus: Path) -> dict[str, Entry] | None:
    """None unless the manifest describes this very corpus, built with these settings."""
    try:
        manifest = json.loads(path.read_bytes())
        if [manifest[key] for key in ("version", "settings", "corpus")] == [
            FORMAT_VERSION,
            settings,
            stamp_of(corpus),
        ]:
            return {name: Entry(*entry) for name, entry in manifest["files"].items()}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        pass
    return None


def save(path: Path, settings: object, corpus: Path, entries: Mapping[str, Entry]) -> None:
    manifest = {"version": FORMAT_VERSION, "settings": settings, "corpus": stamp_of(corpus), "files": entries}
    with replacing(path) as file:
        file.write(json.dumps(manifest).encode())
