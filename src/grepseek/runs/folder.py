"""Folders for long runs: one writer at a time, fixed settings, and rows that survive a kill."""

import json
import logging
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from grepseek.base import GrepSeekError, naming, replacing, setting, sole_writer
from grepseek.runs.fingerprint import Fingerprint

MANIFEST = "run.json"
FORMAT = 1
_SYNC_SECONDS = 1.0
_log = logging.getLogger(__name__)

JsonRow = dict[str, Any]


class OtherSettings(GrepSeekError):
    """A run was to be resumed with settings that it did not begin with."""


@contextmanager
def claim_run_folder(
    folder: Path,
    settings: Mapping[str, Any],
    *,
    outputs: Iterable[str],
    resume: bool,
    corpus: Fingerprint | None = None,
    implied: Mapping[str, Any] | None = None,
    changeable: Collection[str] = (),
) -> Iterator[None]:
    """Hold `folder` for one run, which will write the files `outputs`, named relative to it.

    Earlier results are never overwritten: they are continued if `resume` is set and the settings
    and the `corpus` are the same, and refused otherwise. A run that wrote nothing may simply be
    started again. `implied` stands in for the settings that an older version did not store. Those
    that are `changeable` may differ, and are then stored anew.
    """
    with sole_writer(folder):
        manifest = {
            "format": FORMAT,
            "grepseek": version("grepseek"),
            "outputs": list(outputs),
            "settings": json.loads(json.dumps({**settings, **({"corpus": corpus.stored} if corpus else {})})),
        }
        earlier = read_manifest(folder)
        written = _written(folder, manifest["outputs"] + (earlier["outputs"] if earlier else []))
        if not written:
            write_json(folder / MANIFEST, manifest)
        elif earlier is None:
            raise GrepSeekError(
                f"{written[0]} exists, and no {MANIFEST} says how it was made; choose "
                f"another {setting('out_dir')}"
            )
        elif not resume:
            raise GrepSeekError(
                f"{folder} already holds a run; add {setting('resume', True)}, or choose "
                f"another {setting('out_dir')}"
            )
        elif not set(earlier["outputs"]) & set(manifest["outputs"]):
            raise GrepSeekError(f"{folder} holds another kind of run; choose another {setting('out_dir')}")
        else:
            now = {name: manifest["settings"][name] for name in changeable}
            before = {**(implied or {}), **earlier["settings"], **now}
            changes, stored = [], before.get("corpus") or {}
            if corpus:
                # Two records of one corpus can differ, so it is not compared as the other settings are.
                if change := corpus.change_since(stored, folder / MANIFEST):
                    changes.append(change)
                before["corpus"] = manifest["settings"]["corpus"] = corpus.to_store_after(stored)
            if changes := changes + _changes(before, manifest["settings"]):
                raise OtherSettings(f"cannot resume {folder} with other settings: {'; '.join(changes)}")
            if now:
                write_json(folder / MANIFEST, manifest)
            elif (known := manifest["settings"].get("corpus")) != earlier["settings"].get("corpus"):
                write_json(folder / MANIFEST, earlier | {"settings": earlier["settings"] | {"corpus": known}})
        yield


def stored_settings(folder: Path) -> dict[str, Any]:
    """The settings to resume with. They are empty unless a run has written results in the folder."""
    manifest = read_manifest(folder)
    has_results = manifest is not None and _written(folder, manifest["outputs"])
    return dict(manifest["settings"]) if manifest and has_results else {}


def _written(folder: Path, outputs: Iterable[str]) -> list[Path]:
    return [path for path in map(folder.joinpath, outputs) if path.exists() and path.stat().st_size]


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The folder's `run.json`, or None if it has none."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        manifest = None
    match manifest:
        case {"format": int(number)} if number > FORMAT:
            raise GrepSeekError(f"{path} was written by a newer grepseek; upgrade to open it")
        case {"format": int(), "outputs": list(), "settings": dict()}:
            return dict(manifest)
    raise GrepSeekError(f"{path} is damaged, or was not written by grepseek")


def _changes(before: Mapping[str, Any], now: Mapping[str, Any], prefix: str = "") -> list[str]:
    changes = []
    for name in {**before, **now}:
        old, new = before.get(name), now.get(name)
        if name not in before and new is False:
            continue  # An older version did not have this switch.
        if prefix + name == "weights" and None in (old, new):
            if old is not None:
                _log.warning("warning: cannot check that %s%s is still %s", prefix, name, old)
            continue
        if isinstance(old, dict) and isinstance(new, dict):
            changes += _changes(old, new, f"{prefix}{name}.")
        elif old != new:
            old, new = json.dumps(old), json.dumps(new)
            short = len(old) + len(new) < 160
            changes.append(
                f"{prefix}{name} was {old} and is now {new}" if short else f"{prefix}{name} differs"
            )
    return changes


def read_rows(path: Path) -> Iterator[JsonRow]:
    """Stream a JSONL file's rows, less a last one that a kill cut short or that is still being written."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                if not line.endswith(b"\n"):
                    return
                row = None
            if not isinstance(row, dict) or "id" not in row:
                raise GrepSeekError(f"{path}, line {number}: this is not a row of a run; mend or delete it")
            yield row


class Journal:
    """An append-only JSONL file with one row for each `id`. Use it from one thread."""

    def __init__(self, path: Path, *, keep: Callable[[JsonRow], bool] = lambda _: True) -> None:
        """Open or create it. Earlier rows that `keep` rejects are removed, to be done again."""
        self.ids: set[str] = set()
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            with replacing(path) as mended:
                for row in read_rows(path):
                    if row["id"] not in self.ids and keep(row):
                        self.ids.add(row["id"])
                        mended.write(_line(row))
        self._file = path.open("ab")
        self._synced = time.monotonic()

    def append(self, row: JsonRow) -> None:
        """The row survives a kill once this returns."""
        with naming(self._file.name):
            self._file.write(_line(row))
            self._file.flush()
        self.ids.add(row["id"])
        # Only a power cut needs the sync, and one for every row would hold up a fast run.
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *_: object) -> None:
        with naming(self._file.name), self._file:
            os.fsync(self._file.fileno())


def _line(value: Any, indent: int | None = None) -> bytes:
    # Half of a surrogate pair, which a server can send, comes out as JSON's own escape for it.
    return json.dumps(value, ensure_ascii=False, indent=indent).encode(errors="backslashreplace") + b"\n"


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(_line(value, indent=2))
