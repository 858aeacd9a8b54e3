"""What a search on shards across three nodes adds to a local one. The nodes share this machine's cores.

python -m benchmarks.shards CORPUS.jsonl ../shared/commands/agent.txt
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter

from benchmarks.nodes import ISOLATED, Nodes, cluster_variables
from grepseek.corpus.location import open_corpus
from grepseek.search.file.corpus import Corpus


def measure(path: Path, commands: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder, Nodes(Path(folder)) as nodes, Corpus(path) as local:
        nodes.add(2)
        nodes.add(3)
        local.build_sketch()
        with open_corpus(f"shards:3:{path}") as shards:
            for assist in (False, True):
                times: dict[str, list[float]] = {"local": [], "shards": []}
                for command in commands:
                    results = []
                    for name, corpus in (("local", local), ("shards", shards)):
                        started = perf_counter()
                        results.append(corpus.run(command, assist=assist))
                        times[name].append(1000 * (perf_counter() - started))
                    if results[0] != results[1]:
                        sys.exit(f"the outputs differ for {command}")
                times["added"] = [far - near for near, far in zip(*times.values(), strict=True)]
                for name, each in times.items():
                    spread = f"median {median(each):.2f} ms, p95 {quantiles(each, n=20)[-1]:.2f} ms"
                    print(f"{'assisted' if assist else 'exact'}, {name}: {spread}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("commands", type=Path)
    parser.add_argument("--limit", type=int, default=300)
    args = parser.parse_args()
    if os.getpid() != 1:
        command = [*ISOLATED, sys.executable, "-m", "benchmarks.shards", *sys.argv[1:]]
        sys.exit(subprocess.run(command, env=cluster_variables(), check=False).returncode)
    measure(args.corpus.absolute(), args.commands.read_text().splitlines()[: args.limit])


if __name__ == "__main__":
    main()
