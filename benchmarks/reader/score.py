"""The model card's figures, from the real commands on questions that nothing was fitted to."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.answers.run import questions_of
from benchmarks.ranking.corpora import Corpora
from benchmarks.tiny.scoring import Scoring
from benchmarks.tiny.table import SETS, own_answers, pooled, table
from grepseek import Agent, open_corpus
from grepseek.evaluation.answered import Answered
from grepseek.evaluation.summary import Tally
from grepseek.models.default_model import DEFAULT_MODEL
from grepseek.runs.folder import JsonRow, read_rows
from grepseek.text import citation


def score_wikipedia(corpora: Corpora, count: int) -> None:
    scoring, model = Scoring(corpora, count), Path(DEFAULT_MODEL)
    results = scoring.of(model)
    print(table({"Checked": results, "The model alone": own_answers(results)}))
    for name, title in SETS.items():
        print(title, Answered.of(Tally(results[name]).guesses))
    absent = pooled(scoring.without_support(model))
    given = sum(row["stop_reason"] == "answer" for row in absent)
    print(f"With the supporting passages removed, it answers {given} of {len(absent)}.")


def show_documents(corpora: Corpora) -> None:
    """For someone to judge."""
    _show(corpora.shared / "documents/household", questions_of("household", corpora.shared))
    _show(corpora.guides_folder, read_rows(corpora.shared / "data/aws-docs/questions.jsonl"))


def _show(folder: Path, rows: Iterable[JsonRow]) -> None:
    with open_corpus(folder) as corpus:
        agent = Agent(corpus, DEFAULT_MODEL)
        for number, row in enumerate(rows, 1):
            trajectory = agent.ask(row["question"])
            print(f"{number}. {row['question']}\n   gold: {row['golden_answers']} {row.get('metadata', '')}")
            guess = trajectory.answer or trajectory.withheld
            print(f"   {trajectory.stop_reason} ({trajectory.confidence}): {guess}")
            for source in trajectory.sources or []:
                print(f"   {citation(source)}", flush=True)
