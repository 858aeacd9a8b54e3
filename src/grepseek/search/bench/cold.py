"""Searches with nothing cached, as on a machine whose memory is far smaller than its corpus."""

import os
import resource
import time
from dataclasses import dataclass
from pathlib import Path

from grepseek.base import GrepSeekError, progress_bar
from grepseek.search.bench.measure import NO_LIMIT
from grepseek.search.file.corpus import Corpus
from grepseek.search.file.sketch_file import sketch_paths

_BYTES_A_BLOCK = 512


@dataclass(frozen=True, slots=True)
class ColdTiming:
    command: str
    assisted: bool
    seconds: float
    read_bytes: int
    """From the disk, by this process and its programs."""


def measure_cold(path: Path, commands: list[str], *, sketch: bool, assist: bool) -> list[ColdTiming]:
    """Each command opens the corpus anew, and that is counted too. Nothing else may have it open."""
    if not hasattr(os, "posix_fadvise"):
        raise GrepSeekError("this system cannot drop a file from its cache, so it cannot time cold searches")
    timings, modes = [], [False, True] if assist else [False]
    with progress_bar("cold commands", len(commands) * len(modes), "command") as bar:
        for assisted in modes:
            for command in commands:
                for file in filter(Path.exists, (path, *sketch_paths(path))):
                    _drop_from_cache(file)
                started, before = time.perf_counter(), _bytes_read()
                with Corpus(path, sketch=sketch) as corpus:
                    corpus.run(command, assist=assisted, timeout=NO_LIMIT)
                timings.append(
                    ColdTiming(command, assisted, time.perf_counter() - started, _bytes_read() - before)
                )
                bar.update()
    if not all(timing.read_bytes for timing in timings):
        raise GrepSeekError(
            f"some searches read nothing from disk, so {path} stayed in memory. "
            "Put it on a local disk, and stop any other process that has it open"
        )
    return timings


def _drop_from_cache(path: Path) -> None:
    """The system drops only pages that are written out, and that no process has mapped."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _bytes_read() -> int:
    blocks = (resource.getrusage(who).ru_inblock for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return _BYTES_A_BLOCK * sum(blocks)
