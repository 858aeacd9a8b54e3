"""Which of the train questions each stage gets. No question is in two slices."""

from pathlib import Path
from random import Random

# A two-hop trajectory costs twice the tokens, and PopQA's questions follow a few templates.
# SQuAD's are one-hop questions with capitals, as people type them. NQ's have none.
SLICES = {
    "nq": {"validation": 50, "grpo": 75, "coldstart": 1200},
    "popqa": {"validation": 50, "grpo": 75, "coldstart": 220},
    "hotpotqa": {"validation": 50, "grpo": 75, "coldstart": 520},
    "squad": {"coldstart": 250},
}


def write_slices(questions: Path, folder: Path) -> dict[str, list[Path]]:
    """Each stage's files, which are named for their sets."""
    files: dict[str, list[Path]] = {}
    for name, sizes in SLICES.items():
        rows = (questions / name / "train.jsonl").read_bytes().splitlines(keepends=True)
        Random(name).shuffle(rows)
        for stage, size in sizes.items():
            path = folder / stage / f"{name}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"".join(rows[:size]))
            del rows[:size]
            files.setdefault(stage, []).append(path)
    return files
