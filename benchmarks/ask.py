"""A whole `grepseek ask` with the default model, against another installation, alone and on busy cores.

    python -m benchmarks.ask --other OTHER_VENV/bin/python [--corpus FILE]

The two take turns, after one question each that fills their caches.
"""

import argparse
import subprocess
import sys
import time
from contextlib import ExitStack
from statistics import fmean

QUESTIONS = (
    "Who designed the Sydney Opera House?",
    "In which year did the Berlin Wall fall?",
    "What is the capital of Australia?",
    "Who wrote Pride and Prejudice?",
)


def seconds(python: str, question: str, options: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(
        [python, "-P", "-m", "grepseek", "ask", question, *options], capture_output=True, check=True
    )
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--other", required=True, help="the Python of the other installation")
    parser.add_argument("--corpus", help="default: the bundled one")
    args = parser.parse_args()
    options, sides = ["--corpus", args.corpus] * bool(args.corpus), (sys.executable, args.other)
    for python in sides:
        seconds(python, QUESTIONS[0], options)
    pairs = [[seconds(python, question, options) for python in sides] for question in QUESTIONS]
    ours, theirs = map(fmean, zip(*pairs, strict=True))
    print(f"alone: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.2f} times as fast", flush=True)
    with ExitStack() as stack:
        for _ in range(2):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy.kill)
        crowded = fmean(seconds(sys.executable, question, options) for question in QUESTIONS)
    print(f"beside two busy processes: {crowded:.2f} s, {crowded / ours:.2f} times as long")


if __name__ == "__main__":
    main()
