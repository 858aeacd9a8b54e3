"""Keeps a corpus and its sketch mapped, and notices when either changes on disk."""

import logging
import os
import stat
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from grepseek import _native
from grepseek.base import GrepSeekError, mark_used, renewed_in_children, setting
from grepseek.search.engine.cut_files import cut_error
from grepseek.search.file.sketch_file import (
    LARGEST_WITHOUT_WORDS,
    check_room,
    is_sketch,
    sketch_paths,
    sole_draft,
    writable_sketch_path,
)
from grepseek.search.identity import Identity

log = logging.getLogger(__name__)

_Stamp = tuple[int, ...] | None
_COMPRESSED = {
    b"\x1f\x8b\x08": "gzip",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"PK\x03\x04": "zip",
}
# Two writes this close together can leave the same timestamp.
_CLOCK_TICK = 0.02
_SLOW_TO_READ = 4 << 30


@dataclass(frozen=True, slots=True)
class Snapshot:
    """One state of the corpus. A search keeps using the one that it began with."""

    mapping: _native.Mapping
    stamp: _Stamp
    size: int
    sketch_paths: tuple[Path, ...]
    sketch_stamps: tuple[_Stamp, ...] = ()
    sketch: _native.Sketch | None = None


class MappedFile:
    def __init__(self, path: Path, *, use_sketch: bool, is_only_blanked: bool = False) -> None:
        """If the file `is_only_blanked` where it lies, what searches have learned of it outlasts that."""
        self.path, self._is_only_blanked = path, is_only_blanked
        self._stamp = _place_of if is_only_blanked else _stamp
        self._use_sketch = use_sketch
        self._lock = threading.Lock()
        self._said: set[tuple[_Stamp, ...]] = set()
        self._snapshot = self._map()
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        """The parent's threads may have been part of the way through anything, so the file is mapped anew."""
        self._lock = threading.Lock()
        self._snapshot = replace(self._snapshot, stamp=())

    def current(self, *, quiet: bool = False) -> Snapshot:
        """Costs three `stat` calls unless something has changed."""
        snapshot = self._snapshot
        if (
            self._is_current(snapshot)
            and tuple(map(self._stamp, snapshot.sketch_paths)) == snapshot.sketch_stamps
        ):
            return snapshot
        with self._lock:
            snapshot = self._snapshot if self._is_current(self._snapshot) else self._map()
            stamps = tuple(map(self._stamp, snapshot.sketch_paths))
            if stamps != snapshot.sketch_stamps:
                snapshot = replace(snapshot, sketch_stamps=stamps)
                sketch, problem = _open_sketch(snapshot)
                snapshot = replace(snapshot, sketch=sketch)
                if problem and not quiet:
                    self._say_once(snapshot, problem)
            self._snapshot = snapshot
        return snapshot

    def identity(self) -> Identity:
        snapshot = self.current(quiet=True)
        if snapshot.size > _SLOW_TO_READ:
            log.info("reading all of %s, to know it again if the run is resumed", self.path)
        try:
            text = snapshot.mapping.digest()
        except _native.WasCut:
            raise cut_error(self.path) from None
        return Identity(text=text, newest=self.path.name, changed_at=self.path.stat().st_mtime)

    def drop_faulty_sketch(self, snapshot: Snapshot) -> None:
        if snapshot.sketch is not None and (fault := snapshot.sketch.fault()):
            with self._lock:
                self._say_once(snapshot, f"{fault}, so searches scan the file")
                if self._snapshot is snapshot:
                    self._snapshot = replace(snapshot, sketch=None)

    def build_sketch(self, report: Callable[[int], object]) -> int:
        """Bring the sketch up to date. Returns the bytes of corpus that had to be indexed."""
        if self._is_up_to_date(self._for_building()):
            return 0
        try:
            target = writable_sketch_path(self.path)
            # A sketch tells which words the corpus holds, so it is no more readable than the corpus.
            mode = self.path.stat().st_mode & 0o666 | 0o600
            with sole_draft(target, mode, lambda: report(0)) as (draft, descriptor):
                snapshot = self._for_building()
                if self._is_up_to_date(snapshot):
                    return 0
                # An index of words would still hold text that is later blanked out of the file.
                words = snapshot.size > LARGEST_WITHOUT_WORDS and not self._is_only_blanked
                check_room(target, snapshot.size, words=words)
                if abs(time.time() - self.path.stat().st_ctime) < _CLOCK_TICK:
                    time.sleep(_CLOCK_TICK)
                indexed = _native.build_sketch(
                    snapshot.mapping, snapshot.sketch, descriptor, report, geometry=None, words=words
                )
                draft.replace(target)
                return indexed
        except OSError as error:
            raise GrepSeekError(f"could not build the sketch of {self.path}: {error}") from error

    def _is_current(self, snapshot: Snapshot) -> bool:
        return self._stamp(self.path) == snapshot.stamp and not snapshot.mapping.was_cut()

    def _for_building(self) -> Snapshot:
        """With whatever sketch is on disk, since even a faulty one has parts worth keeping."""
        snapshot = self.current(quiet=True)
        return replace(
            snapshot, sketch=_open_sketch(replace(snapshot, sketch_paths=sketch_paths(self.path)))[0]
        )

    @staticmethod
    def _is_up_to_date(snapshot: Snapshot) -> bool:
        return snapshot.sketch is not None and snapshot.sketch.is_fresh() and snapshot.sketch.is_sound()

    def _say_once(self, snapshot: Snapshot, problem: str) -> None:
        if snapshot.sketch_stamps not in self._said:
            self._said.add(snapshot.sketch_stamps)
            log.warning("the sketch of %s %s. `grepseek index` renews it.", self.path, problem)

    def _map(self) -> Snapshot:
        try:
            if self.path.is_dir():
                raise GrepSeekError(
                    f"{self.path} is a folder, and this takes one file. Open it with {setting('raw', True)} "
                    "where that is offered, or make a file: grepseek corpus build "
                    f"{self.path} --out corpus.jsonl"
                )
            if not stat.S_ISREG(self.path.stat().st_mode):
                raise GrepSeekError(f"the corpus {self.path} is not a regular file")
            with self.path.open("rb") as file:
                refuse_archive(self.path, file.read(512))
                status = os.fstat(file.fileno())
                mapping = _native.Mapping(file.fileno())
        except OSError as error:
            raise GrepSeekError(f"cannot open the corpus {self.path}: {error.strerror or error}") from error
        paths = sketch_paths(self.path) if self._use_sketch else ()
        return Snapshot(
            mapping, _stamp_of(status)[: 3 if self._is_only_blanked else None], status.st_size, paths
        )


