"""How fast `grepseek eval` runs when the model costs nothing, and whether its memory grows.

Each question takes three turns: a search for a passage's title, a narrower search, and the answer.
Run it from the repository's root, on Linux: python -m benchmarks.eval_throughput --corpus FILE
"""

import argparse
import json
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from grepseek.search.passage import Passage
from tests.scripted import ScriptedServer, answer, call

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
        return call(f"{search} | head -n 5", _THOUGHT)
    if len(messages) == 4:
        return call(f"{search} | rg -i -F -e {shlex.quote(word)} | head -n 3", _THOUGHT)
    return answer(word, _THOUGHT)


def private_megabytes(pid: int) -> float:
    """Memory other than the mapped corpus. A process that has ended has none."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000 if found else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--questions", type=int, default=5000)
    parser.add_argument("--parallel", type=int, default=64)
    parser.add_argument("--out-dir", type=Path, help="keep the run here")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(script, record=False) as server:
        questions, out = Path(scratch) / "titles.jsonl", args.out_dir or Path(scratch) / "run"
        write_questions(args.corpus, args.questions, questions)
        command = [sys.executable, "-m", "grepseek", "eval", "--input", questions, "--corpus", args.corpus]
        command += ["--base-url", server.url, "--out-dir", out, "--parallel", str(args.parallel)]
        predictions = out / "titles" / "predictions.jsonl"
        samples = []
        started = time.perf_counter()
        with subprocess.Popen(command) as process:
            while process.poll() is None:
                written = predictions.stat().st_size if predictions.exists() else 0
                samples.append((written, private_megabytes(process.pid)))
                time.sleep(0.05)
        seconds = time.perf_counter() - started
        if process.returncode:
            sys.exit(process.returncode)
        summary = json.loads((out / "titles" / "summary.json").read_text())
        total = predictions.stat().st_size

    rows, turns = summary["n_total"], summary["timing"]["n_assistant_turns"]["mean"]
    print(f"{rows} questions of {turns:g} turns in {seconds:.1f} s: {rows / seconds:.0f} a second")
    for share in (0.25, 0.5, 0.75, 1):
        peak = max(memory for written, memory in samples if written <= share * total)
        print(f"peak private memory with {share * total / 1e6:.0f} MB of rows written: {peak:.0f} MB")


if __name__ == "__main__":
    main()
