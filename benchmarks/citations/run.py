"""How many false claims the check of citations flags, and how many true ones.

python -m benchmarks.citations.run [--misses] [CLAIMS]

Each row has a `question`, its `passages` (`number`, `title` and `text`), an `answer` that cites them,
whether that `is_true`, and the `kind` of claim that it is.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from grepseek.agent.evidence.citations import check_citations


def problems_of(row: dict[str, Any]) -> list[str]:
    shown = {passage["number"]: passage for passage in row["passages"]}
    _, faults = check_citations(row["answer"], shown, [row["question"]])
    return [fault["problem"] for fault in faults]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("claims", nargs="?", type=Path, default=Path(__file__).with_name("claims.jsonl"))
    parser.add_argument("--misses", action="store_true", help="also list the claims that were judged wrongly")
    args = parser.parse_args()
    rows = [json.loads(line) for line in args.claims.read_bytes().splitlines() if line.strip()]
    checked = [(row, problems_of(row)) for row in rows]
    for is_true, name in ((False, "False"), (True, "True")):
        group = [(row, problems) for row, problems in checked if row["is_true"] == is_true]
        if not group:
            continue
        flagged = sum(bool(problems) for _, problems in group)
        print(f"{name} claims flagged: {flagged} of {len(group)} ({flagged / len(group):.1%})")
        for row, problems in group:
            if args.misses and bool(problems) == is_true:
                print(f"  {row['kind']}: {row['answer']}", *problems, sep="\n      ")


if __name__ == "__main__":
    main()
