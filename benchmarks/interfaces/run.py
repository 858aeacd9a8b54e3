"""Times every feature through each interface that has it, on a small folder, a large one and a file.

    python -m benchmarks.interfaces.run ../shared /tmp/interfaces [--other OTHER/bin/grepseek]

Each cell is the median over questions that nothing was fitted to, after two others that warm it up.
The shells take turns, question by question. No question is asked twice, so no cache of results helps.
"""

import argparse
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.interfaces import drivers
from benchmarks.interfaces.own_resident import own_resident
from benchmarks.ranking.corpora import Corpora
from benchmarks.tables import heading, milliseconds, row
from grepseek.runs.folder import read_rows

Driver = Callable[[str, Path], AbstractContextManager[drivers.Use | None]]

_WARMING = 2
_INPUTS = ("household", "guides", "wikipedia")
_RUNNING: dict[str, Driver] = {
    "Python": drivers.python,
    "HTTP": drivers.http,
    "MCP": drivers.mcp,
    "The page": drivers.page,
}


def corpus_and_questions(name: str, corpora: Corpora, gigabytes: float | None) -> tuple[Path, list[str]]:
    if name == "household":
        lines = (corpora.shared / "documents/household.tsv").read_text(encoding="utf-8").splitlines()
        return corpora.shared / "documents/household", [line.split("\t")[0] for line in lines]
    questions = "aws-docs/questions.jsonl" if name == "guides" else "questions/nq/dev.jsonl"
    corpus = corpora.guides_folder if name == "guides" else corpora.wikipedia(gigabytes).path
    return corpus, [each["question"] for each in read_rows(corpora.shared / "data" / questions)]


def medians(turns: list[Driver], feature: str, corpus: Path, questions: list[str]) -> list[str]:
    with ExitStack() as running:
        uses = [running.enter_context(driver(feature, corpus)) for driver in turns]
        if None in uses:
            return [""] * len(uses)
        times = [[milliseconds(partial(use, question)) for use in uses] for question in questions]
    return [f"{median(column):,.1f}" for column in zip(*times[_WARMING:], strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folder", type=Path, help="where the corpora and caches are made and kept")
    parser.add_argument("inputs", nargs="*", help=f"any of {', '.join(_INPUTS)} (default: all)")
    parser.add_argument("--other", type=Path, help="the grepseek program of another installation")
    parser.add_argument("--gb", type=float, help="the size of wikipedia (default: 33 MB)")
    parser.add_argument("--count", type=int, default=9, help="questions for each cell")
    args = parser.parse_intermixed_args()
    corpora = Corpora(args.shared.absolute(), args.folder.absolute())
    corpora.folder.mkdir(parents=True, exist_ok=True)
    logging.getLogger("grepseek").setLevel(logging.ERROR)

    shells: dict[str, Driver] = {
        "Shell": drivers.shell,
        "Shell, no resident": partial(drivers.shell, GREPSEEK_KEEP_WARM="0"),
    }
    other = partial(drivers.shell, program=args.other, GREPSEEK_CACHE=str(corpora.folder / "other-cache"))
    with own_resident(corpora.folder / "cache"):
        for name in args.inputs or _INPUTS:
            corpus, questions = corpus_and_questions(name, corpora, args.gb)
            asked = questions[: _WARMING + args.count]
            # A file has one sketch, which the other may not read. `benchmarks.race` gives it its own.
            racing = shells | ({"The other's shell": other} if args.other and corpus.is_dir() else {})
            groups = [list(racing.values()), *([driver] for driver in _RUNNING.values())]
            heading(f"Median ms on {name}", *racing, *_RUNNING)
            for feature in drivers.FEATURES:
                row(feature, *(cell for turns in groups for cell in medians(turns, feature, corpus, asked)))


if __name__ == "__main__":
    main()
