"""A run's scores and timings: summary.json, overall.json, and the table made of them."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from grepseek.agent import StopReason, Trajectory, answer_if_well_formed
from grepseek.base import setting
from grepseek.corpus import WIKI18
from grepseek.evaluation.answered import RIGHT_F1, Answered, Guess, at_each_threshold
from grepseek.evaluation.scoring import bootstrap_interval
from grepseek.models import opening_results_as_user
from grepseek.runs import (
    BENCHMARKS,
    PAPER_MICRO_EM,
    PAPER_MICRO_F1,
    JsonRow,
    read_rows,
    stored_settings,
    write_json,
)

PREDICTIONS = "predictions.jsonl"
SUMMARY = "summary.json"
OVERALL = "overall.json"

_TIMES = ("llm_time_s", "tool_time_s", "total_time_s")
_MEASURES = (*_TIMES, "n_assistant_turns", "n_tool_calls")
_log = logging.getLogger(__name__)


def stop_reason(row: JsonRow) -> str:
    """The row's own stop reason, or the one that the authors' `finish_reason` stands for."""
    return Trajectory.from_row({**row, "turns": None}).stop_reason.value


class Tally:
    """The numbers of one set's rows, without their text."""

    def __init__(self, rows: Iterable[JsonRow] = ()) -> None:
        self.em: list[float] = []
        self.f1: list[float] = []
        self.guesses: list[Guess] = []
        self.declined: list[bool] = []
        self.stop_reasons: Counter[str] = Counter()
        self.timed_out = 0
        self.well_formed = 0
        """Rows that pass the reward's format gate."""
        self.tool_formats: Counter[str] = Counter()
        self.refused_settings: set[str] = set()
        self.measures: dict[str, list[float]] = {name: [] for name in _MEASURES}
        for row in rows:
            self.add(row)

    def add(self, row: JsonRow) -> None:
        reason = stop_reason(row)
        if row.get("f1") is not None:
            self.em.append(float(bool(row.get("em"))))
            self.f1.append(float(row["f1"]))
            is_given = reason == StopReason.ANSWER and bool(row.get("prediction"))
            confidence = float(row["confidence"]) if "confidence" in row else None
            self.guesses.append(Guess(is_given, self.f1[-1] >= RIGHT_F1, confidence))
        if "declined" in row:
            self.declined.append(bool(row["declined"]))
        self.stop_reasons[reason] += 1
        messages = opening_results_as_user(row.get("messages") or [])
        self.well_formed += answer_if_well_formed(messages) is not None
        self.tool_formats[row.get("tool_format", "text")] += 1
        self.refused_settings.update(row.get("refused_settings", ()))
        results = [turn.get("tool_result") or {} for turn in row.get("turns") or []]
        self.timed_out += sum(bool(result.get("timed_out")) for result in results)
        for name, values in self.measures.items():
            values.append(float(row.get(name) or 0))


@dataclass(frozen=True, slots=True)
class Score:
    mean: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, *groups: Sequence[float]) -> "Score":
        return cls(fmean(map(fmean, groups)), bootstrap_interval(*groups))


@dataclass(frozen=True, slots=True)
class ScoreLine:
    """One line of the table of scores. A set with no gold answers has none."""

    name: str
    n: int
    em: Score | None = None
    f1: Score | None = None
    paper: dict[str, float] | None = None
    answered: Answered | None = None

    def fields(self, prefix: str = "") -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for name, score in (("em", self.em), ("f1", self.f1)):
            fields[prefix + name] = score and score.mean
            fields[f"{prefix}{name}_interval"] = score and score.interval
        if self.answered:
            fields |= {f"{prefix}answered": self.answered.share, f"{prefix}right": self.answered.right}
        return {**fields, f"{prefix}paper": self.paper}


