"""How long a cheap search waits in `grepseek serve` while many clients keep it busy with full scans.

python -m benchmarks.beside_scans --corpus FILE --commands FILE
"""

import argparse
import itertools
import math
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.search_server import SearchServer
from grepseek import Corpus, Searcher
from grepseek.search.bench.measure import timed, warm
from grepseek.search.bench.run import read_commands

_SCANS = {
    # The sketch knows nothing of three small letters. Scans for literals share a pass, and regexes do not.
    "literal": "rg -c -F 'q{}' corpus.jsonl",
    "regex": "rg -c '[qz]{{4}}[0-9]{{{}}}' corpus.jsonl",
}


def keep_scanning(server: SearchServer, command: str, stop: threading.Event) -> None:
    with server.connect() as client:
        while not stop.is_set():
            client.run(command, timeout=10)


def waits(client: Searcher, commands: list[str], seconds: float) -> list[float]:
    """In milliseconds, in order of length."""
    end, times = time.monotonic() + seconds, []
    for command in itertools.takewhile(lambda _: time.monotonic() < end, itertools.cycle(commands)):
        times.append(1000 * timed(lambda: client.run(command))[0])  # noqa: B023
        time.sleep(0.005)
    return sorted(times)


def describe(times: list[float]) -> str:
    p99 = times[math.ceil(0.99 * len(times)) - 1]
    return f"median {statistics.median(times):.1f} ms, p99 {p99:.1f} ms of {len(times)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--commands", type=Path, required=True, help="the cheaper half of them are run")
    parser.add_argument("--scans", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=15)
    args = parser.parse_args()
    with Corpus(args.corpus) as corpus:
        corpus.build_sketch(progress=True)
        warm(corpus)
    with SearchServer(args.corpus, "--cache-mb", "0") as server, server.connect() as client:
        commands = read_commands(args.commands)
        client.run_many(commands)
        cheap = sorted(commands, key=lambda command: timed(lambda: client.run(command))[0])[
            : len(commands) // 2
        ]
        print(f"Cheap searches alone: {describe(waits(client, cheap, 3))}")
        for kind, scan in _SCANS.items():
            alone = min(1000 * timed(lambda: client.run(scan.format(11)))[0] for _ in range(3))  # noqa: B023
            stop = threading.Event()
            with ThreadPoolExecutor(args.scans) as pool:
                scans = [
                    pool.submit(keep_scanning, server, scan.format(10 + n), stop) for n in range(args.scans)
                ]
                times = waits(client, cheap, args.seconds)
                stop.set()
            for one in scans:
                one.result()
            print(f"Beside {args.scans} {kind} scans ({alone:.0f} ms for one alone): {describe(times)}")
        process, peak = psutil.Process(server.process.pid), 0
        with ThreadPoolExecutor(3) as pool:
            large = [pool.submit(client.run, f"rg -v ^{n} corpus.jsonl") for n in range(3)]
            while not all(one.done() for one in large):
                usage = process.memory_info()
                peak = max(peak, usage.rss - usage.shared)
                time.sleep(0.01)
        sizes = ", ".join(f"{len(one.result().stdout) >> 20} MiB" for one in large)
        print(f"Three results at once ({sizes}) take the server to {peak / 1e6:.0f} MB of private memory")


if __name__ == "__main__":
    main()
