"""A whole `grepseek search --raw` process beside those of ripgrep and glep, on AWS's guides.

    python -m benchmarks.interfaces.peers ../shared /tmp/interfaces --glep PATH

`--glep` is the program that `pip install glep` installs. It writes into the tree, so this uses a copy.
Each of 30 searches is timed on the tree as it is, and again straight after a file has changed.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.interfaces.drivers import PROGRAM
from benchmarks.interfaces.own_resident import own_resident
from benchmarks.ranking.corpora import Corpora
from benchmarks.tables import heading, row
from benchmarks.trees.run import commands_for
from grepseek import open_corpus
from grepseek.search.bench.measure import timed

_SEARCHES, _ROUNDS = 30, 3
_EDITED = "edited.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folder", type=Path, help="where the tree and the cache are made and kept")
    parser.add_argument("--glep", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0, help="chooses the searches")
    args = parser.parse_args()
    corpora = Corpora(args.shared, args.folder.absolute())
    if not (root := corpora.folder / "beside-peers").exists():
        shutil.copytree(corpora.guides_folder, root)
        with open_corpus(root, raw=True, sketch=False) as copy:
            for name, _ in copy.describe().left_out:  # So that all three search the same files.
                if (root / name).is_file():
                    (root / name).unlink()
    run = partial(subprocess.run, cwd=root, stdin=subprocess.DEVNULL, capture_output=True)
    ways = {
        "GrepSeek": lambda command: [PROGRAM, "search", command, "--corpus", ".", "--raw"],
        "`rg`": shlex.split,
        "glep": lambda command: [args.glep.absolute(), *shlex.split(command)[1:]],
    }

    def race(command: str, edit: str | None) -> list[float]:
        """Milliseconds for each way. `edit` is a line that the search finds."""
        times, outputs = [], []
        for name, way in ways.items():
            if edit is not None:
                (root / _EDITED).write_text(f"{edit}\n")
            seconds, done = timed(partial(run, way(command)))
            if done.returncode > 1:
                sys.exit(f"{name} failed on {command}: {done.stderr.decode()}")
            times.append(1000 * seconds)
            outputs.append(sorted(done.stdout.splitlines()))
        if outputs[0] != outputs[1]:
            sys.exit(f"the lines differ from ripgrep's for {command}")
        return times

    with own_resident(corpora.folder / "cache"):
        (root / _EDITED).unlink(missing_ok=True)
        # All three can run these with no shell.
        plain = [each for each in commands_for(root) if each.startswith("rg ") and " | " not in each]
        commands = Random(args.seed).sample([each for each in plain if "/*" not in each], _SEARCHES)
        run([PROGRAM, "index", ".", "--raw"], check=True)
        run([args.glep.absolute(), "index"], check=True)
        for _ in range(_ROUNDS):
            race("rg 'so that all are warm'", None)
        heading("Median ms of a whole process", *ways, "Times `rg`", f"Ahead of glep, of {_SEARCHES}")
        for name, is_edited in (("No edit", False), ("After an edit", True)):
            times = []
            for command in commands:
                rounds = [race(command, f"{command} {n}" if is_edited else None) for n in range(_ROUNDS)]
                times.append([median(column) for column in zip(*rounds, strict=True)])
            cells = [f"{median(column):.1f}" for column in zip(*times, strict=True)]
            gain = median(rg / ours for ours, rg, _ in times)
            row(name, *cells, f"{gain:.1f}", sum(ours < glep for ours, _, glep in times))


if __name__ == "__main__":
    main()
