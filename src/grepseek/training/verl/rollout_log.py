"""verl logs none of an agent loop's own measures, so workers record them and the launcher sums them up."""

import json
import os
import socket
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from grepseek.base import replacing
from grepseek.runs import JsonRow, read_rows
from grepseek.training.metrics import plot_metrics
from grepseek.training.plan import METRICS
from grepseek.training.rollout import MEASURES

_ROLLOUTS = "rollouts"


def new_log_folder(run_folder: Path) -> Path:
    """Each launch has its own, since a resumed one takes again the steps after the last checkpoint."""
    folder = run_folder.absolute() / _ROLLOUTS / str(time.time_ns())
    folder.mkdir(parents=True)
    return folder


def record_rollout(
    folder: Path, step: int, group: str, reward: float | None, measures: Mapping[str, float]
) -> None:
    # A file for each process, since appends from two nodes can overwrite each other on a shared disk.
    with (folder / f"{socket.gethostname()}-{os.getpid()}.jsonl").open("a") as file:
        file.write(json.dumps({"id": group, "step": step, "reward": reward, **measures}) + "\n")


def write_metrics(run_folder: Path) -> None:
    """Bring metrics.jsonl and its plot up to date."""
    steps: dict[int, JsonRow] = {}
    for launch in sorted((run_folder / _ROLLOUTS).iterdir()):
        rollouts: defaultdict[int, list[JsonRow]] = defaultdict(list)
        for path in launch.glob("*.jsonl"):
            for row in read_rows(path):
                rollouts[row["step"]].append(row)
        if rollouts:
            steps = {step: row for step, row in steps.items() if step < min(rollouts)}
            steps |= {step: _summary(step, rollouts[step]) for step in sorted(rollouts)}
    with replacing(run_folder / METRICS) as file:
        file.writelines(json.dumps(row).encode() + b"\n" for row in steps.values())
    plot_metrics(run_folder)


def _summary(step: int, rollouts: list[JsonRow]) -> JsonRow:
    groups: defaultdict[str, set[float]] = defaultdict(set)
    scored = [rollout for rollout in rollouts if rollout["reward"] is not None]
    for rollout in scored:
        groups[rollout["id"]].add(rollout["reward"])
    return {
        "id": str(step),
        "step": step,
        "no_signal_rate": fmean([len(rewards) == 1 for rewards in groups.values()] or [1]),
        "reward": fmean([rollout["reward"] for rollout in scored] or [0]),
        **{name: fmean(rollout[name] for rollout in rollouts) for name in MEASURES},
    }
