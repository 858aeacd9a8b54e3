"""A benchmark's figures as text."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from grepseek.search.bench.cold import ColdTiming
from grepseek.search.bench.measure import Timing


def latency_lines(timings: Sequence[Timing]) -> Iterator[str]:
    """A Markdown table, the routes taken and the differences found."""
    sampled = [timing for timing in timings if timing.oracle is not None]
    rows: dict[str, Sequence[float | None]] = {
        "real programs (the oracle)": [timing.oracle for timing in sampled],
        "one shard a core (the paper's method)": [timing.sharded for timing in sampled],
        "grepseek, same commands": [timing.grepseek for timing in sampled],
        "grepseek, all commands": [timing.grepseek for timing in timings if len(sampled) < len(timings)],
        "grepseek assisted, all commands": [timing.assisted for timing in timings],
    }
    yield f"| {'':38} | commands |  mean ms | median ms |   p99 ms | mean ratio | median ratio |"
    yield "|" + "-" * 40 + "|" + "".join("-" * width + ":|" for width in (9, 9, 10, 9, 11, 13))
    base = None
    for name, column in rows.items():
        if times := sorted(1000 * seconds for seconds in column if seconds is not None):
            mean, median = statistics.fmean(times), statistics.median(times)
            p99 = times[math.ceil(0.99 * len(times)) - 1]
            base = base or (mean, median)
            yield (
                f"| {name:38} | {len(times):8} | {mean:8.2f} | {median:9.2f} | {p99:8.2f} "
                f"| {base[0] / mean:9.1f}x | {base[1] / median:11.1f}x |"
            )
    routes = Counter(timing.route for timing in timings).most_common()
    yield ""
    yield "Served by: " + ", ".join(f"{route} {count / len(timings):.1%}" for route, count in routes)
    differing = [timing.command for timing in sampled if timing.differs]
    yield f"Differences from the oracle: {len(differing)} of {len(sampled)}"
    yield from (f"  {command}" for command in differing)


def cold_lines(timings: Sequence[ColdTiming]) -> Iterator[str]:
    """A Markdown table."""
    yield "| With nothing cached | commands | mean MB read | most MB read | mean ms | median ms |"
    yield "|---------------------|---------:|-------------:|-------------:|--------:|----------:|"
    for name, assisted in (("exact", False), ("assisted", True)):
        if rows := [timing for timing in timings if timing.assisted == assisted]:
            read, times = [row.read_bytes / 1e6 for row in rows], [1000 * row.seconds for row in rows]
            yield (
                f"| {name:19} | {len(rows):8} | {statistics.fmean(read):12.1f} | {max(read):12.1f} "
                f"| {statistics.fmean(times):7.1f} | {statistics.median(times):9.1f} |"
            )


def scan_line(scans: dict[str, float], size: int) -> str:
    speeds = {name: size / seconds / 1e9 for name, seconds in scans.items()}
    return (
        f"Full scan: {speeds['grepseek']:.1f} GB/s, {scans['read'] / scans['grepseek']:.0%} of a plain read "
        f"({speeds['read']:.1f} GB/s); ripgrep {speeds['ripgrep']:.1f} GB/s ({scans['ripgrep']:.2f} s)"
    )


def sketch_line(sketch: dict[str, float], scans: dict[str, float], size: int) -> str:
    line = f"Sketch: {sketch['bytes'] / size:.1%} of the corpus; opens in {1000 * sketch['open']:.1f} ms"
    if "build" in sketch:
        line += f"; built in {sketch['build']:.1f} s ({sketch['build'] / scans['ripgrep']:.1f} ripgrep scans)"
        line += (
            f", in {sketch['build_memory'] / 1e6:.0f} MB of private memory" if sketch["build_memory"] else ""
        )
    return line


def concurrency_line(figures: dict[str, float]) -> str:
    count, ours, theirs = figures["commands"], figures["grepseek"], figures["ripgrep"]
    return (
        f"{count} commands at once, no sketch: {count / ours:.1f} a second, {theirs / ours:.1f}x ripgrep's "
        f"{count / theirs:.2f}; {figures['differences']} differences"
    )
