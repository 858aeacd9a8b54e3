"""The property test at length: seeded commands, with and without a sketch, against the oracle.

    python -m tests.long_run --commands 1000000 --keep FOLDER

Only commands that the kernel answers wholly are counted, since for the others GrepSeek runs the oracle's
own programs. Starting those programs is most of the cost, so one bash runs all of a seed's commands,
and `--keep` stores digests of what they printed for the next run.
"""

import argparse
import hashlib
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from itertools import count, islice
from multiprocessing import Pool
from pathlib import Path
from unittest.mock import patch

from grepseek import Corpus, Result
from grepseek.search.command.sequence import read_steps
from grepseek.search.engine.execute import Execution
from grepseek.search.engine.plan import make_plan
from grepseek.search.engine.stages import compile_stage
from grepseek.search.sandbox.workspace import search_path
from tests.generated import make_command, make_corpus
from tests.oracle import outcome
from tests.seams import TINY_GEOMETRY, scan_unit, sketch_geometry

COMMANDS_A_SEED = 500
END = "<end of a command>"


def digest(stdout, stderr, exit_code):
    return hashlib.sha256(repr((stdout, stderr, exit_code)).encode()).hexdigest()[:16]


def run_oracle(commands, content):
    """The digest of each command's outcome."""
    ending = f"printf ' %s{END}' $? >&2; printf '{END}'"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "corpus.jsonl").write_bytes(content)
        with tempfile.NamedTemporaryFile("w") as script:
            print(*(f"{command}\n{ending}" for command in commands), sep="\n", file=script, flush=True)
            environment = {"LC_ALL": "C", "PATH": search_path()}
            done = subprocess.run(
                ["bash", script.name],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
    outputs, endings = (stream.split(END.encode())[:-1] for stream in (done.stdout, done.stderr))
    endings = [ending.rpartition(b" ") for ending in endings]
    return {
        command: digest(stdout, stderr, int(code))
        for command, stdout, (stderr, _, code) in zip(commands, outputs, endings, strict=True)
    }


def expected_digests(commands, content, keep):
    path = keep / hashlib.sha256(content).hexdigest()
    known = json.loads(path.read_text()) if path.exists() else {}
    if missing := [command for command in commands if command not in known]:
        known |= run_oracle(missing, content)
        path.write_text(json.dumps(known))
    return known


def compiling_once():
    """Planning and both runs would each compile every regex, which takes longer than the searches."""
    compiled = {}

    def compile_once(stage):
        key = repr(stage)
        return compiled.get(key) or compiled.setdefault(key, compile_stage(stage))

    return patch("grepseek.search.engine.plan.compile_stage", compile_once)


def make_case(rng):
    def is_for_the_kernel(command):
        return all(make_plan(step.calls).taken == len(step.calls) for step in read_steps(command))

    content, words = make_corpus(rng)
    commands = dict.fromkeys(make_command(rng, words, programs=0) for _ in range(COMMANDS_A_SEED))
    return content, list(filter(is_for_the_kernel, commands))


def check_seed(seed, keep):
    """How many commands took each route, and those whose outcome differs."""
    rng, routes, differing = random.Random(seed), Counter(), []
    no_programs = patch.object(Execution, "_programs", lambda *_: Result())
    with compiling_once(), no_programs, tempfile.TemporaryDirectory() as scratch:
        content, commands = make_case(rng)
        expected, path = expected_digests(commands, content, keep), Path(scratch, "passages")
        path.write_bytes(content)
        scanning, sketched = Corpus(path, sketch=False), Corpus(path)
        with sketch_geometry(TINY_GEOMETRY), scan_unit(rng.choice([64, 300, 1000])):
            sketched.build_sketch()
            for command in commands:
                results = [
                    one for one in (sketched.run(command), scanning.run(command)) if one.route == "kernel"
                ]
                if any(digest(*outcome(result)) != expected[command] for result in results):
                    differing.append(f"seed {seed}: {command!r}")
                elif len(results) < 2:
                    routes["not counted, since it was handed over"] += 1
                else:
                    routes["used the sketch" if "sketch" in results[0].explanation else "scanned"] += 1
    return routes, differing


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--commands", type=int, default=1_000_000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, required=True, metavar="FOLDER")
    args = parser.parse_args()
    args.keep.mkdir(exist_ok=True)
    same, routes, differences, seeds = 0, Counter(), 0, count(args.first_seed)
    with Pool(len(os.sched_getaffinity(0))) as pool:
        while same + differences < args.commands:
            for more, differing in pool.imap_unordered(
                partial(check_seed, keep=args.keep), islice(seeds, 100)
            ):
                routes += more
                differences += len(differing)
                print("".join(f"{line}\n" for line in differing), end="")
            same = sum(number for route, number in routes.items() if not route.startswith("not"))
            print(f"{same:,} the same, {differences} different; {dict(routes)}", flush=True)
    return int(differences > 0)


if __name__ == "__main__":
    sys.exit(main())
