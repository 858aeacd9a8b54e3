"""This tree against another installation of GrepSeek and against ripgrep, in one run.

    python -m benchmarks.race --corpus FILE --commands FILE --other OTHER_VENV/bin/python [--evidence FILE]

Each side has a process of its own, and they take turns to go first. The other side searches a hard link
to the corpus, so the two share its pages and have a sketch each. If memory cannot hold both sketches,
one side does all its searches and then the other. It fails if any exact output differs. Linux only.
"""

import argparse
import hashlib
import json
import logging
import math
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

Request = dict[str, Any]
Answer = dict[str, Any]

_EXACT, _ASKED = "Exact commands", "Assisted commands with their question"
_SCAN = "rg -c -F 'no passage has this' corpus.jsonl"
_USABLE_MEMORY = 0.85


def serve(path: str) -> None:
    """One side. It uses only what every release has."""
    from grepseek import Corpus, find
    from grepseek.search.bench.measure import warm

    logging.disable(logging.WARNING)  # `find` would name each word that no passage has.
    corpus, files = Corpus(path), (path, f"{path}.sketch")
    for request in map(json.loads, sys.stdin):
        task, output, exit_code, resident = request["task"], b"", 0, None
        if task == "build":
            Path(files[1]).unlink(missing_ok=True)
            corpus.run("head -n 0 corpus.jsonl")  # which lets go of the old sketch, and so of its memory
        if task == "close" or request.get("cold"):
            corpus.close()
            for name in files if request.get("cold") else files[1:]:
                with Path(name).open("rb") as file:
                    os.fsync(file.fileno())
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        started, blocks = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_inblock
        if task == "warm" or request.get("cold"):
            corpus = Corpus(path)
        if task in ("build", "warm"):
            corpus.build_sketch()
        if task == "warm":
            resident = warm(corpus)
            find(corpus, "warming up", rerank=False)
        elif task == "run":
            question = request.get("question")
            result = corpus.run(request["command"], assist=request["assist"], question=question, timeout=600)
            output, exit_code = result.stdout, result.exit_code
        elif task == "find":
            passages = find(corpus, request["question"], rerank=False, timeout=600)
            output = "".join(f'{{"id": "{one.id}"' for one in passages).encode()
        seconds = time.perf_counter() - started
        read = 512 * (resource.getrusage(resource.RUSAGE_SELF).ru_inblock - blocks)
        found = any(f'{{"id": "{one}"'.encode() in output for one in request.get("supporting_ids", ()))
        answer = {"ms": 1000 * seconds, "MB": read / 1e6, "found": found, "resident": resident}
        print(json.dumps(answer | {"digest": digest(output, exit_code)}), flush=True)


def digest(output: bytes, exit_code: int) -> str:
    return f"{exit_code} {hashlib.sha256(output).hexdigest()}"


