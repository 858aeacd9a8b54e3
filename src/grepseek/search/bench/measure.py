"""The measurements. Each ratio's two sides are taken in turn, so that both meet the same noise."""

import re
import shutil
import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from grepseek import _native
from grepseek.base import GrepSeekError, progress_bar
from grepseek.search.bench.oracle import run_oracle
from grepseek.search.bench.shards import can_shard, run_sharded, shard_folders
from grepseek.search.file.corpus import Corpus
from grepseek.search.file.mapped_file import MappedFile
from grepseek.search.file.sketch_file import newest_sketch, sketch_paths
from grepseek.search.interface import OpenCorpus
from grepseek.search.result import CORPUS_NAME, EXIT_REFUSED, Result
from grepseek.search.sandbox.workspace import search_path

T = TypeVar("T")

NO_LIMIT = 3600.0
_SCAN_ROUNDS = 5
_FULL_SCAN = f'rg -F "No Such Phrase" {CORPUS_NAME}'


@dataclass(slots=True)
class Timing:
    """One command. Times are in seconds."""

    command: str
    route: str
    grepseek: float
    assisted: float | None = None
    oracle: float | None = None
    sharded: float | None = None
    differs: bool = False


def describe_machine() -> str:
    if not shutil.which("rg", path=search_path()):
        raise GrepSeekError("the benchmark compares with ripgrep, and there is no rg on PATH")
    ripgrep = run_oracle("rg --version", Path("/")).stdout.decode().splitlines()[0]
    return f"{_native.threads()} threads, {ripgrep}, no result cache."


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def warm(corpus: Corpus) -> float:
    """Bring the corpus and its sketch into memory. Returns the share of the corpus that is there."""
    snapshot = corpus._file.current()
    snapshot.mapping.read_all()
    snapshot.mapping.map_all()
    if snapshot.sketch is not None:
        snapshot.sketch.is_sound()
    return resident_share(corpus)


def resident_share(corpus: Corpus) -> float:
    return corpus._file.current().mapping.resident_share()


def measure_scans(scanning: Corpus, folder: Path) -> dict[str, float]:
    """Median seconds for a plain read of the mapping, our full scan and ripgrep's."""
    works: dict[str, Callable[[], object]] = {
        "read": scanning._file.current().mapping.read_all,
        "grepseek": partial(scanning.run, _FULL_SCAN, timeout=NO_LIMIT),
        "ripgrep": partial(run_oracle, _FULL_SCAN, folder),
    }
    times = [{name: timed(work)[0] for name, work in works.items()} for _ in range(_SCAN_ROUNDS)]
    return {name: statistics.median(one[name] for one in times) for name in works}


def measure_sketch(corpus: Corpus, *, rebuild: bool) -> dict[str, float]:
    """Its size and the time to open it; and, if it had to be built, that time and memory."""
    if rebuild:
        for path in sketch_paths(corpus.path):
            path.unlink(missing_ok=True)
    peak, built = [_private_bytes()], threading.Event()

    def watch() -> None:
        while not built.wait(0.05):
            peak.append(_private_bytes())

    threading.Thread(target=watch, daemon=True).start()
    try:
        seconds, indexed = timed(partial(corpus.build_sketch, progress=True))
    finally:
        built.set()
    figures = {
        "bytes": float(newest_sketch(corpus.path).stat().st_size),
        "open": timed(lambda: MappedFile(corpus.path, use_sketch=True).current())[0],
    }
    if indexed and indexed == corpus.path.stat().st_size:
        figures |= {"build": seconds, "build_memory": max(peak)}
    return figures


def _private_bytes() -> int:
    """0 where the system does not say."""
    status = Path("/proc/self/status")
    found = status.exists() and re.search(r"RssAnon:\s*(\d+) kB", status.read_text())
    return 1024 * int(found[1]) if found else 0


def measure_latency(
    corpus: OpenCorpus,
    commands: list[str],
    sample: set[int],
    oracle: Callable[[str], Result],
    *,
    assist: bool,
    judge: Callable[[str], Result] | None = None,
) -> tuple[list[Timing], dict[str, Result]]:
    """Every command once, and the oracle on the sample. Also returns what the oracle printed.

    With a `judge`, the output is compared with that one's instead.
    """
    timings, expected = [], {}
    with progress_bar("commands", len(commands), "command") as bar:
        for index, command in enumerate(commands):
            seconds, result = timed(partial(corpus.run, command, timeout=NO_LIMIT))
            timing = Timing(command, result.route, seconds)
            # sed judges its own scripts, so only now is it known that this one is safe for bash.
            if result.exit_code == EXIT_REFUSED:
                raise GrepSeekError(f"{command}: {result.explanation}")
            if index in sample:
                timing.oracle, expected[command] = timed(partial(oracle, command))
                timing.differs = result != (judge(command) if judge else expected[command])
            timings.append(timing)
            bar.update()
    # Apart from the exact runs, which would leave each command's blocks in the processor's cache.
    for timing in timings if assist else []:
        timing.assisted = timed(partial(corpus.run, timing.command, timeout=NO_LIMIT, assist=True))[0]
    return timings, expected


def measure_concurrency(scanning: Corpus, commands: list[str], folder: Path) -> dict[str, float]:
    """All at once with no sketch, against ripgrep at its best: one pipeline for each core."""

    def run_all(run: Callable[[str], Result], threads: int) -> tuple[float, list[Result]]:
        with ThreadPoolExecutor(threads) as pool:
            return timed(lambda: list(pool.map(run, commands)))

    ours, results = run_all(partial(scanning.run, timeout=NO_LIMIT), len(commands))
    theirs, expected = run_all(partial(run_oracle, folder=folder), _native.threads())
    differences = sum(result != wanted for result, wanted in zip(results, expected, strict=True))
    return {"commands": len(commands), "grepseek": ours, "ripgrep": theirs, "differences": differences}


def measure_shards(path: Path, timings: list[Timing], expected: dict[str, Result]) -> float:
    """Fill in `sharded` for the sample. Returns the least share of any shard that was in memory.

    A command that cannot be split would run as it is, so it keeps the oracle's time.
    """
    sampled = [timing for timing in timings if timing.oracle is not None]
    with shard_folders(path, _native.threads()) as folders:
        shards = [Corpus(folder / CORPUS_NAME, sketch=False) for folder in folders]
        for shard in shards:
            warm(shard)
        with progress_bar("commands on shards", len(sampled), "command") as bar:
            for timing in sampled:
                timing.sharded = timing.oracle
                if can_shard(timing.command):
                    timing.sharded, stdout = timed(partial(run_sharded, timing.command, folders))
                    timing.differs |= stdout != expected[timing.command].stdout
                bar.update()
        return min(map(resident_share, shards))
