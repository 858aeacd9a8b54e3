"""How often a command's output holds a passage that supports the answer.

    python benchmarks/evidence.py CORPUS EVIDENCE.jsonl [--bm25]

Each row of EVIDENCE.jsonl has a `command` and the `supporting_ids` that it should find.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from grepseek import Corpus
from grepseek.evaluation.scoring import bootstrap_interval
from grepseek.progress import progress_bar
from grepseek.search.assist.request import Request, read_request
from grepseek.search.assist.search import Parts, assisted_search
from grepseek.search.assist.source import LocalSource
from grepseek.search.deadline import Deadline
from grepseek.search.execute import Execution
from grepseek.search.mapped_file import MappedFile
from grepseek.search.passage import Passage
from grepseek.search.result import DEFAULT_MAX_BYTES
from grepseek.search.sequence import read_command

Method = Callable[[str], Iterable[str | None]]


def ids_in(stdout: bytes) -> list[str | None]:
    return [Passage.parse(line.decode()).id for line in stdout.split(b"\n") if line]


def request_of(command: str) -> Request:
    return read_request(read_command(command))


def assisted_without(path: Path, part: str) -> Method:
    snapshot = MappedFile(path, use_sketch=True).current()

    def search(command: str) -> list[str | None]:
        execution = Execution(path, snapshot, Deadline(60), DEFAULT_MAX_BYTES)
        parts = Parts(**{part: False})
        return ids_in(assisted_search(LocalSource(execution), request_of(command), execution, parts).stdout)

    return search


def bm25(path: Path) -> Method:
    """bm25s with its defaults, over decoded titles and texts, given the command's words and line count."""
    import bm25s

    ids = []

    def texts() -> Iterator[str]:
        with path.open() as lines, progress_bar("BM25 index", path.stat().st_size, "B") as bar:
            for line in lines:
                passage = Passage.parse(line)
                ids.append(passage.id)
                bar.update(len(line))
                yield passage.readable()

    index = bm25s.BM25()
    index.index(bm25s.tokenize(texts(), stopwords="en", show_progress=False), show_progress=False)

    def search(command: str) -> list[str | None]:
        request = request_of(command)
        text = " ".join(text for term in (*request.subjects, *request.filters) for text in term.texts)
        words = bm25s.tokenize(text, stopwords="en", return_ids=False, show_progress=False)
        found, scores = index.retrieve(words, k=request.keep, show_progress=False)
        return [ids[row] for row, score in zip(found[0], scores[0], strict=True) if score > 0]

    return search


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("evidence", type=Path)
    parser.add_argument("--bm25", action="store_true", help="add BM25, which is slow to build")
    args = parser.parse_args()
    rows = [json.loads(line) for line in args.evidence.read_text().splitlines()]
    corpus = Corpus(args.corpus)
    corpus.build_sketch(progress=True)
    methods: dict[str, Method] = {
        "exact": lambda command: ids_in(corpus.run(command).stdout),
        "assisted": lambda command: ids_in(corpus.run(command, assist=True).stdout),
        **{
            f"assisted, less {part}": assisted_without(corpus.path, part)
            for part in ("spelling", "ranking", "relaxing")
        },
    }
    if args.bm25:
        methods["BM25"] = bm25(corpus.path)
    print("| | Share with evidence | 95% interval | Only this | Only assisted | Mean ms |")
    print("|---" * 6 + "|")
    hits, seconds = {}, {}
    for name, search in methods.items():
        started = time.perf_counter()
        hits[name] = [not set(row["supporting_ids"]).isdisjoint(search(row["command"])) for row in rows]
        seconds[name] = time.perf_counter() - started
    for name, found in hits.items():
        low, high = bootstrap_interval(found)
        pairs = list(zip(found, hits["assisted"], strict=True))
        print(
            f"| {name} | {sum(found) / len(rows):.3f} | {low:.2f} to {high:.2f} "
            f"| {pairs.count((True, False))} | {pairs.count((False, True))} "
            f"| {1000 * seconds[name] / len(rows):.1f} |"
        )


if __name__ == "__main__":
    main()
