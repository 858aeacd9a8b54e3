"""How often ranked search gives a right passage, beside tantivy's BM25.

    python -m benchmarks.ranking.run ../shared /tmp/ranking [words] [commands] [collections] [paraphrases]

It needs 3 GB in that folder.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.ranking.bm25 import Bm25
from benchmarks.ranking.cases import OWN_QUESTIONS, Case, case_of, rows_of, second_hop
from benchmarks.ranking.corpora import Corpora
from benchmarks.tables import heading, row
from grepseek import Corpus
from grepseek.evaluation.scoring import bootstrap_interval
from grepseek.runtime.encoders.cross_encoder import load_cross_encoder
from grepseek.search.assist.request import read_request
from grepseek.search.command.sequence import read_command
from grepseek.text.passage import Passage

Method = Callable[[Case], Iterable[Passage]]
_TOP = 5
_METHODS = ("BM25", "`find --no-rerank`", "`find`")
_COLLECTIONS = ("cacm", "cranfield", "xquad-ar", "xquad-de", "xquad-ru", "xquad-vi", "xquad-zh")
_FILES_SCORED, _PASSAGES_SCORED = 10, 20
_MOST_RERANKED = 240


def in_words(corpora: Corpora) -> None:
    reports = cases_in(OWN_QUESTIONS / "reports.jsonl")
    dev = corpora.shared / "data/questions"
    sets = {
        "AWS guides": (corpora.guides(), cases_in(corpora.shared / "data/aws-docs/questions.jsonl")),
        "NQ dev, 33 MB": (corpora.wikipedia(), cases_in(dev / "nq/dev.jsonl")[:200]),
        "NQ dev, 1 GB": (corpora.wikipedia(1), cases_in(dev / "nq/dev.jsonl")[:200]),
        "AWS guides (fitted)": (corpora.guides(), cases_in(OWN_QUESTIONS / "guides.jsonl")[::2]),
        "3 annual reports (fitted)": (corpora.reports(), reports),
        "72 made from them (fitted)": (corpora.many_reports(), reports),
    }
    heading(f"Right in the top {_TOP}", "Questions", *_METHODS)
    for name, (corpus, cases) in sets.items():
        row(name, len(cases), *(share(cases, method)[0] for method in methods_on(corpus)))


def in_other_words(corpora: Corpora) -> None:
    rows = rows_of(OWN_QUESTIONS / "other_words.jsonl")
    heading(f"Right in the top {_TOP}, with no word shared", "Questions", *_METHODS)
    for name, corpus in {"household": corpora.household(), "guides": corpora.guides()}.items():
        cases = [case_of(one) for one in rows if one["metadata"]["corpus"] == name]
        row(name, len(cases), *(share(cases, method)[0] for method in methods_on(corpus)))


def on_collections(corpora: Corpora) -> None:
    heading(f"nDCG@{_FILES_SCORED}", "Questions", *_METHODS)
    for name in _COLLECTIONS:
        corpus, questions = corpora.collection(name)
        cases = [replace(case, top=_PASSAGES_SCORED) for case in cases_in(questions)]
        *quick, reranked = methods_on(corpus, name.partition("-")[2] or "en")
        # The reranker would take most of an hour over all of XQuAD.
        if len(some := cases[:: -(-len(cases) // _MOST_RERANKED)]) < len(cases):
            row(name, len(cases), *(mean_ndcg(cases, method) for method in quick), "")
        row(name, len(some), *(mean_ndcg(some, method) for method in (*quick, reranked)))


def methods_on(corpus: Corpus, language: str = "en") -> list[Method]:
    ours = (partial(assisted, corpus, asked=True, rerank=rerank) for rerank in (False, True))
    return [partial(by_question, Bm25(corpus.path, language), repeats=True), *ours]


def ndcg(case: Case, passages: Iterable[Passage]) -> float:
    """A file stands where its first passage does."""
    files = list(dict.fromkeys(passage.file for passage in passages))
    gains = [1 / math.log2(place + 2) for place in range(_FILES_SCORED)]
    found = sum(gain for gain, file in zip(gains, files, strict=False) if file in case.files)
    return found / sum(gains[: len(case.files)])


def mean_ndcg(cases: Sequence[Case], method: Method) -> str:
    return f"{statistics.mean(ndcg(case, method(case)) for case in cases):.3f}"


def with_commands(corpora: Corpora) -> None:
    corpus = corpora.wikipedia(1)
    bm25, cases = Bm25(corpus.path), cases_in(corpora.shared / "commands/evidence.jsonl")
    heading(f"{len(cases)} commands at 1 GB", "Share with evidence", "Mean ms")
    for name, method in {
        "Exact": lambda case: passages_in(corpus.run(case.command).stdout),
        "Assisted, with no question": partial(assisted, corpus),
        "Assisted, given the question": partial(assisted, corpus, asked=True),
        "The same, reranked": partial(assisted, corpus, asked=True, rerank=True),
        "BM25, given the command's words": partial(by_command, bm25),
        "BM25, given the question": partial(by_question, bm25),
    }.items():
        row(name, *share(cases, method))

    paths = sorted((corpora.shared / "data/questions").glob("*/dev.jsonl"))
    hops = [case for path in paths for case in map(second_hop, rows_of(path)) if case]
    heading(f"{len(hops)} second hops, with head -n 1", "Share with the second passage", "Mean ms")
    for name, method in {
        "With no question": partial(assisted, corpus),
        "Given the question": partial(assisted, corpus, asked=True),
        "The same, reranked": partial(assisted, corpus, asked=True, rerank=True),
        "The same, told what was shown": partial(assisted, corpus, asked=True, rerank=True, told=True),
        "BM25, given the question": partial(by_question, bm25),
    }.items():
        row(name, *share(hops, method))


def assisted(
    corpus: Corpus, case: Case, *, asked: bool = False, rerank: bool = False, told: bool = False
) -> list[Passage]:
    question, shown = case.question * asked, case.shown * told
    return passages_in(case.search(corpus, question, shown, rerank).stdout)


def by_question(bm25: Bm25, case: Case, *, repeats: bool = False) -> list[Passage]:
    keep = read_request(read_command(case.command)).keep if case.command else case.top
    return bm25.search(case.question, keep, repeats=repeats)


def by_command(bm25: Bm25, case: Case) -> list[Passage]:
    request = read_request(read_command(case.command))
    texts = (text for term in (*request.subjects, *request.filters) for text in term.texts)
    return bm25.search(" ".join(texts), request.keep)


def share(cases: Sequence[Case], method: Method) -> tuple[str, str]:
    """With its 95% interval, and then the mean time."""
    started = time.perf_counter()
    hits = [any(map(case.is_right, method(case))) for case in cases]
    seconds = time.perf_counter() - started
    low, high = bootstrap_interval(hits)
    return f"{statistics.mean(hits):.3f} ({low:.2f} to {high:.2f})", f"{1000 * seconds / len(cases):.1f}"


def cases_in(path: Path) -> list[Case]:
    return list(map(case_of, rows_of(path)))


def passages_in(stdout: bytes) -> list[Passage]:
    return [Passage.parse(line.decode()) for line in stdout.split(b"\n") if line]


def main() -> None:
    tables = {
        "words": in_words,
        "commands": with_commands,
        "collections": on_collections,
        "paraphrases": in_other_words,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("folder", type=Path, help="where the corpora are made and kept")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)} (default: all)")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    load_cross_encoder()  # A search would go on without it.
    for name in args.tables or tables:
        tables[name](Corpora(args.shared, args.folder))


if __name__ == "__main__":
    main()
