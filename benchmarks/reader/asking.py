"""The model's searches and proposals for the questions that the confidence is fitted to."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from benchmarks.ranking.cases import OWN_QUESTIONS
from benchmarks.ranking.corpora import Corpora
from benchmarks.reader.folders import written_folders
from benchmarks.tiny.slices import slices, unanswerable, write_without_support
from benchmarks.tiny.table import SETS
from grepseek import Agent, open_corpus
from grepseek.agent.checking.passages import further_passages, passages_found
from grepseek.agent.checking.question import AskedQuestion
from grepseek.base import progress_bar
from grepseek.models import DEFAULT_MODEL, Settings
from grepseek.runs.folder import JsonRow, read_rows
from grepseek.search import DEFAULT_TIMEOUT, OpenCorpus

_HELD_OUT = ("validation", "grpo", "grpo-absent", "absent")
"""Neither the model nor the reader has been shown the answers of these slices."""
_MOST_A_SET, _WITHOUT_SUPPORT_A_SET, _ON_GUIDES = 330, 50, 300


def asked(corpora: Corpora) -> dict[str, list[JsonRow]]:
    """By set. After a stop it carries on."""
    (folder := corpora.folder / "proposals").mkdir(exist_ok=True)
    return {
        name: _ask(corpus, rows, folder / f"{name}.jsonl") for name, corpus, rows in question_sets(corpora)
    }


def question_sets(corpora: Corpora) -> Iterator[tuple[str, OpenCorpus, list[JsonRow]]]:
    parts, wikipedia = slices(corpora.shared / "data/questions"), corpora.wikipedia()
    held_out = {name: [row for part in _HELD_OUT for row in parts[part][name]] for name in SETS}
    for name, rows in held_out.items():
        yield name, wikipedia, rows[:_MOST_A_SET]
    absent = [row for rows in held_out.values() for row in rows[:_WITHOUT_SUPPORT_A_SET]]
    with open_corpus(
        write_without_support(wikipedia.path, absent, corpora.folder / "absent.jsonl")
    ) as corpus:
        yield "absent", corpus, unanswerable(absent)
    with open_corpus(corpora.guides_folder) as corpus:
        yield "guides", corpus, list(read_rows(OWN_QUESTIONS / "guides.jsonl"))[:_ON_GUIDES]
    yield from written_folders("confidence", corpora.folder)


def _ask(corpus: OpenCorpus, rows: list[JsonRow], path: Path) -> list[JsonRow]:
    done = list(read_rows(path)) if path.exists() else []
    if len(done) < len(rows):
        unchecked = Settings(checks_support=False, rerank=True)
        agent = Agent(corpus, DEFAULT_MODEL).with_settings(stored=unchecked)
        with (
            path.open("a", encoding="utf-8") as file,
            progress_bar(path.stem, len(rows) - len(done), "question") as bar,
        ):
            for row in rows[len(done) :]:
                trajectory = agent.ask(row["question"])
                passages = passages_found(trajectory)
                passages += further_passages(
                    AskedQuestion(row["question"]), passages, corpus, DEFAULT_TIMEOUT, None
                )
                run = {"proposal": trajectory.answer, "searches": len(trajectory.searches)}
                done.append(row | run | {"passages": list(map(asdict, passages))})
                print(json.dumps(done[-1]), file=file, flush=True)
                bar.update()
    size = corpus.describe().size
    return [row | {"corpus_bytes": size} for row in done]
