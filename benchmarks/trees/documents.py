"""AWS's guides as documents: commands beside those on the raw folder, and what an edit costs.

    python -m benchmarks.trees.documents ../shared /tmp/trees [commands] [edits]

`edits` needs Linux, and 12 GB in that folder. It changes some of the guides there, and then puts them back.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import grepseek
from benchmarks.ranking.corpora import Corpora
from benchmarks.tables import heading, milliseconds, row
from benchmarks.trees.run import commands_for, tenfold
from grepseek.search.bench.measure import timed
from grepseek.search.index import index_corpus

_GREPSEEK = Path(sys.executable).with_name("grepseek")
_EDITS = 20
_ROUNDS = 3


def commands(root: Path) -> None:
    index_corpus(root, raw=True)
    asked = list(commands_for(root))
    words = [command for command in asked if command.startswith("rg -n -F ") and command.count(" ") == 3]
    times: dict[bool, list[float]] = {False: [], True: []}
    with grepseek.open_corpus(root, watch=True) as documents, grepseek.open_corpus(root, raw=True) as folder:
        folder.run("true"), folder.run("true")  # It starts to watch at its second command.
        for round in range(_ROUNDS):
            for at, command in enumerate(asked):
                for raw in (False, True)[:: 1 if (at + round) % 2 else -1]:
                    times[raw].append(milliseconds(partial((folder if raw else documents).run, command)))
    whole = [[_whole_process(command, root, raw) for raw in (False, True)] for command in words * _ROUNDS]
    heading("Milliseconds", "Documents", "Raw")
    for name, average in (("mean", statistics.fmean), ("median", statistics.median)):
        row(
            f"{len(asked)} commands in a running process, {name}",
            *(f"{average(times[raw]):.2f}" for raw in times),
        )
    row(
        "A whole process for one word, median",
        *(f"{statistics.median(one):.0f}" for one in zip(*whole, strict=True)),
    )


def _whole_process(command: str, root: Path, raw: bool) -> float:
    argv = [_GREPSEEK, "search", command, "--corpus", root, *["--raw"] * raw]
    return milliseconds(partial(subprocess.run, argv, capture_output=True))


def edits(root: Path) -> dict[str, float]:
    """Each edit adds a line to another file, and the search that follows must find it."""
    scan = partial(subprocess.run, ["rg", "-c", "No Such Phrase", root], stdin=subprocess.DEVNULL)
    chance, after, again, written = random.Random(0), [], [], []
    build, corpus = timed(partial(grepseek.open_corpus, root, watch=True))
    with corpus:
        names = corpus.files()
        corpus.find("a first search")
        for number, name in enumerate(
            chance.sample([name for name in names if name.endswith(".md")], _EDITS)
        ):
            was = (root / name).read_bytes()
            title = corpus.passages(name)[0].title
            (root / name).write_bytes(was + f"\nThe word quince{number}x is new.\n".encode())
            find, before = partial(corpus.find, f"{title} quince{number}x"), _bytes_written()
            seconds, result = timed(find)
            written.append(_bytes_written() - before)
            after.append(1000 * seconds)
            again.append(milliseconds(find))
            assert name in [hit.file for hit in result.hits], name
            (root / name).write_bytes(was)
            corpus.describe()
    return {
        "Files": len(names),
        "First build, seconds": build,
        "The cache, MB": sum(entry.size for entry in grepseek.cache_entries()) / 1e6,
        "One `rg` over the folder, ms": statistics.median(milliseconds(scan) for _ in range(5)),
        "`find` after an edit, median ms": statistics.median(after),
        "The same, slowest": max(after),
        "The same `find` again, median ms": statistics.median(again),
        "Most kB written for an edit": max(written) / 1000,
    }


def _bytes_written() -> int:
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counts["wchar"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folder", type=Path, help="where the trees are made and kept")
    parser.add_argument("tables", nargs="*", help="commands or edits (default: both)")
    args = parser.parse_args()
    corpora, cache = Corpora(args.shared, args.folder.absolute()), args.folder.absolute() / "caches"
    os.environ["GREPSEEK_CACHE"] = str(cache)
    if "commands" in (tables := args.tables or ["commands", "edits"]):
        shutil.rmtree(cache, ignore_errors=True)
        commands(corpora.guides_folder)
    if "edits" in tables:
        columns = []
        for root in (corpora.guides_folder, tenfold(corpora)):
            shutil.rmtree(cache, ignore_errors=True)
            columns.append(edits(root))
        heading("Edits", "The guides", "Ten copies")
        for name in columns[0]:
            row(name, *(f"{column[name]:,.1f}" for column in columns))


if __name__ == "__main__":
    main()