@dataclass(frozen=True, slots=True)
class Scores:
    sets: list[ScoreLine]
    micro: ScoreLine
    macro: ScoreLine
    stop_reasons: Counter[str]
    well_formed: int
    tool_formats: Counter[str]
    declined: list[bool]
    """For each question that the corpus cannot answer, whether the model said so."""
    trade_off: list[Answered]
    """Over all sets, at each threshold of the check's confidence."""

    @classmethod
    def of(cls, tallies: Mapping[str, Tally], settings: Mapping[str, Any]) -> "Scores":
        sets = [
            _line(name, [tally.em], [tally.f1], _paper_figures(name, settings), tally.guesses)
            if tally.f1
            else ScoreLine(name, tally.stop_reasons.total())
            for name, tally in tallies.items()
        ]
        scored = [tally for tally in tallies.values() if tally.f1]
        em, f1 = [tally.em for tally in scored], [tally.f1 for tally in scored]
        # The paper's pooled figure weighs each set by its full size, so only a full run compares with it.
        whole = {line.name: line.n for line in sets if line.paper} == {
            name: benchmark.rows for name, benchmark in BENCHMARKS.items()
        }
        paper = {"em": PAPER_MICRO_EM, "f1": PAPER_MICRO_F1} if whole else None
        guesses = [guess for tally in scored for guess in tally.guesses]
        return cls(
            sets,
            micro=_line("micro", [_pooled(em)], [_pooled(f1)], paper, guesses),
            macro=_line("macro", em, f1, None, ()),
            stop_reasons=sum((tally.stop_reasons for tally in tallies.values()), Counter[str]()),
            well_formed=sum(tally.well_formed for tally in tallies.values()),
            tool_formats=sum((tally.tool_formats for tally in tallies.values()), Counter[str]()),
            declined=[each for tally in tallies.values() for each in tally.declined],
            trade_off=at_each_threshold(guesses),
        )

    @property
    def lines(self) -> list[ScoreLine]:
        several = sum(line.f1 is not None for line in self.sets) > 1
        return [*self.sets, self.micro, self.macro] if several else self.sets

    def table(self) -> str:
        with_paper = any(line.paper for line in self.lines)
        rows = [
            [
                "set",
                "n",
                "EM (95% interval)",
                "F1 (95% interval)",
                "answered",
                "right",
                "paper EM",
                "paper F1",
            ]
        ]
        for line in self.lines:
            scores = [
                "{:.4f} ({:.3f}-{:.3f})".format(score.mean, *score.interval) if score else "not scored"
                for score in (line.em, line.f1)
            ]
            paper = [f"{line.paper[name]:.4f}" if line.paper else "" for name in ("em", "f1")]
            shares = (line.answered.share, line.answered.right) if line.answered else (None, None)
            answered = ["" if share is None else f"{share:.1%}" for share in shares]
            rows.append([line.name, f"{line.n:,}", *scores, *answered, *paper])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)][: 8 if with_paper else 6]
        text = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in rows
        ]
        counts = ", ".join(f"{reason} {count:,}" for reason, count in self.stop_reasons.most_common())
        valid = f"valid format: {self.well_formed:,} of {self.stop_reasons.total():,}"
        # The reward's gate is about the text format.
        for name, called in {"native": "native function calls", "json": "turns held to JSON"}.items():
            if count := self.tool_formats[name]:
                valid = f"{called}: {count:,} of {self.stop_reasons.total():,} questions"
        if self.declined:
            text.append(f"unanswerable questions declined: {sum(self.declined):,} of {len(self.declined):,}")
        return "\n".join([*text, valid, f"stop reasons: {counts}"])


def _line(
    name: str,
    em: Sequence[list[float]],
    f1: Sequence[list[float]],
    paper: dict[str, float] | None,
    guesses: Sequence[Guess],
) -> ScoreLine:
    if not any(f1):
        return ScoreLine(name, 0)
    answered = Answered.of(guesses) if guesses else None
    return ScoreLine(name, sum(map(len, f1)), Score.of(*em), Score.of(*f1), paper, answered)


def _pooled(groups: Iterable[list[float]]) -> list[float]:
    return [value for group in groups for value in group]


