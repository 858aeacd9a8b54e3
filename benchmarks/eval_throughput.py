"""How fast `grepseek eval` runs when the model costs nothing, and whether its memory grows.

Each question takes three turns: a search for a passage's title, a narrower search, and the answer.
Run it from the repository's root, on Linux: python -m benchmarks.eval_throughput --corpus FILE
"""

import argparse
import asyncio
import json
import math
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.instant_model import instant_model
from benchmarks.search_server import GREPSEEK
from grepseek.models.formats.wire import render_answer, render_call
from grepseek.text.passage import Passage

_THOUGHT = "The question names a subject, so I will look for the passages that mention it. " * 4


def write_questions(corpus: Path, count: int, path: Path) -> None:
    with corpus.open(encoding="utf-8") as lines:
        passages = [passage for line in lines if (passage := Passage.parse(line)).title and passage.text]
    with path.open("w", encoding="utf-8") as file:
        for passage in random.Random(0).choices(passages, k=count):
            word = max(passage.text.split(), key=len)
            file.write(json.dumps({"question": f"{passage.title} ({word})", "answer": word}) + "\n")


def script(messages: list[dict[str, str]]) -> str:
    title, _, word = messages[1]["content"].removeprefix("Query: ").removesuffix(")").rpartition(" (")
    search = f"rg -F -e {shlex.quote(title)} corpus.jsonl"
    if len(messages) == 2:
        return render_call(_THOUGHT, f"{search} | head -n 5")
    if len(messages) == 4:
        return render_call(_THOUGHT, f"{search} | rg -i -F -e {shlex.quote(word)} | head -n 3")
    return render_answer(_THOUGHT, word)


def private_megabytes(pid: int) -> float:
    """Memory other than the mapped corpus. A process that has ended has none."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000 if found else 0


async def watch_eval(
    arguments: list[str | Path], predictions: Path, rate_limit: int | None
) -> list[tuple[int, float]]:
    """Runs it to its end. Returns samples of the bytes of rows written, and of its memory."""
    samples = []
    async with instant_model(script, rate_limit) as url:
        with subprocess.Popen([*GREPSEEK, "eval", *arguments, "--base-url", url]) as process:
            while process.poll() is None:
                written = predictions.stat().st_size if predictions.exists() else 0
                samples.append((written, private_megabytes(process.pid)))
                await asyncio.sleep(0.05)
    if process.returncode:
        sys.exit(process.returncode)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--questions", type=int, default=5000)
    parser.add_argument("--parallel", type=int, default=64)
    parser.add_argument("--out-dir", type=Path, help="keep the run here")
    parser.add_argument("--rate-limit", type=int, help="requests a second that the server accepts")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        questions, out = Path(scratch) / "titles.jsonl", args.out_dir or Path(scratch) / "run"
        write_questions(args.corpus, args.questions, questions)
        arguments = ["--input", questions, "--corpus", args.corpus]
        arguments += ["--out-dir", out, "--parallel", str(args.parallel)]
        predictions = out / "titles" / "predictions.jsonl"
        started = time.perf_counter()
        samples = asyncio.run(watch_eval(arguments, predictions, args.rate_limit))
        seconds = time.perf_counter() - started
        summary = json.loads((out / "titles" / "summary.json").read_text())
        total = predictions.stat().st_size

    rows, turns = summary["n_total"], summary["timing"]["n_assistant_turns"]["mean"]
    print(f"{rows} questions of {turns:g} turns in {seconds:.1f} s: {rows / seconds:.0f} a second")
    if args.rate_limit:
        # The first second's worth can all go at once.
        least = math.ceil(rows * turns / args.rate_limit) - 1
        print(f"{summary['stop_reasons']}; the limit allows no less than {least} s")
    for share in (0.25, 0.5, 0.75, 1):
        peak = max(memory for written, memory in samples if written <= share * total)
        print(f"peak private memory with {share * total / 1e6:.0f} MB of rows written: {peak:.0f} MB")


if __name__ == "__main__":
    main()
