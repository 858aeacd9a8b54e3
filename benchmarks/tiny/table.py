"""The model card's table, from the rows that `grepseek eval` wrote."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import NormalDist, fmean

from grepseek.evaluation.scoring import bootstrap_interval
from grepseek.evaluation.summary import PREDICTIONS, has_valid_format
from grepseek.runs.folder import Row, read_rows

UNTRAINED = "Untrained"
SFT = "SFT"
BOTH = "SFT then GRPO (shipped)"
EMPTIED = "Shipped, empty corpus"
SETS = {"nq": "NQ", "popqa": "PopQA", "hotpotqa": "HotpotQA"}


def table(runs: dict[str, Path]) -> str:
    results = {name: _rows_by_set(runs[name]) for name in (UNTRAINED, SFT, BOTH, EMPTIED)}
    pooled = {name: [row for rows in sets for row in rows] for name, sets in results.items()}
    lines = [["Model", "F1", "EM", "Valid format", *(f"F1, {title}" for title in SETS.values())]]
    lines.append(["---"] * len(lines[0]))
    for name, rows in pooled.items():
        rates = [_rate([row["em"] for row in rows]), _rate([*map(has_valid_format, rows)])]
        by_set = [f"{fmean(row['f1'] for row in part):.3f}" for part in results[name]]
        lines.append([name, _mean([row["f1"] for row in rows]), *rates, *by_set])
    gains = [
        f"F1 of the shipped model less that of {name!r}, question by question: "
        + _mean([ours["f1"] - theirs["f1"] for ours, theirs in zip(pooled[BOTH], rows, strict=True)])
        for name, rows in pooled.items()
        if name != BOTH
    ]
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", *gains])


def _rows_by_set(run: Path) -> list[list[Row]]:
    files = [next(run.glob(f"{name}*/{PREDICTIONS}")) for name in SETS]
    return [sorted(read_rows(file), key=lambda row: row["id"]) for file in files]


def _mean(values: Sequence[float]) -> str:
    return "{:.3f} [{:.3f}, {:.3f}]".format(fmean(values), *bootstrap_interval(values))


def _rate(hits: Sequence[bool]) -> str:
    """With Wilson's interval, since a bootstrap claims certainty for a rate of 0 or 1."""
    count, share, z = len(hits), fmean(hits), NormalDist().inv_cdf(0.975)
    centre = (share * count + z * z / 2) / (count + z * z)
    half = z * math.sqrt(count * share * (1 - share) + z * z / 4) / (count + z * z)
    return f"{share:.3f} [{max(0, centre - half):.3f}, {centre + half:.3f}]"
