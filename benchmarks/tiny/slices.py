"""Which of the train questions each stage gets. No question is in two slices."""

import json
from collections.abc import Iterable
from pathlib import Path
from random import Random

from grepseek.runs.folder import JsonRow, read_rows
from grepseek.text.passage import Passage

# A two-hop trajectory costs more tokens, and PopQA's questions follow a few templates.
# Nothing is trained on "validation". The "grpo" slices are kept for reinforcement learning.
# The passages that support an "absent" slice are taken out of the corpus.
# SQuAD's are one-hop questions with capitals, as people type them. NQ's have none.
SLICES = {
    "nq": {
        "validation": 50,
        "grpo": 110,
        "grpo-absent": 20,
        "absent": 150,
        "wikipedia": 980,
        "guides-absent": 15,
    },
    "popqa": {"validation": 30, "grpo": 60, "grpo-absent": 8, "absent": 50, "wikipedia": 290, "exact": 60},
    "hotpotqa": {"validation": 70, "grpo": 220, "grpo-absent": 22, "absent": 120, "wikipedia": 1200},
    "2wikimultihopqa": {"wikipedia": 120},
    "squad": {"wikipedia": 150, "exact": 200, "guides-absent": 15},
}
_GUIDE_QUESTIONS = Path(__file__).with_name("guide_questions.jsonl")
"""Model-written. An answer is a `span` of a passage's text, and none is in a file that is measured on."""


def slices(questions: Path) -> dict[str, dict[str, list[JsonRow]]]:
    """For each slice, the rows of each set."""
    parts: dict[str, dict[str, list[JsonRow]]] = {}
    for name, sizes in SLICES.items():
        rows = list(read_rows(questions / name / "train.jsonl"))
        Random(name).shuffle(rows)
        for part, size in sizes.items():
            parts.setdefault(part, {})[name], rows = rows[:size], rows[size:]
    return parts


def unanswerable(rows: Iterable[JsonRow]) -> list[JsonRow]:
    return [row | {"golden_answers": [], "metadata": {"type": "unanswerable"}} for row in rows]


def write_without_support(corpus: Path, rows: Iterable[JsonRow], target: Path) -> Path:
    gone = {each for row in rows for each in row["metadata"]["supporting_ids"]}
    kept = (line for line in corpus.read_bytes().splitlines(True) if json.loads(line)["id"] not in gone)
    if not target.exists():
        target.write_bytes(b"".join(kept))
    return target


def guide_questions(guides: Path) -> list[JsonRow]:
    written = list(read_rows(_GUIDE_QUESTIONS))
    wanted = {row["passage"] for row in written}
    with guides.open(encoding="utf-8") as lines:
        passages = {each.id: each for each in map(Passage.parse, lines) if each.id in wanted}
    rows = []
    for row in written:
        passage = passages[row["passage"]]
        fact = passage.text[slice(*row["span"])]
        answer = f"{fact} So {row['verdict']}." if "verdict" in row else fact
        evidence = [{"id": passage.id, "title": passage.title, "text": fact, "fact": fact}]
        rows.append(
            {
                "id": row["id"],
                "question": row["question"],
                "golden_answers": [answer],
                "metadata": {"evidence": evidence},
            }
        )
    return rows


def write_sets(folder: Path, sets: dict[str, list[JsonRow]]) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in sets.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return [folder / f"{name}.jsonl" for name in sets]