class Side:
    def __init__(self, python: str, corpus: Path) -> None:
        command = [python, "-P", __file__, "--serve", str(corpus)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.sketch = Path(f"{corpus}.sketch")

    def ask(self, task: str, **fields: object) -> Answer:
        assert self._process.stdout is not None
        print(json.dumps({"task": task, **fields}), file=self._process.stdin, flush=True)
        answer: Answer = json.loads(self._process.stdout.readline())
        return answer


def in_turns(sides: list[Side], requests: list[Request], *, cold: bool = False) -> list[list[Answer]]:
    """Ten requests at a time, so that neither side finds the blocks that the other has just read in cache."""
    answers: dict[Side, list[Answer]] = {side: [] for side in sides}
    for turn, start in enumerate(range(0, len(requests), 10)):
        for side in reversed(sides) if turn % 2 else sides:
            answers[side] += [side.ask(**one, cold=cold) for one in requests[start : start + 10]]
            if cold:
                side.ask("close")
    return list(answers.values())


def in_memory(
    sides: list[Side], corpus: Path, races: dict[str, list[Request]]
) -> dict[str, list[list[Answer]]]:
    """The answers of each side to each race."""
    # A sketch that is yet to be built is taken to be large.
    size, memory = corpus.stat().st_size, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    needed = size + sum(side.sketch.stat().st_size if side.sketch.exists() else 0.4 * size for side in sides)
    groups = [sides] if needed < _USABLE_MEMORY * memory else [[side] for side in sides]
    if len(groups) > 1:
        print("Memory cannot hold both sketches, so the sides run one after the other.", flush=True)
    answers: dict[str, list[list[Answer]]] = {name: [] for name in races}
    for group in groups:
        for side in sides:
            if side not in group and side.sketch.exists():
                side.ask("close")
        if (resident := min(side.ask("warm")["resident"] for side in group)) < 0.999:
            print(f"Only {resident:.1%} of the corpus is in memory, so these times include the disk.")
        for name, requests in races.items():
            answers[name] += in_turns(group, requests)
    return answers


def with_ripgrep(commands: list[str], corpus: Path) -> list[Answer]:
    from grepseek.search.bench.oracle import oracle_folder, run_oracle

    answers = []
    with oracle_folder(corpus) as folder:
        for command in commands:
            started = time.perf_counter()
            result = run_oracle(command, folder)
            ms = 1000 * (time.perf_counter() - started)
            answers.append({"ms": ms, "digest": digest(result.stdout, result.exit_code)})
    return answers


def spread(answers: list[Answer], unit: str = "ms") -> dict[str, float]:
    values = sorted(answer[unit] for answer in answers)
    return {
        "mean": statistics.fmean(values),
        "median": statistics.median(values),
        "p99": values[math.ceil(0.99 * len(values)) - 1],
        "worst": values[-1],
    }


def report(name: str, answers: list[list[Answer]], unit: str = "ms") -> None:
    ours, theirs = (spread(side, unit) for side in answers)
    cells = (
        f"{key} {ours[key]:.2f} against {theirs[key]:.2f} ({theirs[key] / ours[key]:.1f}x)" for key in ours
    )
    print(f"{name}, {len(answers[0])} of them, in {unit}: {'; '.join(cells)}", flush=True)


def report_ripgrep(
    requests: list[Request], answers: list[list[Answer]], corpus: Path, count: int
) -> dict[int, Answer]:
    """Returns its answers by their places among the requests."""
    places = random.Random(0).sample(range(len(requests)), min(count, len(requests)))
    real = with_ripgrep([requests[at]["command"] for at in places], corpus)
    mean, error = spread(real)["mean"], statistics.stdev(one["ms"] for one in real) / math.sqrt(len(real))
    ours, theirs = (mean / spread(side)["mean"] for side in answers)
    print(
        f"  ripgrep, on a random {len(real)} of them: mean {mean:.0f} (standard error {error:.0f}). "
        f"The mean of all {len(requests)} is {ours:.0f}x as fast, against {theirs:.0f}x.",
        flush=True,
    )
    return dict(zip(places, real, strict=True))


def check_exact(requests: list[Request], answers: list[list[Answer]], real: dict[int, Answer]) -> bool:
    differing = [
        request["command"]
        for at, (request, ours, theirs) in enumerate(zip(requests, *answers, strict=True))
        if not ours["digest"] == theirs["digest"] == real.get(at, ours)["digest"]
    ]
    print(
        f"  Outputs that differ from the other side's or ripgrep's: {len(differing)}",
        *differing,
        sep="\n    ",
    )
    return not differing


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--commands", type=Path, required=True)
    parser.add_argument("--other", required=True, metavar="PYTHON")
    parser.add_argument("--evidence", type=Path, help="commands with their questions and the ids to find")
    parser.add_argument("--keep-sketches", action="store_true", help="do not time the builds")
    parser.add_argument(
        "--sample", type=int, default=48, metavar="N", help="ripgrep runs N commands of each file"
    )
    parser.add_argument(
        "--cold", type=int, default=0, metavar="N", help="also run N commands with nothing cached"
    )
    args = parser.parse_args()
    if args.sample < 2:
        parser.error("--sample must be at least 2")
    return args


def main() -> None:
    args = read_arguments()
    link = args.corpus.with_name(f"other-{args.corpus.name}")
    if not link.exists():
        link.hardlink_to(args.corpus)
    sides = [Side(sys.executable, args.corpus), Side(args.other, link)]
    commands = [line for line in args.commands.read_text().splitlines() if line[:1] not in "#"]
    races = {
        name: [{"task": "run", "command": command, "assist": assist} for command in commands]
        for name, assist in ((_EXACT, False), ("Assisted commands with no question", True))
    }
    cold = {
        name: requests[:: len(commands) // args.cold][: args.cold]
        for name, requests in races.items()
        if args.cold
    }
    if args.evidence:
        rows = list(map(json.loads, args.evidence.read_text().splitlines()))
        races[_ASKED] = [row | {"task": "run", "assist": True} for row in rows]
        races["Their questions in `find`, unreranked"] = [row | {"task": "find"} for row in rows]
    if not args.keep_sketches:
        for side in sides:
            side.ask("warm")
        builds: list[list[Answer]] = [[], []]
        for index in (1, 0, 0, 1):
            builds[index].append(sides[index].ask("build"))
            os.sync()
        report("Builds", builds)
    is_equal = True
    for name, answers in in_memory(sides, args.corpus, races).items():
        report(name, answers)
        ours, theirs = (sum(one["MB"] for one in side) for side in answers)
        if ours or theirs:
            print(f"  Not all was in memory: {ours:.0f} MB came from the disk, against {theirs:.0f} MB.")
        if "supporting_ids" in races[name][0]:
            ours, theirs = (spread(side, "found")["mean"] for side in answers)
            print(f"  Share with evidence: {ours:.3f} against {theirs:.3f}")
        if name == _EXACT:
            is_equal = check_exact(
                races[name], answers, report_ripgrep(races[name], answers, args.corpus, args.sample)
            )
        elif name == _ASKED:
            report_ripgrep(races[name], answers, args.corpus, args.sample)
            scan = spread(with_ripgrep([_SCAN] * 3, args.corpus))["median"]
            ours, theirs = (spread(side)["p99"] / scan for side in answers)
            print(f"  ripgrep's scan takes {scan:.0f}. The p99 is {ours:.3f} of it, against {theirs:.3f}.")
    for name, requests in cold.items():
        for side in sides:
            side.ask("close")
        answers = in_turns(sides, requests, cold=True)
        for unit in ("MB", "ms"):
            report(f"Cold: {name}", answers, unit)
    sys.exit(not is_equal)


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1:2] == ["--serve"] else main()
