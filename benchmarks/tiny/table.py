"""The model card's table."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from grepseek.agent import Trajectory, declines
from grepseek.evaluation.answered import Answered
from grepseek.evaluation.scoring import bootstrap_interval, exact_match, token_f1
from grepseek.evaluation.summary import Tally
from grepseek.runs.folder import JsonRow

SETS = {"nq": "NQ", "popqa": "PopQA", "hotpotqa": "HotpotQA"}
Results = Mapping[str, Sequence[JsonRow]]
"""One model's rows, by set."""


def table(models: Mapping[str, Results]) -> str:
    lines = [["Model", "F1", "EM", "Answered", "Right", *SETS.values()]]
    lines.append(["---"] * len(lines[0]))
    for name, results in models.items():
        rows = pooled(results)
        scores = Answered.of(Tally(rows).guesses)
        rates = [fmean(row["em"] for row in rows), scores.share, scores.right or 0]
        rates += [fmean(row["f1"] for row in results[each]) for each in SETS]
        lines.append([name, _mean([row["f1"] for row in rows]), *(f"{rate:.3f}" for rate in rates)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def own_answers(results: Results) -> Results:
    """As the model proposed them. The check comes after the last turn, so it changes nothing else."""
    return {name: [_unchecked(row) for row in rows] for name, rows in results.items()}


def gain(after: Results, before: Results) -> str:
    """In F1, question by question."""
    return _mean(_differences(after, before))


def is_better(after: Results, before: Results) -> bool:
    """By more than chance."""
    return bootstrap_interval(_differences(after, before))[0] > 0


def pooled(results: Results) -> list[JsonRow]:
    return [row for name in SETS for row in results[name]]


def _unchecked(row: JsonRow) -> JsonRow:
    answer, gold = Trajectory.from_row(row).assistant_turns[-1].parsed.answer, row["gold_answers"]
    ending = {"prediction": answer, "stop_reason": "not_found" if declines(answer or "") else "answer"}
    return row | ending | {"f1": token_f1(answer, gold), "em": exact_match(answer, gold)}


def _differences(after: Results, before: Results) -> list[float]:
    return [ours["f1"] - theirs["f1"] for ours, theirs in zip(pooled(after), pooled(before), strict=True)]


def _mean(values: Sequence[float]) -> str:
    return "{:.3f} [{:.3f}, {:.3f}]".format(fmean(values), *bootstrap_interval(values))
