"""Asking many questions, with each row on disk as it finishes."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from grepseek.agent.loop import Agent
from grepseek.agent.trajectory import StopReason
from grepseek.errors import GrepSeekError
from grepseek.evaluation.scoring import exact_match, token_f1
from grepseek.evaluation.summary import OVERALL, PREDICTIONS, SUMMARY, Scores, write_summaries
from grepseek.progress import progress_bar
from grepseek.runs.folder import Journal, Row, claim_run_folder
from grepseek.runs.parallel import map_unordered
from grepseek.runs.questions import Question
from grepseek.search.result import CORPUS_NAME, Searcher, describe

FAILURES = (StopReason.MODEL_ERROR, StopReason.SEARCH_ERROR, StopReason.EXCEPTION)
"""Endings that say nothing about the model, so a resumed run asks those questions again."""
MAX_FAILURES_IN_A_ROW = 20


@dataclass(frozen=True, slots=True)
class QuestionSet:
    name: str
    questions: Sequence[Question]
    split: str | None = None
    """Set for a benchmark, and None for a user's file."""


@dataclass(frozen=True, slots=True)
class _Outcome:
    set_name: str
    row: Row


def evaluate(
    agent: Agent,
    sets: Sequence[QuestionSet],
    folder: Path,
    *,
    settings: Mapping[str, Any],
    parallel: int,
    score: bool = True,
    resume: bool = False,
) -> Scores:
    """Give every question one row in `folder`, then write the summaries.

    `settings` names the model and whatever else shapes the results that `agent` cannot show.
    """
    settings = {**settings, **_agent_settings(agent), "scored": score, "sets": _set_settings(sets)}
    summaries = [OVERALL, *(f"{each.name}/{SUMMARY}" for each in sets)]
    outputs = [*(f"{each.name}/{PREDICTIONS}" for each in sets), *summaries]
    with claim_run_folder(folder, settings, outputs=outputs, resume=resume):
        for name in summaries:
            (folder / name).unlink(missing_ok=True)
        _Run(agent, score).finish(sets, folder, parallel)
        return write_summaries(folder, settings)


def corpus_fingerprint(searcher: Searcher) -> dict[str, Any]:
    """What tells one corpus from another wherever it lies, without reading all 14 GB of it."""
    if describe(searcher).raw:
        files = searcher.run("find . -type f -printf '%P %s %T@\\n' | sort").stdout
        return {"files": files.count(b"\n"), "names_sizes_times_sha256": _sha256(files)}
    ends = [searcher.run(f"{end} -c 65536 {CORPUS_NAME}").stdout for end in ("head", "tail")]
    return {"bytes": describe(searcher).size, "ends_sha256": _sha256(b"".join(ends))}


def _agent_settings(agent: Agent) -> dict[str, Any]:
    rules = agent.rules
    return {
        "mode": "assisted" if rules.assist else "exact",
        "corpus": corpus_fingerprint(agent.corpus),
        "system_prompt_sha256": _sha256(agent.system_prompt.encode()),
        "max_assistant_turns": rules.max_turns,
        "tool_max_tokens": rules.tool_max_tokens,
        "tool_timeout": rules.tool_timeout,
        "context_tokens": rules.context_tokens,
        "brief": rules.brief,
    }


def _set_settings(sets: Sequence[QuestionSet]) -> dict[str, Any]:
    settings = {}
    for each in sets:
        asked = json.dumps([(item.id, item.question, item.golden_answers) for item in each.questions])
        digest = _sha256(asked.encode())
        settings[each.name] = {"split": each.split, "n": len(each.questions), "questions_sha256": digest}
    return settings


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class _Run:
    """One sitting. It keeps ids and a running score, and never a finished trajectory."""

    def __init__(self, agent: Agent, score: bool) -> None:
        self._agent = agent
        self._score = score
        self._f1_sum = 0.0
        self._scored = 0
        self._failed_before: set[tuple[str, str]] = set()
        self._worked: str | None = None

    def finish(self, sets: Sequence[QuestionSet], folder: Path, parallel: int) -> None:
        with ExitStack() as stack:
            journals = {each.name: stack.enter_context(self._open(each.name, folder)) for each in sets}
            asked = [(each.name, question) for each in sets for question in each.questions]
            waiting = [(name, question) for name, question in asked if question.id not in journals[name].ids]
            done = len(asked) - len(waiting)
            bar = stack.enter_context(progress_bar("eval", len(asked), "question", initial=done))
            # All sets share one stream, so the servers never run dry at the end of one.
            outcomes = map_unordered(self._ask, waiting, parallel)
            for outcome in self._until_outage(outcomes):
                journals[outcome.set_name].append(outcome.row)
                self._count(outcome.row)
                if self._scored:
                    bar.set_postfix_str(f"F1 {self._f1_sum / self._scored:.3f}", refresh=False)
                bar.update()

    def _open(self, set_name: str, folder: Path) -> Journal:
        def keep(row: Row) -> bool:
            if row.get("stop_reason") in FAILURES:
                self._failed_before.add((set_name, row["id"]))
                return False
            self._count(row)
            return True

        return Journal(folder / set_name / PREDICTIONS, keep=keep)

    def _count(self, row: Row) -> None:
        if row.get("stop_reason") not in FAILURES:
            self._worked = row["question"]
        if "f1" in row:
            self._f1_sum += row["f1"]
            self._scored += 1

    def _ask(self, task: tuple[str, Question]) -> _Outcome:
        set_name, question = task
        gold = list(question.golden_answers)
        trajectory = replace(self._agent.ask(question.question), id=question.id, gold_answers=gold)
        row = trajectory.to_row()
        if self._score and gold:
            row |= {"em": exact_match(trajectory.answer, gold), "f1": token_f1(trajectory.answer, gold)}
        return _Outcome(set_name, row)

    def _until_outage(self, outcomes: Iterable[_Outcome]) -> Iterator[_Outcome]:
        """Hold failures back until a success shows that they were no outage, so one leaves no zeros."""
        held: list[_Outcome] = []
        for outcome in outcomes:
            held.append(outcome)
            if outcome.row["stop_reason"] in FAILURES:
                if len(held) < MAX_FAILURES_IN_A_ROW:
                    continue
                if not self._questions_are_at_fault(held):
                    raise self._outage(held)
            yield from held
            held = []
        if held and self._worked is None:
            raise self._outage(held)
        yield from held

    def _questions_are_at_fault(self, failures: Sequence[_Outcome]) -> bool:
        """Questions that always fail come together in a resumed run. One that worked is the control."""
        retried = any((each.set_name, each.row["id"]) in self._failed_before for each in failures)
        if not retried or self._worked is None:
            return False
        return self._agent.ask(self._worked).stop_reason not in FAILURES

    def _outage(self, failures: Sequence[_Outcome]) -> GrepSeekError:
        count = "the only question" if len(failures) == 1 else f"{len(failures)} questions in a row"
        remedy = "Finished rows are kept: add --resume to carry on" if self._worked else "Nothing was scored"
        return GrepSeekError(f"stopped, since {count} failed: {failures[-1].row['error']}. {remedy}")
