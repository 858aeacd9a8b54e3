"""This tree against another installation of GrepSeek, command by command, in one run.

    python -m benchmarks.race --corpus FILE --commands FILE --other OTHER_VENV/bin/python

Each side has a process of its own, and they take turns to go first. The other side searches a hard link
to the corpus, so the two share its pages and have a sketch each. This runs on Linux only.
"""

import argparse
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path


def serve(path: str) -> None:
    """One side. It uses only what every release has."""
    from grepseek import Corpus

    corpus, files = Corpus(path), (path, f"{path}.sketch")
    for request in map(json.loads, sys.stdin):
        task, output = request["task"], b""
        if task == "build":
            Path(files[1]).unlink(missing_ok=True)
            corpus.run("head -n 0 corpus.jsonl")  # which lets go of the old sketch, and so of its memory
        if task == "close" or request.get("cold"):
            corpus.close()
        for name in files * bool(request.get("cold")):
            with Path(name).open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        started, blocks = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_inblock
        if request.get("cold"):
            corpus = Corpus(path)
        if task == "build":
            corpus.build_sketch()
        elif task == "warm":
            from grepseek.search.bench.measure import warm

            warm(corpus)
        elif task == "run":
            output = corpus.run(request["command"], assist=request["assist"], timeout=600).stdout
        seconds = time.perf_counter() - started
        read = 512 * (resource.getrusage(resource.RUSAGE_SELF).ru_inblock - blocks)
        found = any(f'{{"id": "{one}"'.encode() in output for one in request.get("supporting_ids", ()))
        print(json.dumps({"ms": 1000 * seconds, "MB": read / 1e6, "found": found}), flush=True)


class Side:
    def __init__(self, python: str, corpus: Path) -> None:
        command = [python, "-P", __file__, "--serve", str(corpus)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, task: str, **fields: object) -> dict[str, float]:
        print(json.dumps({"task": task, **fields}), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def in_turns(sides: list[Side], requests: list[dict], **fields: object) -> list[list[dict[str, float]]]:
    """Ten commands at a time, so that neither side finds the blocks that the other has just read in cache."""
    answers: list[list[dict[str, float]]] = [[], []]
    for turn, start in enumerate(range(0, len(requests), 10)):
        for index in (turn % 2, 1 - turn % 2):
            answers[index] += [
                sides[index].ask("run", **one, **fields) for one in requests[start : start + 10]
            ]
            if fields.get("cold"):
                sides[index].ask("close")
    return answers


def report(name: str, answers: list[list[dict[str, float]]], unit: str) -> None:
    figures = []
    for side in answers:
        values = sorted(answer[unit] for answer in side)
        figures.append(
            (statistics.fmean(values), statistics.median(values), values[math.ceil(0.99 * len(values)) - 1])
        )
    cells = [
        f"{ours:.2f} against {theirs:.2f} ({theirs / ours:.1f}x)"
        for ours, theirs in zip(*figures, strict=True)
    ]
    print(
        f"{name}, {len(answers[0])} of them, in {unit}: mean {cells[0]}; median {cells[1]}; p99 {cells[2]}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--commands", type=Path, required=True)
    parser.add_argument("--other", required=True, metavar="PYTHON")
    parser.add_argument("--evidence", type=Path, help="commands with the ids that they should find")
    parser.add_argument("--keep-sketches", action="store_true", help="do not time the builds")
    parser.add_argument(
        "--cold", type=int, default=0, metavar="N", help="also run N commands with nothing cached"
    )
    args = parser.parse_args()
    link = args.corpus.with_name(f"other-{args.corpus.name}")
    if not link.exists():
        link.hardlink_to(args.corpus)
    sides = [Side(sys.executable, args.corpus), Side(args.other, link)]
    commands = [{"command": line} for line in args.commands.read_text().splitlines() if line[:1] not in "#"]
    for side in sides:
        side.ask("warm")
    if not args.keep_sketches:
        builds: list[list[dict[str, float]]] = [[], []]
        for index in (1, 0, 0, 1):
            builds[index].append(sides[index].ask("build"))
            os.sync()
        report("Builds", builds, "ms")
        for side in sides:
            side.ask("warm")
    report("Exact commands", in_turns(sides, commands, assist=False), "ms")
    report("Assisted commands", in_turns(sides, commands, assist=True), "ms")
    if args.evidence:
        rows = list(map(json.loads, args.evidence.read_text().splitlines()))
        ours, theirs = (
            statistics.fmean(one["found"] for one in side) for side in in_turns(sides, rows, assist=True)
        )
        print(f"Share of {len(rows)} commands with evidence: {ours:.3f} against {theirs:.3f}", flush=True)
    if args.cold:
        for side in sides:
            side.ask("close")
        sample = commands[:: len(commands) // args.cold][: args.cold]
        for name, assist in (("exact", False), ("assisted", True)):
            answers = in_turns(sides, sample, assist=assist, cold=True)
            for unit in ("MB", "ms"):
                report(f"Cold {name} commands", answers, unit)


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1:2] == ["--serve"] else main()
