"""Searches whose right passages are known."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from grepseek.search.assist.wording import Wording
from grepseek.search.command.parsing import quote
from grepseek.search.interface import OpenCorpus
from grepseek.search.query import DEFAULT_TOP, BestPassages, Focus, Query
from grepseek.search.result import Result
from grepseek.text.passage import Passage
from grepseek.text.spelling import fold

OWN_QUESTIONS = Path(__file__).with_name("questions")
_WORD = re.compile(r"\w[\w'’.-]*\w|\w")


@dataclass(frozen=True)
class Case:
    question: str
    command: str = ""
    """Empty for a search in plain words."""
    ids: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    pages: tuple[tuple[str, int], ...] = ()
    shown: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    top: int = DEFAULT_TOP

    def search(
        self, corpus: OpenCorpus, question: str, shown: Sequence[str] = (), rerank: bool = False
    ) -> Result:
        focus = Focus.of(question, shown, rerank)
        return corpus.search(Query(self.command or BestPassages(self.top), assist=True, focus=focus))

    def is_right(self, passage: Passage) -> bool:
        return (
            passage.id in self.ids or passage.file in self.files or (passage.file, passage.page) in self.pages
        )


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def case_of(row: dict[str, Any]) -> Case:
    """From a row of a question file, or of evidence.jsonl."""
    labels = row.get("metadata", row)
    return Case(
        row["question"],
        row.get("command", Case.command),
        tuple(labels.get("supporting_ids", ())),
        tuple(labels.get("supporting_files", row.get("files", ()))),
        tuple(map(tuple, labels.get("supporting_pages", ()))),
        answers=tuple(row.get("golden_answers", ())),
    )


def second_hop(row: dict[str, Any]) -> Case | None:
    """A search for the name that the first hop gave, which the first hop's passage holds too."""
    labels = row["metadata"]
    steps = labels.get("decomposition", [])
    if not len(steps) == len(labels["supporting_ids"]) == len(labels["supporting_titles"]) == 2:
        return None
    if fold(bridge := steps[0]["answer"]) in fold(row["question"]) or fold(bridge) != fold(_name(labels, 1)):
        return None
    first, second = labels["supporting_ids"]
    return Case(row["question"], _command(bridge, [], 1), (second,), shown=(first,))


def guessed_command(row: dict[str, Any], rng: random.Random) -> Case:
    """One that a model might write for the question, good or bad. No passage is looked at."""
    case, labels = case_of(row), row["metadata"]
    tokens = _WORD.findall(case.question)
    counted = {word for word, _ in Wording(case.question).compiled.words()}
    words = [token for token in tokens if fold(token) in counted and len(token) > 3] or tokens
    kind = rng.random()
    if kind < 0.7 and (titles := labels.get("supporting_titles")):
        chosen = rng.randrange(len(titles))
        subject = _name(labels, chosen)
        if len(titles) == len(case.ids) and fold(subject) not in fold(case.question):
            # A later hop is for the passage on its own subject, and not for the one that led to it.
            case = replace(case, ids=case.ids[chosen : chosen + 1])
        if kind < 0.15:
            subject = max(subject.split(), key=len).strip(",:")
    elif kind < 0.85:
        subject = rng.choice(words)
    else:
        start = rng.randrange(max(1, len(tokens) - 1))
        subject = " ".join(tokens[start : start + rng.choice([2, 3])])
    others = sorted({word.lower() for word in words if fold(word) not in fold(subject)})
    filters = rng.sample(others, min(len(others), rng.choice([0, 0, 1, 1, 1, 2])))
    return replace(case, command=_command(subject, filters, rng.choice([1, 3, 5, 8, 10, 15])))


def training_rows(questions: Path, evidence: Path) -> Iterator[dict[str, Any]]:
    """Of the Wikipedia train files, less any question that the benchmark has."""
    measured = {row["question"] for row in rows_of(evidence)}
    for path in sorted(questions.glob("*/train.jsonl")):
        rows = [row for row in rows_of(path) if row["question"] not in measured]
        # Most of SQuAD's were written beside their passage, and repeat its words.
        yield from rows[:: 8 if path.parent.name == "squad" else 1]


def _name(labels: dict[str, Any], index: int) -> str:
    return re.sub(r" \(.*\)$", "", labels["supporting_titles"][index])


def _command(subject: str, filters: list[str], keep: int) -> str:
    stages = [f"rg -F -e {quote(subject)} corpus.jsonl", *(f"rg -i -F -e {quote(word)}" for word in filters)]
    return " | ".join([*stages, f"head -n {keep}"])
