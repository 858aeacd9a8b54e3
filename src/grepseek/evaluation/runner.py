"""Asking many questions, with each row on disk as it finishes."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from grepseek.agent import FAILURES, Agent, StopReason, Trajectory
from grepseek.base import GrepSeekError, allow_many_connections, setting
from grepseek.evaluation.scoring import exact_match, token_f1
from grepseek.evaluation.stored_settings import as_stored, implied_by_rows, settings_of_evaluation
from grepseek.evaluation.summary import OVERALL, PREDICTIONS, SUMMARY, write_summaries
from grepseek.models import PAPER_TEMPERATURE, Settings, as_model, record_of
from grepseek.runs import (
    WHERE_GOLD_GOES,
    Attempts,
    JsonRow,
    Question,
    Questions,
    QuestionSet,
    check_run_folder,
    claim_run_folder,
    corpus_fingerprint,
    keep_questions_out,
    question_sets,
    sha256,
    stored_settings,
)
from grepseek.search import as_corpus

MAX_PARALLEL = 4096
_log = logging.getLogger(__name__)


def evaluate(
    agent: Agent,
    questions: Questions,
    out_dir: str | os.PathLike[str],
    *,
    offset: int = 0,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    parallel: int | None = None,
    score: bool = True,
    resume: bool = False,
    settings: Mapping[str, Any] | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """Answer and score questions, and return the contents of `overall.json`.

    Args:
        agent: Who answers. If neither it nor its model has chosen a temperature, the paper's is used.
        questions: A JSONL, JSON, CSV or text file, a benchmark's name such as "nq", "all", or several.
            If a file of them is in the agent's folder, that corpus leaves it out from then on.
        out_dir: The folder for the rows and the summaries. An earlier run there is never overwritten.
        offset, limit, sample, seed: Of each set, skip `offset`, keep the next `limit`, and draw `sample`.
        parallel: Questions in flight. The default suits the model.
        score: Whether to compare answers with the gold answers, where there are some.
        resume: Carry on the run in `out_dir`, with the prompt and settings that it stored.
        settings: Facts of your own to store with the run, which a resumed run must not change.
        encoding: That of files of questions that are not UTF-8 and have no byte-order mark.

    Example:
        >>> evaluate(Agent(open_corpus("notes"), "ollama:qwen3.5"), "questions.csv", "runs/mine")["micro_f1"]
    """
    if parallel is not None and not 0 < parallel <= MAX_PARALLEL:
        raise GrepSeekError(f"{setting('parallel')} is at least 1 and at most {MAX_PARALLEL}")
    folder = Path(out_dir).expanduser()
    selection: dict[str, Any] = {"offset": offset, "limit": limit, "sample": sample, "seed": seed}
    sets = [each.selected(**selection) for each in question_sets(questions, encoding=encoding)]
    for each in sets:
        if score and not each.has_gold:
            _log.warning(
                "warning: %s has no gold answers, so it is not scored; %s", each.name, WHERE_GOLD_GOES
            )
    searcher = as_corpus(agent.corpus)
    check_run_folder(folder, searcher, [each.name for each in sets])
    keep_questions_out(searcher, sets)
    earlier = stored_settings(folder) if resume else {}
    defaults = Settings(temperature=PAPER_TEMPERATURE)
    agent = agent.with_settings(stored=settings_of_evaluation(earlier, folder), defaults=defaults)
    model = as_model(agent.model)
    description = model.describe()
    corpus = corpus_fingerprint(searcher)
    stored = {
        **as_stored(agent.settings, record_of(description), earlier),
        **selection,
        "tool_output_unit": agent.tool_output_unit,
        "extra_body": dict(description.extra_body) or None,
        "facts": earlier.get("facts") if settings is None else _facts(settings),
        "corpus": corpus.stored,
        "scored": score,
        "sets": _set_settings(sets),
    }
    summaries = [OVERALL, *(f"{each.name}/{SUMMARY}" for each in sets)]
    outputs = [*(f"{each.name}/{PREDICTIONS}" for each in sets), *summaries]
    allow_many_connections()
    # A run may have stored only the hash of its prompt. Without a row, that is all that can be checked.
    implied = {name: stored[name] for name in ("system_prompt", "tool_output_unit")}
    implied |= implied_by_rows(earlier, folder)
    with claim_run_folder(folder, stored, outputs=outputs, resume=resume, corpus=corpus, implied=implied):
        for name in summaries:
            (folder / name).unlink(missing_ok=True)
        scorer = _QuestionScorer(agent, score)
        files = {folder / each.name / PREDICTIONS: each.questions for each in sets}
        Attempts("eval", scorer.attempt, _failure, scorer.tally).finish(
            files, parallel or description.batch_size
        )
        overall = write_summaries(folder, stored)
    if scorer.failures:
        _log.warning(
            f"warning: failures left %d questions unanswered; {setting('resume', True)} asks them again",
            scorer.failures,
        )
    return overall


def _facts(settings: Mapping[str, Any]) -> Any:
    return json.loads(json.dumps(dict(settings), default=str)) or None


def _set_settings(sets: Sequence[QuestionSet]) -> dict[str, Any]:
    settings = {}
    for each in sets:
        asked = json.dumps([(item.id, item.question, item.golden_answers) for item in each.questions])
        digest = sha256(asked.encode())
        settings[each.name] = {"split": each.split, "n": len(each.questions), "questions_sha256": digest}
    return settings


def _failure(row: JsonRow) -> str | None:
    if "doubt" in row and "confidence" not in row:
        return str(row["doubt"])  # The reader could not be run.
    return str(row.get("error")) if row.get("stop_reason") in FAILURES else None


class _QuestionScorer:
    """Asks a question and scores its row, and keeps the mean F1 for the progress bar."""

    def __init__(self, agent: Agent, score: bool) -> None:
        self._agent = agent
        self._model = as_model(agent.model)
        self._score = score
        self._f1_sum = 0.0
        self._scored = self.failures = 0
        self._has_warned_of_reranking = self._has_warned_of_old_rows = False

    def attempt(self, question: Question) -> JsonRow:
        gold = list(question.golden_answers)
        trajectory = replace(self._agent.ask(question.question), id=question.id, gold_answers=gold)
        self._warn_if_not_reranked(trajectory)
        row = trajectory.to_row()
        if refused := self._model.refused_settings():
            row["refused_settings"] = refused
        if self._score and gold:
            guess = trajectory.best_guess
            row |= {"em": exact_match(guess, gold), "f1": token_f1(guess, gold)}
        settings = self._agent.settings
        if self._score and question.is_unanswerable and (settings.cite or settings.brief):
            row["declined"] = trajectory.stop_reason in (StopReason.NOT_SURE, StopReason.NOT_FOUND)
        return row

    def tally(self, row: JsonRow) -> str:
        self.failures += _failure(row) is not None
        is_unchecked = self._agent.settings.checks_support and "confidence" not in row and not _failure(row)
        if is_unchecked and not self._has_warned_of_old_rows:
            self._has_warned_of_old_rows = True
            _log.warning(
                "warning: this run has rows that no reader checked. For today's scores, start another"
            )
        if "f1" in row:
            self._f1_sum += row["f1"]
            self._scored += 1
        return f"F1 {self._f1_sum / self._scored:.3f}" if self._scored else ""

    def _warn_if_not_reranked(self, trajectory: Trajectory) -> None:
        """Once, and at once, since the run would otherwise pass for a reranked one."""
        for call in trajectory.tool_calls:
            if call.result and call.result.rerank_failure and not self._has_warned_of_reranking:
                self._has_warned_of_reranking = True
                _log.warning("warning: the scores may not be those of reranking. %s", call.result.notice)
