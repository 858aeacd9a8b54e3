"""What is remembered of a corpus of documents, so that a build reads only the files that have changed."""

import json
import os
import struct
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from grepseek.base.files import copy_bytes, replacing

FORMAT_VERSION = 4
"""Raise it when a reader or the cutting changes too: a manifest of another version means a full build."""
CACHED_CORPUS = "corpus.jsonl"
FILE_RECORD = "files"
"""Each file's stamp and path, which the kernel can check without loading the manifest.

It is removed before a corpus is written, and written after it, so a corpus without one is a killed build's.
"""
_STAMP = struct.Struct("=3q")

Stamp = list[int]


class ManifestEntry(NamedTuple):
    """One file. Its passages are the next `size` bytes of the corpus."""

    stamp: Stamp
    size: int = 0
    passages: int = 0
    problem: str = ""
    left_out: str = ""
    """Which secrets keep all or part of it from being read."""
    is_asked_for: bool = False
    """The user's `include` named it, so it was read whatever it holds."""


class Manifest(NamedTuple):
    settings: dict[str, Any]
    corpus: Stamp
    files: dict[str, ManifestEntry]

    def describes(self, corpus: Path | int) -> bool:
        """The change time is not compared, since making a cache read-only moves it."""
        return self.corpus[:2] == stamp_of(corpus)[:2]


def stamp_of(path: str | Path | int) -> Stamp:
    """Empty if there is no such file. The change time is last: unlike the other, no copy can set it back."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path for each file would double an idle run)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def load_manifest(folder: Path) -> Manifest | None:
    try:
        stored = json.loads((folder / "manifest.json").read_bytes())
        if stored["version"] == FORMAT_VERSION:
            files = {name: ManifestEntry(*entry) for name, entry in stored["files"].items()}
            return Manifest(stored["settings"], stored["corpus"], files)
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        pass
    return None


def save_manifest(folder: Path, manifest: Manifest, paths: Iterable[str] | None) -> None:
    """`paths` are those of its files, if their text is in this folder, where a purge must find it."""
    with replacing(folder / "manifest.json") as file:
        file.write(json.dumps({"version": FORMAT_VERSION, **manifest._asdict()}).encode())
    if paths is not None:
        with replacing(folder / FILE_RECORD) as file:
            for path, entry in zip(paths, manifest.files.values(), strict=True):
                stamp = entry.stamp if len(entry.stamp) == 3 else (0, 0, 0)
                file.write(_STAMP.pack(*stamp) + os.fsencode(path) + b"\0")


def paths_in(record: bytes) -> list[str]:
    paths, start = [], _STAMP.size
    while start < len(record):
        paths.append(os.fsdecode(record[start : (end := record.index(0, start))]))
        start = end + 1 + _STAMP.size
    return paths


class StoredLines:
    """The lines of each file, in a corpus that is open."""

    def __init__(self, files: Mapping[str, ManifestEntry], corpus: BinaryIO) -> None:
        self.files, self._corpus = files, corpus

    def copier(self, out: BinaryIO) -> Callable[[str], ManifestEntry]:
        """Gives a function that writes one file's lines to `out`."""
        sizes = (entry.size for entry in self.files.values())
        starts = dict(zip(self.files, accumulate(sizes, initial=0), strict=False))

        def copy(name: str) -> ManifestEntry:
            self._corpus.seek(starts[name])
            copy_bytes(self._corpus, out, self.files[name].size)
            return self.files[name]

        return copy
