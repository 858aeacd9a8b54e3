"""`grepseek bench`: the engine beside the real programs. Exits with 1 if any output differs."""

import argparse
import json
import random
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from grepseek import _native
from grepseek.cli.options import positive_int
from grepseek.corpus.wiki18 import WIKI18
from grepseek.errors import GrepSeekError
from grepseek.search.bench import measure, summary
from grepseek.search.bench.oracle import oracle_folder, run_oracle
from grepseek.search.command import Refusal
from grepseek.search.corpus import Corpus
from grepseek.search.plan import read_command
from grepseek.search.sandbox import search_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--corpus", required=True, metavar="PATH", help="a file with one passage a line")
    parser.add_argument(
        "--commands",
        required=True,
        nargs="+",
        type=Path,
        metavar="FILE",
        help="one a line; # starts a comment",
    )
    parser.add_argument(
        "--sample",
        type=positive_int,
        default=100,
        metavar="N",
        help="of each file, for the oracle (default: 100)",
    )
    parser.add_argument(
        "--limit", type=positive_int, metavar="N", help="run only each file's first N commands"
    )
    parser.add_argument("--no-sketch", action="store_true", help="neither use nor build a sketch")
    parser.add_argument("--rebuild", action="store_true", help="build the sketch anew, to time that too")
    parser.add_argument("--assist", action="store_true", help="also time the first file in assisted mode")
    parser.add_argument(
        "--concurrent",
        type=int,
        default=64,
        metavar="N",
        help="commands at once, unsketched; 0 skips (default: 64)",
    )
    parser.add_argument(
        "--no-shards",
        action="store_true",
        help="skip the paper's method, which copies the corpus to the cache",
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="write every timing there, as JSON")


def run(args: argparse.Namespace) -> int:
    files = {str(path): read_commands(path)[: args.limit] for path in args.commands}
    if not shutil.which("rg", path=search_path()):
        raise GrepSeekError("the benchmark compares with ripgrep, and there is no rg on PATH")
    first, report = next(iter(files)), dict[str, Any]()
    timings, expected = {}, {}
    with Corpus(args.corpus, sketch=not args.no_sketch) as corpus, oracle_folder(corpus.path) as folder:
        size = _describe(corpus, folder)
        scanning = corpus if args.no_sketch else Corpus(corpus.path, sketch=False)
        measure.warm(scanning)
        report["scans"] = measure.measure_scans(scanning, folder)
        _say(summary.scan_line(report["scans"], size))
        if not args.no_sketch:
            measure.warm(corpus)
            report["sketch"] = measure.measure_sketch(corpus, rebuild=args.rebuild)
            _say(summary.sketch_line(report["sketch"], report["scans"], size))
        resident = [measure.warm(corpus)]
        for name, commands in files.items():
            sample = set(random.Random(0).sample(range(len(commands)), min(args.sample, len(commands))))
            assist = args.assist and name == first
            timings[name], expected[name] = measure.measure_latency(
                corpus, commands, sample, folder, assist=assist
            )
            resident.append(measure.resident_share(corpus))
        if args.concurrent > 0:
            distinct = list(dict.fromkeys(files[first]))[-args.concurrent :]
            report["concurrency"] = measure.measure_concurrency(scanning, distinct, folder)
            _say(summary.concurrency_line(report["concurrency"]))
        scanning.close()
    _say(f"In memory while timing: at least {min(resident):.1%} of the corpus")
    # Last, since the shards may need the memory that the corpus held.
    if not args.no_shards:
        _say(
            f"  and {measure.measure_shards(corpus.path, timings[first], expected[first]):.1%} of each shard"
        )
    for name in files:
        _say(f"\n{name}\n", *summary.latency_lines(timings[name]))
    if args.out:
        report["timings"] = {name: list(map(asdict, rows)) for name, rows in timings.items()}
        args.out.write_text(json.dumps(report | {"corpus_bytes": size}, indent=1))
    differs = any(timing.differs for rows in timings.values() for timing in rows)
    return int(differs or bool(report.get("concurrency", {}).get("differences")))


def read_commands(path: Path) -> list[str]:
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


def _describe(corpus: Corpus, folder: Path) -> int:
    size = corpus.path.stat().st_size
    if not size:
        raise GrepSeekError(f"{corpus.path} is empty, so there is nothing to time")
    kind = "wiki-18" if size == WIKI18.corpus.size else "generated or your own, not wiki-18"
    ripgrep = run_oracle("rg --version", folder).stdout.decode().splitlines()[0]
    _say(f"Corpus: {size / 1e9:.3g} GB ({kind}). {_native.threads()} threads, {ripgrep}, no result cache.")
    return size


def _say(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)
