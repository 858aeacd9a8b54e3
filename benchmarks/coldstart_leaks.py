"""Look for leaks in a cold start, by other means than its verifier. It imports nothing from grepseek.

    python benchmarks/coldstart_leaks.py runs/coldstart QUESTIONS.jsonl...

Secrets come from the question files, not from the run: every gold answer, every answer in a
decomposition and every supporting title. The exit status is 1 if anything is found.
"""

import argparse
import json
import re
import shlex
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]

_TURN = re.compile(r"<think>(.*)</think>\s*<(tool_call|answer)>(.*)</\2>", re.S)


def plain(text: str) -> str:
    """Lower-case words with no accents, each between spaces."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text).replace("\\n", " ")
    letters = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return " " + "".join(f"{word} " for word in re.findall(r"[^\W_]+", letters.casefold()))


def secrets_of(question: Row) -> set[str]:
    metadata = question.get("metadata") or {}
    names = [
        *question["golden_answers"],
        *(step["answer"] for step in metadata.get("decomposition") or ()),
        *(re.sub(r" \(.*\)$", "", title) for title in metadata.get("supporting_titles") or ()),
    ]
    return {plain(name) for name in names} - {" ", " yes ", " no "}


def patterns_of(command: str) -> list[str]:
    words = shlex.split(re.sub(r"\| *head -n \d+$", "", command))
    syntax = ("rg", "grep", "corpus.jsonl", "|")
    return [word for word in words if word not in syntax and not re.fullmatch(r"-[a-zA-Z]", word)]


def findings(row: Row, question: Row) -> Iterator[tuple[str, str]]:
    secrets, seen = secrets_of(question), plain(question["question"])
    for message in row["messages"][2:]:
        if message["role"] == "tool":
            seen += plain(re.sub(r'"id": "[^"]*"', "", json.loads(message["content"])["stdout"]))
            continue
        turn = _TURN.fullmatch(message["content"])
        if turn is None:
            yield "unreadable turn", message["content"]
            continue
        reasoning, action, body = turn.groups()
        patterns = patterns_of(json.loads(body)["arguments"]["command"]) if action == "tool_call" else []
        written = [plain(text) for text in (reasoning, *patterns, body if action == "answer" else "")]
        # Spaces are ignored in what was seen: an output's "JayZ" has shown "Jay Z".
        shown = seen.replace(" ", "")
        for secret in secrets:
            if any(secret in text for text in written) and secret.replace(" ", "") not in shown:
                yield "secret before it was shown", secret.strip()
        # A teacher may search by a synonym. Templates have no such excuse.
        if row.get("reasoning") == "templated":
            for word in plain(" ".join(patterns)).split():
                if word not in seen:
                    yield "search word that was never shown", word
            for quotation in re.findall(r'(?:says|read) "([^"]*)"', reasoning):
                if plain(quotation) not in seen:
                    yield "quotation that was never shown", quotation


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("questions", type=Path, nargs="+")
    args = parser.parse_args()
    questions = {row["question"].strip(): row for path in args.questions for row in read(path)}
    by_id = {str(row["id"]): row for path in args.questions for row in read(path)}
    rows = read(args.folder / "sft.jsonl")
    counts: Counter[str] = Counter()
    for row in rows:
        for kind, text in findings(row, by_id.get(row["id"]) or questions[row["question"]]):
            counts[kind] += 1
            print(f"{row['id']}: {kind}: {text!r}")
    print(f"{len(rows)} trajectories, {counts.total()} findings", *counts.items())
    return 1 if counts else 0


if __name__ == "__main__":
    sys.exit(main())
