"""What tells one corpus from any other, wherever it lies and however its documents are cut."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from grepseek.base import Stamp, progress_bar, stamp_of

# Runs store these digests, so neither what is hashed nor how may follow a change to the readers.
_MEDIA = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".heic", ".mp3", ".wav", ".mp4", ".mov", ".mkv")
_LARGEST_BINARY_HASHED = 200 * 10**6


@dataclass(frozen=True, slots=True)
class Identity:
    text: str = ""
    """A digest of `corpus.jsonl`."""
    documents: str = ""
    """A digest of a folder's files, by their names and their bytes."""
    newest: str = ""
    """The name of the file that was changed last."""
    changed_at: float = 0.0
    """When that was, in seconds since 1970."""


def identity_of_documents(
    files: Mapping[str, str], manner: str, stamps: Mapping[str, Stamp] | None = None
) -> Identity:
    """`files` has each one's path by its name, and `manner` tells apart the ways of reading them.

    `stamps` are those of the files as the corpus has them, if that may be out of date.
    """
    whole, newest = hashlib.sha256(manner.encode()), (0, "")
    with progress_bar("checking the corpus", len(files), "file", delay=1, leave=False) as bar:
        for name, path in sorted(files.items()):
            stamp = stamp_of(path)
            is_current = stamp and (stamps is None or stamps[name] in (stamp, [0, 0, 0]))
            content = _content_of(path, stamp[0]) if is_current else stamps and stamps[name]
            whole.update(json.dumps([name, content]).encode())
            newest = max(newest, (stamp[1] if stamp else 0, name))
            bar.update()
    return Identity(documents=whole.hexdigest(), newest=newest[1], changed_at=newest[0] / 1e9)


def _content_of(path: str, size: int) -> str | int:
    """Of a photo or a large binary file, the size will do: a folder of them would take minutes to read."""
    if path.lower().endswith(_MEDIA):
        return size
    try:
        with Path(path).open("rb") as file:
            if size > _LARGEST_BINARY_HASHED and b"\0" in os.pread(file.fileno(), 8192, 0):
                return size
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return size
