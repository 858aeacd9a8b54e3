"""Runs a real `grepseek` command for a benchmark, whose own standard output is kept for its results."""

import shlex
import subprocess
import sys


def grepseek(command: str, **flags: object) -> None:
    """`out_dir="x"` stands for `--out-dir x`, and a list for several values. A failure ends the script."""
    words = command.split()
    for name, value in flags.items():
        words += [f"--{name.replace('_', '-')}", *map(str, value if isinstance(value, list) else [value])]
    print(f"\n$ grepseek {shlex.join(words)}", file=sys.stderr, flush=True)
    if status := subprocess.run([sys.executable, "-m", "grepseek", *words], stdout=sys.stderr).returncode:
        sys.exit(status)
