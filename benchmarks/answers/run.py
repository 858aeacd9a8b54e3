"""Asks a general model a set of questions, and prints each answer with its sources and its time.

    python -m benchmarks.answers.run SET [--model NAME] [--only N ...]

`tuning` is the model-written folder beside this file, and the only set that a prompt may be fitted to.
`household` and `guides` are asked with citations, and a reader judges each answer. `nq` and `hotpotqa` get
short answers, which are scored. `household` is timed as whole commands, and the rest with the model loaded.
Run it again after a stop, and it carries on.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import fmean, median

from benchmarks.ranking.corpora import Corpora
from grepseek import Agent, open_corpus
from grepseek.evaluation.scoring import token_f1
from grepseek.runs.folder import JsonRow, read_rows

_SAMPLED = {"guides": 25, "nq": 30, "hotpotqa": 30}
_SCORED = ("nq", "hotpotqa")
_HERE = Path(__file__).parent


def questions_of(name: str, shared: Path) -> list[JsonRow]:
    if name in _SAMPLED:
        path = "aws-docs/questions.jsonl" if name == "guides" else f"questions/{name}/dev.jsonl"
        return Random(name).sample(list(read_rows(shared / "data" / path)), _SAMPLED[name])
    table = _HERE / "questions.tsv" if name == "tuning" else shared / "documents/household.tsv"
    rows = (line.split("\t") for line in table.read_text(encoding="utf-8").splitlines())
    return [{"question": question, "golden_answers": [answer]} for question, answer, *_ in rows]


def asker(name: str, model: str, corpora: Corpora) -> Callable[[str], JsonRow]:
    if name == "household":
        folder = corpora.shared / "documents/household"
        command = [sys.executable, "-m", "grepseek", "ask", "--cite", "--json", "--model", model]
        return lambda question: json.loads(
            subprocess.run([*command, "--corpus", folder, question], capture_output=True).stdout
        )
    if name in _SCORED:
        corpus = corpora.wikipedia()
    else:
        corpus = open_corpus(_HERE / "folder" if name == "tuning" else corpora.guides_folder)
    agent = Agent(corpus, model, cite=name not in _SCORED, assist=True, rerank=True)
    return lambda question: agent.ask(question).to_row()


def show(number: int, row: JsonRow) -> None:
    print(f"{number}. {row['question']} ({row['seconds']:.0f} s)")
    print(f"   gold: {row['golden_answers']} {row.get('metadata', {}).get('supporting_files', '')}")
    results = [turn["tool_result"] for turn in row["turns"] if turn["role"] == "tool"]
    for command in [result["command"] for result in results if result["command"]][1:]:
        print(f"   $ {command}")
    sources = [each.get("file") or each["title"] for each in row["sources"] or []]
    print(f"   answer: {row['prediction']} {sources}")
    for fault in row["citation_faults"]:
        print(f"   not verified: {fault['problem']}")
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=["tuning", "household", *_SAMPLED])
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--only", type=int, nargs="+", help="the numbers of the questions to ask")
    parser.add_argument("--out-dir", type=Path, default=Path("runs/answers"))
    args = parser.parse_args()
    args.out_dir.mkdir(parents=True, exist_ok=True)
    corpora = Corpora(Path(os.environ.get("GREPSEEK_SHARED", "../shared")), args.out_dir)
    path = args.out_dir / f"{args.set}-{Path(args.model).name}.jsonl"
    done = {row["question"]: row for row in read_rows(path)} if path.exists() else {}
    ask, rows = asker(args.set, args.model, corpora), []
    for number, asked in enumerate(questions_of(args.set, corpora.shared), 1):
        if args.only and number not in args.only:
            continue
        if (row := done.get(asked["question"])) is None:
            started = time.perf_counter()
            row = {**ask(asked["question"]), **asked, "seconds": time.perf_counter() - started}
            with path.open("a", encoding="utf-8") as file:
                print(json.dumps(row), file=file)
        rows.append(row)
        show(number, row)
    print(f"\nMedian time: {median(row['seconds'] for row in rows):.1f} s")
    print(f"Searched on: {sum(row['n_tool_calls'] > 1 for row in rows)} of {len(rows)}")
    if args.set in _SCORED:
        print(f"F1: {fmean(token_f1(row['prediction'], row['golden_answers']) for row in rows):.3f}")


if __name__ == "__main__":
    main()
