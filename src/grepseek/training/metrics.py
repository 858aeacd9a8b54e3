"""A run's metrics.jsonl, with one row for each step, and its plot."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from grepseek.base import replacing
from grepseek.runs import JsonRow, read_rows
from grepseek.training.plan import METRICS

PLOT = "metrics.png"
_TITLES = {
    "reward": "Reward",
    "format_rate": "Share with a valid format",
    "no_signal_rate": "Share of groups with no signal",
    "calls": "Searches a rollout",
    "sampled_tokens": "Sampled tokens a rollout",
    "response_tokens": "Tokens a rollout, with tool output",
    "search_seconds": "Search seconds a rollout",
    "loss": "Loss",
    "token_accuracy": "Token accuracy",
    "entropy": "Entropy",
    "grad_norm": "Gradient norm",
}
_COLUMNS = 3


def moving_average(values: Sequence[float]) -> list[float]:
    """Trailing, over a twentieth of the values."""
    window = max(1, len(values) // 20)
    return [float(np.mean(values[max(0, end - window) : end])) for end in range(1, len(values) + 1)]


def plot_metrics(folder: Path) -> None:
    rows: list[JsonRow] = list(read_rows(folder / METRICS))
    names = [name for name in _TITLES if any(row.get(name) is not None for row in rows)]
    if not names:
        return
    columns = 2 if len(names) == 4 else _COLUMNS
    lines = -(-len(names) // columns)
    figure = Figure(figsize=(4 * columns, 2.6 * lines))
    figure.subplots_adjust(left=0.06, right=0.98, top=0.93, bottom=0.1, hspace=0.55)
    for place, name in enumerate(names, 1):
        steps, values = zip(
            *((row["step"], row[name]) for row in rows if row.get(name) is not None), strict=True
        )
        axes = figure.add_subplot(lines, columns, place, title=_TITLES[name], xlabel="step")
        axes.plot(steps, values, ".", color="C0", alpha=0.3, markersize=4)
        axes.plot(steps, moving_average(values), color="C0")
        axes.spines[["top", "right"]].set_visible(False)
    with replacing(folder / PLOT) as file:
        figure.savefig(file, format="png", dpi=100)
