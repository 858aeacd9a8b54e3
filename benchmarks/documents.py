"""Times `grepseek corpus build` and searches on a folder of generated Markdown files, start-up included."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 5


def write_notes(folder: Path, count: int) -> list[Path]:
    """Each has a title, four sections and about 600 words, wrapped at twelve a line."""
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlucmé", k=chance.randint(2, 9))) for _ in range(20_000)]

    def paragraph() -> str:
        return "\n".join(" ".join(chance.choices(words, k=12)) + chance.choice(["", "."]) for _ in range(6))

    paths = [folder / f"{number % 100}" / f"note {number}.md" for number in range(count)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        sections = (f"## {chance.choice(words)}\n\n{paragraph()}\n\n{paragraph()}\n" for _ in range(4))
        path.write_text("\n".join([f"# {path.stem}\n", *sections]), encoding="utf-8")
    (folder / ".gitignore").write_text("*.log\n*.tmp\nbuild/\nnode_modules/\n__pycache__/\n")
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "notes")
        paths = write_notes(folder, args.files)
        environment = os.environ | {"GREPSEEK_CACHE": f"{scratch}/cache"}

        def seconds(*arguments: str | Path) -> float:
            started = time.perf_counter()
            command = [sys.executable, "-m", "grepseek", *arguments]
            subprocess.run(command, env=environment, check=True, capture_output=True)
            return time.perf_counter() - started

        def build() -> float:
            return seconds("corpus", "build", folder)

        def change_one() -> float:
            with paths[len(paths) // 2].open("a") as file:
                file.write("\nOne more line.\n")
            return build()

        print(f"{args.files:,} files, {sum(path.stat().st_size for path in paths) / 1e6:.0f} MB")
        print(f"first build: {build():.2f} s")
        for name, measure in {
            "no change": build,
            "one file changed": change_one,
            "search, no change": lambda: seconds("search", "rg -c more corpus.jsonl", "--corpus", folder),
            "search --raw": lambda: seconds("search", "rg -l more", "--corpus", folder, "--raw"),
        }.items():
            print(
                f"{name}: {statistics.median(measure() for _ in range(REPEATS)):.2f} s (median of {REPEATS})"
            )


if __name__ == "__main__":
    main()