def _stamp_of(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _stamp(path: Path) -> _Stamp:
    try:
        return _stamp_of(os.stat(path))  # noqa: PTH116
    except OSError:
        return None


def _place_of(path: Path) -> _Stamp:
    """Its stamp without the times."""
    return (stamp := _stamp(path)) and stamp[:3]


def _open_sketch(snapshot: Snapshot) -> tuple[_native.Sketch | None, str]:
    """The best sketch on disk, and what is wrong with it."""
    best, problem = None, ""
    for path in filter(os.path.isfile, snapshot.sketch_paths):
        if os.access(path, os.R_OK) and not is_sketch(path):
            continue
        try:
            with path.open("rb") as file:
                sketch = _native.Sketch(file.fileno(), snapshot.mapping)
        except OSError as error:
            why = f"cannot be read ({error.strerror})" if error.strerror else error
            problem = problem or f"{why}, so searches scan the file"
            continue
        if path == snapshot.sketch_paths[-1]:
            mark_used(path.parent)
        if sketch.is_fresh():
            return sketch, ""
        best, problem = sketch, "is stale, so searches check it against the file and scan what has changed"
    return best, problem


def refuse_archive(path: Path, head: bytes) -> None:
    kind = next((name for magic, name in _COMPRESSED.items() if head.startswith(magic)), None)
    if head[257:263] == b"ustar\0" or head[257:265] == b"ustar  \0":
        kind = "tar"
    if not kind:
        return
    advice = "Unpack it, and name the file or the folder that it held"
    if "wiki" in path.name.lower() and kind in ("gzip", "tar"):
        advice += (
            ". wiki-18 is a tar inside a gzip, whatever its name says; "
            f"to unpack that, run: grepseek corpus download --from {path}"
        )
    raise GrepSeekError(f"{path} is a {kind} archive, not text. {advice}")
