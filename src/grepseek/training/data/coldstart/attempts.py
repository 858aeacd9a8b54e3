"""Making trajectories for many questions, with each outcome on disk as it finishes."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Protocol

from grepseek.agent import answer_if_well_formed
from grepseek.base import GrepSeekError
from grepseek.evaluation import exact_match, token_f1
from grepseek.runs import Attempts, JsonRow, Question, claim_run_folder, corpus_fingerprint
from grepseek.training.data.coldstart.folder import DERIVED, FORMAT_VERSION, TRACES, as_stored, export
from grepseek.training.data.coldstart.searches import TutorEnvironment
from grepseek.training.data.coldstart.verifier import Draft, verify
from grepseek.training.data.outcome import Dropped, DropReason, Trace, failure_in, reason_for
from grepseek.training.data.teacher import PAPER_SAMPLING


class Tutor(Protocol):
    """Writes trajectories. `draft` is safe to call from many threads."""

    name: str
    reasoning: str
    """How its reasoning is made, as each row will say."""
    declines: bool
    """Whether it can teach a question that the corpus does not answer."""

    def draft(self, question: Question, trace: Trace, *, recover: bool) -> Draft:
        """Raises `Dropped`. With `recover`, one search should come back empty, if one can be found."""


@dataclass(frozen=True, slots=True)
class ColdStart:
    tutor: Tutor
    environment: TutorEnvironment
    recovery_share: float
    seed: int

    def run(
        self,
        sets: Mapping[str, Sequence[Question]],
        folder: Path,
        *,
        facts: Mapping[str, Any],
        parallel: int,
        resume: bool = False,
    ) -> dict[str, Any]:
        """Give every question one trace in `folder`, derive the other files, and return the summary.

        Ids must be unique across the sets. `facts` are whatever else shapes the trajectories.
        """
        questions = [question for each in sets.values() for question in each]
        settings = {**facts, **self._settings(questions)}
        # A run may have stored nothing of how its teacher sampled.
        implied = {"sampling": PAPER_SAMPLING} if "sampling" in facts else {}
        outputs, corpus = [TRACES, *DERIVED], corpus_fingerprint(self.environment.searcher)
        with claim_run_folder(
            folder, settings, outputs=outputs, resume=resume, corpus=corpus, implied=implied
        ):
            for name in DERIVED:
                (folder / name).unlink(missing_ok=True)
            self._finish(questions, folder / TRACES, parallel)
            return export(folder, sets)

    def attempt(self, question: Question) -> JsonRow:
        """One question's row of traces.jsonl."""
        trace: Trace = []
        row: JsonRow = {
            "id": question.id,
            "question": question.question,
            "gold_answers": question.golden_answers,
        }
        try:
            row |= self._kept(question, trace)
        except Exception as error:
            # One question must not cost a run of thousands its other trajectories.
            is_foreseen = isinstance(error, Dropped | GrepSeekError)
            detail = str(error) if is_foreseen else f"{type(error).__name__}: {error}"
            row |= {"kept": False, "reason": reason_for(error), "detail": detail}
        return row | {
            "tutor": self.tutor.name,
            "reasoning": self.tutor.reasoning,
            "mode": self.environment.settings.mode,
            "trace": trace,
            "format_version": FORMAT_VERSION,
        }

    def _kept(self, question: Question, trace: Trace) -> JsonRow:
        golds = question.golden_answers
        if not golds and not (question.is_unanswerable and self.tutor.declines):
            raise Dropped(DropReason.NO_GOLD, "the question has no gold answer")
        recover = Random(f"recovery {self.seed} {question.id}").random() < self.recovery_share
        draft = self.tutor.draft(question, trace, recover=recover)
        try:
            outputs = verify(draft, question, self.environment)
        except Dropped:
            trace.append({"stage": "verify", "messages": draft.messages})
            raise
        answer = answer_if_well_formed(draft.messages)
        return {
            "kept": True,
            "answer": answer,
            "f1": token_f1(answer, golds),
            "em": exact_match(answer, golds),
            "searches": len(outputs),
            "recovers": any(output.is_empty for output in outputs),
            "bridges": draft.bridges,
            "messages": draft.messages,
        }

    def _finish(self, questions: Sequence[Question], path: Path, parallel: int) -> None:
        kept = 0

        def tally(row: JsonRow) -> str:
            nonlocal kept
            kept += bool(row.get("kept"))
            return f"kept {kept}"

        Attempts("coldstart", self.attempt, failure_in, tally).finish({path: questions}, parallel)

    def _settings(self, questions: Sequence[Question]) -> dict[str, Any]:
        environment, digest = self.environment, hashlib.sha256()
        for each in questions:
            digest.update(json.dumps([each.id, each.question, each.golden_answers, each.metadata]).encode())
        return {
            "tutor": self.tutor.name,
            **as_stored(environment.settings),
            "head": environment.head,
            "recovery_share": self.recovery_share,
            "seed": self.seed,
            "questions": {"n": len(questions), "sha256": digest.hexdigest()},
        }
