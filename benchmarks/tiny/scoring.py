"""The evaluations behind the model card, as real commands."""

from pathlib import Path
from random import Random

from benchmarks.ranking.corpora import Corpora
from benchmarks.tiny.slices import write_sets, write_without_support
from benchmarks.tiny.table import BESIDE, SETS, Results
from benchmarks.tiny.train import stage
from grepseek.evaluation.summary import OVERALL, PREDICTIONS
from grepseek.runs.folder import JsonRow, read_rows
from grepseek.runtime.chat.model_folder import weights_digest

_QUESTIONS_A_SET = 278
_WITHOUT_SUPPORT_A_SET = 50


class Scoring:
    """Each set is a run of its own."""

    def __init__(self, corpora: Corpora) -> None:
        self._folder, self._corpus = corpora.folder, corpora.wikipedia().path
        self.sets: dict[str, list[JsonRow]] = {}
        for name in (*SETS, *BESIDE):
            rows = list(read_rows(corpora.shared / "data/questions" / name / "dev.jsonl"))
            self.sets[name] = Random(name).sample(rows, min(len(rows), _QUESTIONS_A_SET))

    def of(self, model: Path) -> Results:
        return {name: self._ask("whole", name, rows, model, self._corpus) for name, rows in self.sets.items()}

    def reranked(self, model: Path) -> Results:
        return {
            name: self._ask("reranked", name, rows, model, self._corpus, "--rerank")
            for name, rows in self.sets.items()
        }

    def after_one_find(self, model: Path, results: Results) -> Results:
        """Only the questions on which it searched on are asked again, and it is told to answer instead."""
        merged = {}
        for name, rows in results.items():
            more = [
                asked for asked, row in zip(self.sets[name], rows, strict=True) if row["n_tool_calls"] > 1
            ]
            again = iter(
                more and self._ask("one-find", name, more, model, self._corpus, "--max-assistant-turns 2")
            )
            merged[name] = [next(again) if row["n_tool_calls"] > 1 else row for row in rows]
        return merged

    def without_support(self, model: Path) -> Results:
        sets = {name: self.sets[name][:_WITHOUT_SUPPORT_A_SET] for name in SETS}
        asked = [row for rows in sets.values() for row in rows]
        corpus = write_without_support(self._corpus, asked, self._folder / "without-support.jsonl")
        return {name: self._ask("without-support", name, rows, model, corpus) for name, rows in sets.items()}

    def _ask(
        self, run: str, name: str, asked: list[JsonRow], model: Path, corpus: Path, flags: str = ""
    ) -> list[JsonRow]:
        # A model that is trained again gets a new folder.
        runs = self._folder / "dev" / f"{model.name}-{weights_digest(str(model))}" / run
        files = write_sets(runs, {name: asked})
        folder = stage(f"eval {flags}", runs / name, OVERALL, input=files, model=model, corpus=corpus)
        rows = {row["id"]: row for row in read_rows(folder / name / PREDICTIONS)}
        return [rows[question["id"]] for question in asked]
