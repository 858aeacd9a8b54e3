"""Writing the page, with no more than a hundred trajectories in memory at a time."""

import base64
import gzip
import hashlib
import json
import math
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

from jinja2 import Environment, StrictUndefined

from grepseek.agent import steps_of, with_steps
from grepseek.base import GrepSeekError, progress_bar, replacing
from grepseek.evaluation.report.comparison import ComparedQuestion, Difference, Outcome, differences
from grepseek.evaluation.report.latency import Histogram, duration
from grepseek.evaluation.report.runs import Run, complete_rows
from grepseek.evaluation.summary import Scores, Tally, spread, stop_reason
from grepseek.runs import JsonRow

_PACK_ROWS = 100


def write_report(runs: Sequence[Run], out: Path) -> list[Difference]:
    """Write the page for one run, or for two, and return how two differ."""
    with replacing(out) as page, tempfile.TemporaryFile(dir=out.parent) as packs:
        packer = _TrajectoryPacker(packs, len(runs))
        views = [packer.read(run, side) for side, run in enumerate(runs)]
        packer.flush()
        entries = list(packer.entries.values())
        changes = differences(entries)
        head, tail = _render(views, entries, changes).rsplit("<!-- packs -->", 1)
        page.write(head.encode(errors="replace"))
        packs.seek(0)
        shutil.copyfileobj(packs, page)
        page.write(tail.encode())
    return changes


@dataclass(frozen=True, slots=True)
class _RunOverview:
    """What the top of the page shows of one run."""

    name: str
    settings: dict[str, Any]
    rows: int
    planned: int | None
    scores: Scores
    seconds: list[float]
    spreads: dict[str, dict[str, float]]


class _TrajectoryPacker:
    """Trajectories go into compressed packs, and the browser unpacks only the one being read."""

    def __init__(self, packs: IO[bytes], sides: int) -> None:
        self.entries: dict[tuple[str, str, int], ComparedQuestion] = {}
        self._packs = packs
        self._sides = sides
        self._pending: list[dict[str, Any]] = []
        self._position = 0

    def read(self, run: Run, side: int) -> _RunOverview:
        tallies: dict[str, Tally] = {}
        with progress_bar("report", run.planned(), "row") as bar:
            for name, path in run.files.items():
                for row in complete_rows(path):
                    try:
                        tallies.setdefault(name, Tally()).add(row)
                        self._add(name, row, side)
                    except (GrepSeekError, AttributeError, KeyError, TypeError, ValueError) as error:
                        raise GrepSeekError(f"{path}: cannot read row {row['id']!r}: {error}") from error
                    bar.update()
        if not tallies:
            raise GrepSeekError(f"{run.folder} has no rows yet")
        measures: dict[str, list[float]] = {}
        for tally in tallies.values():
            for measure, values in tally.measures.items():
                measures.setdefault(measure, []).extend(values)
        return _RunOverview(
            name=run.folder.resolve().name,
            settings=run.settings,
            rows=len(measures["total_time_s"]),
            planned=run.planned(),
            scores=Scores.of(tallies, run.settings),
            seconds=measures["total_time_s"],
            spreads={measure: spread(values) for measure, values in measures.items()},
        )

    def _add(self, set_name: str, row: JsonRow, side: int) -> None:
        detail = steps_of(row)
        outcome = Outcome(
            position=self._position,
            prediction=_prediction(row),
            em=None if row.get("f1") is None else bool(row.get("em")),
            f1=None if row.get("f1") is None else float(row["f1"]),
            stop_reason=stop_reason(row),
            commands=[step["command"] for step in detail["steps"] if step["command"]],
            seconds=round(float(row.get("total_time_s") or 0), 3),
        )
        if not math.isfinite((outcome.f1 or 0) + outcome.seconds):
            raise ValueError("its score or its time is not a number")
        self._entry(set_name, row, side).outcomes[side] = outcome
        self._position += 1
        self._pending.append(detail)
        if len(self._pending) == _PACK_ROWS:
            self.flush()

    def _entry(self, set_name: str, row: JsonRow, side: int) -> ComparedQuestion:
        """Rows pair by id and question, whatever their sets are called. A repeat gets its own entry."""
        identifier, question = "" if row["id"] is None else str(row["id"]), str(row["question"])
        repeat = 0
        while (entry := self.entries.get((identifier, question, repeat))) and entry.outcomes[side]:
            repeat += 1
        if entry is None:
            gold = row.get("gold_answers") or []
            answers = [str(answer) for answer in (gold if isinstance(gold, list) else [gold])]
            entry = ComparedQuestion(set_name, identifier, question, answers, [None] * self._sides)
            self.entries[identifier, question, repeat] = entry
        return entry

    def flush(self) -> None:
        packed = base64.b64encode(gzip.compress(json.dumps(self._pending).encode(), 6, mtime=0))
        self._packs.write(b'<script type="text/plain" class="pack">%s</script>\n' % packed)
        self._pending = []


def _prediction(row: JsonRow) -> str | None:
    if row.get("prediction") is not None:
        return str(row["prediction"])
    return f"withheld: {row['withheld']}" if row.get("withheld") else None


def _render(views: list[_RunOverview], entries: list[ComparedQuestion], changes: list[Difference]) -> str:
    template = (files(__package__) / "page.html.jinja").read_text(encoding="utf-8")
    style, script = (with_steps(__package__, f"page.{kind}") for kind in ("css", "js"))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["duration"] = duration
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string(template).render(
        views=views,
        differences=changes,
        histogram=Histogram.of([view.seconds for view in views]),
        stop_reasons=list(
            dict.fromkeys(name for view in views for name, _ in view.scores.stop_reasons.most_common())
        ),
        set_names=list(dict.fromkeys(entry.set_name for entry in entries)),
        index={"packRows": _PACK_ROWS, "entries": entries},
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
