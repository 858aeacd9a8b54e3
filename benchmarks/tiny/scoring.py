"""The evaluations behind the model card, as real commands."""

from pathlib import Path
from random import Random

from benchmarks.ranking.corpora import Corpora
from benchmarks.tiny.slices import write_sets, write_without_support
from benchmarks.tiny.table import SETS, Results
from benchmarks.tiny.train import stage
from grepseek.evaluation.summary import OVERALL, PREDICTIONS
from grepseek.models.default_model import source_of
from grepseek.runs.folder import JsonRow, read_rows
from grepseek.runtime.chat.model_folder import weights_digest

QUESTIONS_A_SET = 278
_WITHOUT_SUPPORT_A_SET = 50


class Scoring:
    """Each set is a run of its own."""

    def __init__(self, corpora: Corpora, count: int = QUESTIONS_A_SET) -> None:
        self._folder, self._corpus = corpora.folder, corpora.wikipedia().path
        self.sets: dict[str, list[JsonRow]] = {}
        for name in SETS:
            rows = list(read_rows(corpora.shared / "data/questions" / name / "dev.jsonl"))
            self.sets[name] = Random(name).sample(rows, min(len(rows), QUESTIONS_A_SET))[:count]

    def of(self, model: Path) -> Results:
        return {name: self._ask("whole", name, rows, model, self._corpus) for name, rows in self.sets.items()}

    def without_support(self, model: Path) -> Results:
        sets = {name: self.sets[name][:_WITHOUT_SUPPORT_A_SET] for name in SETS}
        asked = [row for rows in sets.values() for row in rows]
        corpus = write_without_support(self._corpus, asked, self._folder / "without-support.jsonl")
        return {name: self._ask("without-support", name, rows, model, corpus) for name, rows in sets.items()}

    def _ask(self, run: str, name: str, asked: list[JsonRow], model: Path, corpus: Path) -> list[JsonRow]:
        # A model that is trained again gets a new folder.
        runs = self._folder / "dev" / f"{model.name}-{weights_digest(source_of(str(model)))}" / run
        files = write_sets(runs, {name: asked})
        folder = stage("eval", runs / name, OVERALL, input=files, model=model, corpus=corpus)
        rows = {row["id"]: row for row in read_rows(folder / name / PREDICTIONS)}
        return [rows[question["id"]] for question in asked]
