"""The property test at length: seeded commands, with and without a sketch, against the oracle.

    python -m tests.long_run --commands 1000000

Starting programs is most of the cost, so one bash runs all of a seed's commands. Only commands that
the kernel runs, in whole or in part, are counted: for the others, we run the oracle's own programs.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import count, islice
from multiprocessing import Pool
from pathlib import Path

from grepseek import Corpus
from grepseek.search.plan import make_plan
from grepseek.search.sandbox import search_path
from grepseek.search.sequence import read_steps
from tests.generated import make_command, make_corpus
from tests.oracle import has_one_outcome, outcome
from tests.seams import TINY_GEOMETRY, scan_unit, sketch_geometry

COMMANDS_A_SEED = 250
END = b"<end of a command>"


def oracle_of_each(commands, folder):
    script = "".join(
        f"{command}\necho -n \"$?{END.decode()}\" >&3; echo -n '{END.decode()}'"
        + f"; echo -n '{END.decode()}' >&2\n"
        for command in commands
    )
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "script").write_text(f"exec 3>{scratch}/codes\n{script}")
        environment = {"LC_ALL": "C", "PATH": search_path()}
        done = subprocess.run(
            ["bash", f"{scratch}/script"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        codes = map(int, Path(scratch, "codes").read_bytes().split(END)[:-1])
    return zip(done.stdout.split(END)[:-1], done.stderr.split(END)[:-1], codes, strict=True)


def is_planned_for_the_kernel(command):
    plans = [make_plan(step.calls) for step in read_steps(command)]
    return all(plan.taken == len(plan.calls) for plan in plans)


def check_seed(seed):
    """How many commands took each route, and those whose output differs."""
    rng, routes, differing = random.Random(seed), Counter(), []
    content, words = make_corpus(rng)
    commands = (make_command(rng, words, programs=0) for _ in range(COMMANDS_A_SEED))
    commands = list(filter(is_planned_for_the_kernel, commands))
    with tempfile.TemporaryDirectory() as scratch:
        folder, path = Path(scratch, "oracle"), Path(scratch, "passages")
        folder.mkdir()
        for copy in (path, folder / "corpus.jsonl"):
            copy.write_bytes(content)
        scanning, sketched = Corpus(path, sketch=False), Corpus(path)
        with sketch_geometry(TINY_GEOMETRY), scan_unit(rng.choice([7, 64, 1000])):
            sketched.build_sketch()
            results = {command: (sketched.run(command), scanning.run(command)) for command in commands}
        commands = [
            one for one in commands if results[one][0].route == "kernel" or has_one_outcome(one, scanning)
        ]
        for command, expected in zip(commands, oracle_of_each(commands, folder), strict=True):
            first = results[command][0]
            routes["sketch" if "with the sketch" in first.explanation else first.route] += 1
            routes["some output"] += bool(expected[0])
            if any(outcome(result) != expected for result in results[command]):
                differing.append(f"seed {seed}: {command!r} ({first.explanation})")
    return len(commands), routes, differing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--commands", type=int, default=1_000_000)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    total, routes, differences, seeds = 0, Counter(), 0, count(args.first_seed)
    with Pool(len(os.sched_getaffinity(0))) as pool:
        while total < args.commands:
            for commands, more_routes, differing in pool.imap_unordered(check_seed, islice(seeds, 100)):
                total += commands
                routes += more_routes
                differences += len(differing)
                print("".join(f"{line}\n" for line in differing), end="")
            print(f"{total:,} commands, {differences} differences; {dict(routes)}", flush=True)
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
