"""Fits the weights in `grepseek.agent.dialects.brief.support` to the cold starts of `make tiny`.

python -m benchmarks.tiny.fit_support runs/tiny/coldstart/{wikipedia,guides}/sft.jsonl
"""

import json
import sys
from pathlib import Path

import numpy as np

from grepseek.agent.dialects.brief.support import signs
from grepseek.runs.folder import JsonRow, read_rows

_RIDGE = 0.1


def passages(row: JsonRow) -> list[str]:
    outputs = [json.loads(message["content"])["stdout"] for message in row["messages"][3::2]]
    # The model seldom makes the second search that it was taught to make before declining.
    return "\n".join(outputs if row["gold_answer"] else outputs[:1]).splitlines()


def main() -> None:
    rows = [row for name in sys.argv[1:] for row in read_rows(Path(name))]
    inputs = np.array([[*signs(row["question"], passages(row)), 1] for row in rows], dtype=float)
    absent = np.array([row["gold_answer"] is None for row in rows])
    weights = np.zeros(inputs.shape[1])
    for _ in range(20):  # Newton's method
        chance = 1 / (1 + np.exp(-inputs @ weights))
        curvature = inputs.T @ (inputs * (chance * (1 - chance))[:, None]) + _RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, inputs.T @ (absent - chance) - _RIDGE * weights)
    print(f"Signs{tuple(weights[:-1].round(2).tolist())}, {weights[-1]:.2f}")


if __name__ == "__main__":
    main()
