"""What `grepseek serve` adds to a command, and how it bears many clients, with its cache off.

Run it from the repository's root, on Linux, once the corpus has its sketch:
python -m benchmarks.server_load --corpus FILE --commands FILE
"""

import argparse
import itertools
import os
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.search_server import SearchServer
from grepseek import Corpus, GrepSeekError, Result, Searcher
from grepseek.search.bench.oracle import oracle_folder, run_oracle
from grepseek.search.bench.run import read_commands


@dataclass(frozen=True)
class Answer:
    seconds: float
    verdict: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--commands", type=Path, required=True, help="one a line")
    parser.add_argument("--clients", type=int, default=256)
    parser.add_argument("--sample", type=int, default=100, help="how many of the commands ripgrep runs")


def time_ripgrep(corpus: Path, commands: list[str], sample: int) -> tuple[float, dict[str, Result]]:
    """Commands a second with one pipeline a core, on evenly spaced commands, and what they print."""
    chosen = commands[:: max(1, len(commands) // sample)]
    with oracle_folder(corpus.absolute()) as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        started = time.perf_counter()
        results = list(pool.map(lambda command: run_oracle(command, folder), chosen))
        return len(chosen) / (time.perf_counter() - started), dict(zip(chosen, results, strict=True))


def median_milliseconds(searchers: list[Searcher], commands: list[str]) -> list[float]:
    """They take turns to go first, so that none always finds the processor's cache warm."""
    times: list[list[float]] = [[] for _ in searchers]
    for number, command in enumerate(commands):
        for searcher, own in list(zip(searchers, times, strict=True))[:: 1 if number % 2 else -1]:
            started = time.perf_counter()
            searcher.run(command)
            own.append(1000 * (time.perf_counter() - started))
    return [statistics.median(own) for own in times]


def be_a_client(
    server: SearchServer, turns: Iterator[str], expected: dict[str, Result], end: float
) -> list[Answer]:
    answers = []
    with server.connect(retry_for=0) as client:
        while (started := time.perf_counter()) < end:
            command = next(turns)
            try:
                verdict = "right" if client.run(command) == expected[command] else "wrong"
            except GrepSeekError:
                verdict = "error"
            answers.append(Answer(time.perf_counter() - started, verdict))
    return answers


def searches_begun(server: SearchServer) -> float:
    return server.metric("grepseek_search_seconds_count") + sum(
        server.metric("grepseek_searches_total", outcome=outcome) for outcome in ("failed", "cancelled")
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--shards", type=int, help="serve this many Ray shards of the corpus")
    args = parser.parse_args()
    commands = read_commands(args.commands)
    location = f"shards:{args.shards}:{args.corpus}" if args.shards else args.corpus

    with Corpus(args.corpus) as local, SearchServer(location, "--cache-mb", "0") as server:
        expected = {command: local.run(command) for command in commands}
        client = server.connect()
        client.run_many(commands)
        here, served = median_milliseconds([local, client], commands)
        print(
            f"Median command: {here:.2f} ms in process, {served:.2f} ms served: {served - here:.2f} ms added"
        )

        # One shared order keeps the commands in flight distinct, so that few get to run as one.
        turns, process, memory = itertools.cycle(commands), psutil.Process(server.process.pid), []
        begun, started = searches_begun(server), time.perf_counter()
        with ThreadPoolExecutor(args.clients) as pool:
            work = (be_a_client, server, turns, expected, started + args.seconds)
            clients = [pool.submit(*work) for _ in range(args.clients)]
            while wait(clients, timeout=args.seconds / 6).not_done:
                usage = process.memory_info()
                memory.append(f"{(usage.rss - usage.shared) / 1e6:.0f}")
        seconds = time.perf_counter() - started
        answers = [answer for one in clients for answer in one.result()]
        repeated = searches_begun(server) - begun - len(answers)

    wrong, errors = (sum(answer.verdict == verdict for answer in answers) for verdict in ("wrong", "error"))
    rate, centiles = len(answers) / seconds, statistics.quantiles((one.seconds for one in answers), n=100)
    print(f"{args.clients} clients for {seconds:.0f} s: {len(answers):,} commands, {rate:.0f} a second")
    print(f"  {errors} errors, {repeated:.0f} sent twice, {wrong} unlike the result in process")
    print(f"  waits: median {1000 * centiles[49]:.0f} ms, p99 {1000 * centiles[98]:.0f} ms")
    print(f"  the server's private memory at each sixth: {', '.join(memory)} MB")
    theirs, printed = time_ripgrep(args.corpus, commands, args.sample)
    differing = sum(result != expected[command] for command, result in printed.items())
    print(f"ripgrep on {len(printed)} of them: {theirs:.2f} a second, {differing} differences")
    print(f"Throughput: {rate / theirs:.0f}x ripgrep's")
    return int(bool(wrong or errors or differing))


if __name__ == "__main__":
    sys.exit(main())
