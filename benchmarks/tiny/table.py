"""The model card's table."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from grepseek.evaluation.scoring import bootstrap_interval, exact_match, token_f1
from grepseek.runs.folder import JsonRow

SETS = {"nq": "NQ", "popqa": "PopQA", "hotpotqa": "HotpotQA"}
BESIDE = {"2wikimultihopqa": "2Wiki"}
Results = Mapping[str, Sequence[JsonRow]]
"""One model's rows, by set."""


def table(models: Mapping[str, Results]) -> str:
    lines = [["Model", "F1", "EM", "Declined", *SETS.values(), *BESIDE.values()]]
    lines.append(["---"] * len(lines[0]))
    for name, results in models.items():
        rows = pooled(results)
        rates = [fmean(row["em"] for row in rows), declined(rows)]
        rates += [fmean(row["f1"] for row in results[each]) for each in (*SETS, *BESIDE)]
        lines.append([name, _mean([row["f1"] for row in rows]), *(f"{rate:.3f}" for rate in rates)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def own_answers(results: Results) -> Results:
    """As if no check had withheld any. The check comes after the last turn, so it changes nothing else."""
    return {name: [_unchecked(row) for row in rows] for name, rows in results.items()}


def gain(after: Results, before: Results) -> str:
    """In F1, question by question."""
    return _mean(_differences(after, before))


def is_better(after: Results, before: Results) -> bool:
    """By more than chance."""
    return bootstrap_interval(_differences(after, before))[0] > 0


def declined(rows: Sequence[JsonRow]) -> float:
    return fmean(row["stop_reason"] == "not_found" for row in rows)


def pooled(results: Results) -> list[JsonRow]:
    return [row for name in SETS for row in results[name]]


def _unchecked(row: JsonRow) -> JsonRow:
    if not (answer := row.get("withheld")):
        return row
    gold = row["gold_answers"]
    return row | {"stop_reason": "answer", "f1": token_f1(answer, gold), "em": exact_match(answer, gold)}


def _differences(after: Results, before: Results) -> list[float]:
    return [ours["f1"] - theirs["f1"] for ours, theirs in zip(pooled(after), pooled(before), strict=True)]


def _mean(values: Sequence[float]) -> str:
    return "{:.3f} [{:.3f}, {:.3f}]".format(fmean(values), *bootstrap_interval(values))
