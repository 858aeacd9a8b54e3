"""A whole benchmark: every measurement, in an order that keeps one from spoiling the next."""

import json
import os
import random
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from grepseek.base import GrepSeekError
from grepseek.search.bench import measure, summary
from grepseek.search.bench.cold import ColdTiming, measure_cold
from grepseek.search.bench.measure import Timing
from grepseek.search.bench.oracle import oracle_folder, run_oracle
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.sequence import read_command
from grepseek.search.file.corpus import Corpus


@dataclass(frozen=True, slots=True)
class BenchmarkSettings:
    sample: int
    """How many commands of each list the oracle runs too."""
    sketch: bool
    rebuild: bool
    """Build the sketch anew, to time that too."""
    assist: bool
    """Also time the first list in assisted mode."""
    concurrent: int
    """How many commands of the first list to run at once, with no sketch."""
    shards: bool
    """Also time the first list by the paper's method, which copies the corpus to the cache."""
    cold: bool = False
    """Instead of all that, run each list's sample with nothing cached."""


@dataclass(slots=True)
class Report:
    corpus_bytes: int
    figures: dict[str, dict[str, float]] = field(default_factory=dict)
    """Under "scans", and under "sketch" and "concurrency" if those were measured."""
    timings: dict[str, list[Timing]] = field(default_factory=dict)
    cold: dict[str, list[ColdTiming]] = field(default_factory=dict)

    @property
    def differs(self) -> bool:
        """Whether any output was not the real programs'."""
        alone = any(timing.differs for rows in self.timings.values() for timing in rows)
        return alone or bool(self.figures.get("concurrency", {}).get("differences"))

    def save(self, path: Path) -> None:
        timings = {name: list(map(asdict, rows)) for name, rows in self.timings.items()}
        cold = {name: list(map(asdict, rows)) for name, rows in self.cold.items()}
        fields = {**self.figures, "timings": timings, "cold": cold, "corpus_bytes": self.corpus_bytes}
        path.write_text(json.dumps(fields, indent=1))


def read_commands(path: Path) -> list[str]:
    """One a line, and # starts a comment. Each must pass the rules, since bash will run it unconfined."""
    try:
        lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n")]
    except UnicodeDecodeError as error:
        raise GrepSeekError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line and not line.startswith("#")]
    for number, line in numbered:
        try:
            read_command(line)
        except Refusal as reason:
            raise GrepSeekError(f"{path}, line {number}: {reason}") from None
    if not numbered:
        raise GrepSeekError(f"{path} holds no command")
    return [line for _, line in numbered]


def check_conditions(path: str | os.PathLike[str], wiki18_bytes: int) -> str:
    """What the figures will depend on. Raises if there is nothing to time, or nothing to compare with."""
    machine = measure.describe_machine()
    with Corpus(path, sketch=False) as corpus:
        size = corpus.describe().size
    if not size:
        raise GrepSeekError(f"{corpus.path} is empty, so there is nothing to time")
    kind = "wiki-18" if size == wiki18_bytes else "generated or your own, not wiki-18"
    return f"Corpus: {size / 1e9:.3g} GB ({kind}). {machine}"


def run_benchmark(
    path: str | os.PathLike[str],
    lists: Mapping[str, list[str]],
    settings: BenchmarkSettings,
    say: Callable[[str], object],
) -> Report:
    """Time named lists of commands, from `read_commands`. `say` gets each figure as soon as it is known."""
    if settings.cold:
        return _run_cold(Path(path), lists, settings, say)
    first, expected = next(iter(lists)), {}
    with (
        Corpus(path, sketch=settings.sketch) as corpus,
        Corpus(path, sketch=False) if settings.sketch else nullcontext(corpus) as scanning,
        oracle_folder(corpus.path) as folder,
    ):
        report = Report(size := corpus.path.stat().st_size)
        measure.warm(scanning)
        scans = report.figures["scans"] = measure.measure_scans(scanning, folder)
        say(summary.scan_line(scans, size))
        if settings.sketch:
            measure.warm(corpus)
            report.figures["sketch"] = measure.measure_sketch(corpus, rebuild=settings.rebuild)
            say(summary.sketch_line(report.figures["sketch"], scans, size))
        resident = [measure.warm(corpus)]
        for name, commands in lists.items():
            sample = sample_of(commands, settings)
            report.timings[name], expected[name] = measure.measure_latency(
                corpus,
                commands,
                sample,
                partial(run_oracle, folder=folder),
                assist=settings.assist and name == first,
            )
            resident.append(measure.resident_share(corpus))
        if settings.concurrent > 0:
            distinct = list(dict.fromkeys(lists[first]))[-settings.concurrent :]
            report.figures["concurrency"] = measure.measure_concurrency(scanning, distinct, folder)
            say(summary.concurrency_line(report.figures["concurrency"]))
    say(f"In memory while timing: at least {min(resident):.1%} of the corpus")
    # Last, since the shards may need the memory that the corpus held.
    if settings.shards:
        share = measure.measure_shards(corpus.path, report.timings[first], expected[first])
        say(f"  and {share:.1%} of each shard")
    for name, timings in report.timings.items():
        say("\n".join(["", name, "", *summary.latency_lines(timings)]))
    return report


def _run_cold(
    path: Path, lists: Mapping[str, list[str]], settings: BenchmarkSettings, say: Callable[[str], object]
) -> Report:
    with Corpus(path, sketch=settings.sketch) as corpus:
        report = Report(corpus.path.stat().st_size)
        if settings.sketch:
            corpus.build_sketch(progress=True)
    for name, commands in lists.items():
        sample = [commands[index] for index in sorted(sample_of(commands, settings))]
        report.cold[name] = measure_cold(corpus.path, sample, sketch=settings.sketch, assist=settings.assist)
        say("\n".join(["", name, "", *summary.cold_lines(report.cold[name])]))
    return report


def sample_of(commands: list[str], settings: BenchmarkSettings) -> set[int]:
    return set(random.Random(0).sample(range(len(commands)), min(settings.sample, len(commands))))
