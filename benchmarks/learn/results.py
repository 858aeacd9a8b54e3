"""The table, the plot and the verdict."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from grepseek.evaluation.scoring import bootstrap_interval
from grepseek.runs.folder import read_rows
from grepseek.runs.questions import Question
from grepseek.training.metrics import moving_average

UNTRAINED = "Untrained"
GRPO = "GRPO alone"
SFT = "SFT alone"
BOTH = "SFT then GRPO"
EMPTIED = "SFT then GRPO, empty corpus"

_GAIN = 0.10
# A guess is one name in 256, even for a model that knows the kind.
_CHANCE_AT_MOST = 0.02

Scores = dict[str, float]
"""F1 by question id."""


def report(folder: Path, questions: Sequence[Question], predictions: dict[str, Path]) -> bool:
    """Print the table and draw the plot. Returns whether the model learned."""
    scores = {name: {row["id"]: row["f1"] for row in read_rows(path)} for name, path in predictions.items()}
    print(_table(scores, questions))
    _plot(folder, scores)
    gains = [scores[BOTH][question.id] - scores[SFT][question.id] for question in questions]
    learned = fmean(gains) >= _GAIN and fmean(scores[EMPTIED].values()) <= _CHANCE_AT_MOST
    print(f"\nGRPO adds {_with_interval(gains)} to SFT. {'It learned.' if learned else 'IT DID NOT LEARN.'}")
    return learned


def _table(scores: dict[str, Scores], questions: Sequence[Question]) -> str:
    slices = {
        "No synonym": [each for each in questions if not each.metadata["has_synonym"]],
        "With a synonym": [each for each in questions if each.metadata["has_synonym"]],
        "One hop": [each for each in questions if len(each.metadata["decomposition"]) == 1],
        "Two hops": [each for each in questions if len(each.metadata["decomposition"]) == 2],
    }
    rows = [["Model", "F1 [95% interval]", *(f"{name} ({len(part)})" for name, part in slices.items())]]
    rows.append(["---"] * len(rows[0]))
    for name, f1 in scores.items():
        means = (f"{fmean(f1[question.id] for question in part):.2f}" for part in slices.values())
        rows.append([name, _with_interval([*f1.values()]), *means])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _with_interval(values: list[float]) -> str:
    low, high = bootstrap_interval(values)
    return f"{fmean(values):.2f} [{low:.2f}, {high:.2f}]"


def _plot(folder: Path, scores: dict[str, Scores]) -> None:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    curves, bars = figure.subplots(1, 2)
    for name, run, colour in ((BOTH, "sft-grpo", "C0"), (GRPO, "grpo", "C1")):
        rewards = [row["reward"] for row in read_rows(folder / run / "metrics.jsonl")]
        steps = range(1, len(rewards) + 1)
        curves.plot(steps, rewards, ".", color=colour, alpha=0.3, markersize=4)
        curves.plot(steps, moving_average(rewards), color=colour, label=name)
    curves.set(title="Reward on training questions", xlabel="GRPO step", ylim=(-0.03, 1.03))
    curves.legend(frameon=False)
    for name, f1 in scores.items():
        mean, (low, high) = fmean(f1.values()), bootstrap_interval([*f1.values()])
        bars.barh(name, mean, xerr=[[mean - low], [high - mean]], color="C0" if name == BOTH else "C7")
        bars.text(high + 0.02, name, f"{mean:.2f}", va="center")
    bars.set(title="F1 on entities never trained on", xlabel="with 95% intervals", xlim=(0, 1.12))
    bars.invert_yaxis()
    for axes in (curves, bars):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(folder / "learn.png", dpi=100)
