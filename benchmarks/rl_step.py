"""The search time of one RL step of the paper's size, through `grepseek serve` and with ripgrep.

The server's cache is off, so the repeats within a group earn nothing. ripgrep runs a sample, and its
time for the step is extrapolated. Run it from the repository's root, once the corpus has its sketch:
python -m benchmarks.rl_step --corpus FILE --commands FILE
"""

import argparse
import itertools
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.search_server import SearchServer
from benchmarks.server_load import add_arguments, time_ripgrep
from grepseek.search.bench.run import read_commands

COMMANDS_A_STEP = 3300
"""256 questions, 5 rollouts of each, and about 2.6 commands a rollout."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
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