def _paper_figures(name: str, settings: Mapping[str, Any]) -> dict[str, float] | None:
    """The paper's figures for a set, if both its split and the corpus are the paper's."""
    match settings:
        case {"corpus": {"bytes": WIKI18.corpus.size}, "sets": dict(sets)} if name in BENCHMARKS:
            benchmark = BENCHMARKS[name]
            if sets.get(name, {}).get("split") == benchmark.split:
                return {"em": benchmark.paper_em, "f1": benchmark.paper_f1}
    return None


def read_scores(folder: Path) -> Scores:
    """Of the finished run in a folder."""
    settings = stored_settings(folder)
    return Scores.of(_tallies(folder, settings), settings)


def _tallies(folder: Path, settings: Mapping[str, Any]) -> dict[str, Tally]:
    return {name: Tally(read_rows(folder / name / PREDICTIONS)) for name in settings["sets"]}


def write_summaries(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Write each set's summary.json and the run's overall.json from the rows on disk, and return the last."""
    tallies = _tallies(folder, settings)
    scores = Scores.of(tallies, settings)
    per_set = {}
    for line, tally in zip(scores.sets, tallies.values(), strict=True):
        total = tally.stop_reasons.total()
        per_set[line.name] = {"n": total, **line.fields()}
        summary = {
            "dataset": line.name,
            "model": settings["model"],
            "mode": settings["mode"],
            "split": settings["sets"][line.name]["split"],
            "n_total": total,
            "n_scored": len(tally.f1),
            **line.fields(),
            "format_rate": tally.well_formed / total,
            "stop_reasons": tally.stop_reasons,
            "n_timed_out_calls": tally.timed_out,
            "timing": {
                "n_examples": total,
                **{name: spread(values) for name, values in tally.measures.items()},
                **_fractions({name: sum(tally.measures[name]) for name in _TIMES}),
            },
        }
        write_json(folder / line.name / SUMMARY, summary)

    total = scores.stop_reasons.total()
    seconds = {name: sum(sum(tally.measures[name]) for tally in tallies.values()) for name in _TIMES}
    overall = {
        "datasets": list(tallies),
        "model": settings["model"],
        "mode": settings["mode"],
        "per_dataset": per_set,
        **scores.macro.fields("macro_"),
        **scores.micro.fields("micro_"),
        "n_scored_total": scores.micro.n,
        "format_rate": scores.well_formed / total,
        "stop_reasons": scores.stop_reasons,
        "tool_formats": scores.tool_formats,
        "refused_settings": sorted({name for each in tallies.values() for name in each.refused_settings}),
        "timing": {
            "n_examples_total": total,
            **seconds,
            **_fractions(seconds),
            "mean_llm_time_per_example_s": seconds["llm_time_s"] / total,
            "mean_tool_time_per_example_s": seconds["tool_time_s"] / total,
        },
    }
    del overall["macro_paper"]
    if scores.declined:
        overall["unanswerable"] = {"n": len(scores.declined), "declined": sum(scores.declined)}
    write_json(folder / OVERALL, overall)
    if timed_out := sum(tally.timed_out for tally in tallies.values()):
        # Searches share the cores, so an overloaded machine lowers the scores and nothing else shows it.
        _log.warning(
            f"warning: %d searches timed out; a lower {setting('parallel')} leaves each more time", timed_out
        )
    return dict(json.loads(json.dumps(overall)))


def spread(values: Sequence[float]) -> dict[str, float]:
    """Percentiles are values that occurred, taken by rank as the authors' code takes them."""
    ordered = sorted(values)
    ranks = {"median": 0.5, "p90": 0.9, "p99": 0.99}
    percentiles = {name: ordered[int(share * len(ordered))] for name, share in ranks.items()}
    return {"sum": sum(ordered), "mean": fmean(ordered), **percentiles, "min": ordered[0], "max": ordered[-1]}


def _fractions(seconds: Mapping[str, float]) -> dict[str, float]:
    total = seconds["total_time_s"]
    return {
        f"{part}_fraction_of_total": seconds[f"{part}_time_s"] / total if total else 0.0
        for part in ("llm", "tool")
    }
