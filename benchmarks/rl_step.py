"""The search time of one RL step of the paper's size, through `grepseek serve` and with ripgrep.

The server's cache is off, so the repeats within a group earn nothing. ripgrep runs a sample, and its
time for the step is extrapolated. Run it from the repository's root, once the corpus has its sketch:
python -m benchmarks.rl_step --corpus FILE --commands FILE
"""

import argparse
import itertools
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.search_server import SearchServer
from grepseek import Result
from grepseek.search.bench.oracle import oracle_folder, run_oracle
from grepseek.search.bench.run import read_commands

COMMANDS_A_STEP = 3300
"""256 questions, 5 rollouts of each, and about 2.6 commands a rollout."""


def time_ripgrep(corpus: Path, commands: list[str], sample: int) -> tuple[float, dict[str, Result]]:
    """Commands a second with one pipeline a core, on evenly spaced commands, and what they print."""
    chosen = commands[:: max(1, len(commands) // sample)]
    with oracle_folder(corpus.absolute()) as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        started = time.perf_counter()
        results = list(pool.map(lambda command: run_oracle(command, folder), chosen))
        return len(chosen) / (time.perf_counter() - started), dict(zip(chosen, results, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--commands", type=Path, required=True, help="one a line")
    parser.add_argument("--clients", type=int, default=256)
    parser.add_argument("--sample", type=int, default=100, help="how many of the commands ripgrep runs")
    args = parser.parse_args()
    commands = read_commands(args.commands)
    step = list(itertools.islice(itertools.cycle(commands), COMMANDS_A_STEP))

    results, seconds = {}, {}
    with SearchServer(args.corpus, "--cache-mb", "0") as server, ThreadPoolExecutor(args.clients) as pool:
        client = server.connect()
        client.run_many(commands)  # a run's first step maps the pages, and the rest find them warm
        for mode in ("exact", "assisted"):
            started = time.perf_counter()
            results[mode] = list(pool.map(partial(client.run, assist=mode == "assisted"), step))
            seconds[mode] = time.perf_counter() - started
            timeouts = sum(result.timed_out for result in results[mode])
            print(f"grepseek serve, {mode}: {seconds[mode]:.1f} s, measured; {timeouts} timeouts")

    rate, printed = time_ripgrep(args.corpus, commands, args.sample)
    differing = sum(printed.get(one, ours) != ours for one, ours in zip(step, results["exact"], strict=True))
    theirs = COMMANDS_A_STEP / rate
    print(f"ripgrep: {theirs:.0f} s, extrapolated from {len(printed)} commands; {differing} differences")
    print(f"Exact search is {theirs / seconds['exact']:.0f}x faster")
    return int(bool(differing))


if __name__ == "__main__":
    sys.exit(main())
