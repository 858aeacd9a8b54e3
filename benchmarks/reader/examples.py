"""What the reader is trained on: questions beside passages that hold their answers, or that nearly do."""

import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from benchmarks.ranking.corpora import Corpora
from benchmarks.reader.folders import written_folders
from benchmarks.tiny.slices import guide_questions, slices
from grepseek.agent.checking.reading import text_to_read
from grepseek.agent.dialects.brief.dialect import without_verdict
from grepseek.runs.folder import JsonRow
from grepseek.search import OpenCorpus
from grepseek.text import Passage

_MISSES_A_QUESTION = {"nq": 0.9, "popqa": 0.5, "hotpotqa": 0.8, "guides": 0.5}
_SHORTEST_IN_ANY_CASE = 4
"""Letters. "ON" is a name of Ontario."""


class Example(NamedTuple):
    question: str
    text: str
    answers: list[tuple[int, int]]
    """Where the text has an answer, if it has one."""


def examples(corpora: Corpora) -> list[Example]:
    """None comes from a question that the confidence is fitted on."""
    random = Random(0)
    return [*_of_wikipedia(corpora, random), *_of_guides(corpora, random), *_of_folders(corpora, random)]


def _of_wikipedia(corpora: Corpora, random: Random) -> Iterator[Example]:
    corpus, parts = corpora.wikipedia(), slices(corpora.shared / "data/questions")
    with corpus.path.open(encoding="utf-8") as lines:
        passages = {each.id: each for each in map(Passage.parse, lines)}
    for name in ("nq", "popqa", "hotpotqa"):
        for row in [*parts["wikipedia"][name], *parts["exact"].get(name, ())]:
            if row["golden_answers"][0].lower() in ("yes", "no"):
                continue
            # PopQA's second passage is about the answer, and says nothing of the question.
            ids = row["metadata"]["supporting_ids"][: 1 if name == "popqa" else None]
            supporting = [_example(row, passages[each]) for each in ids]
            with_answers = [each for each in supporting if each.answers]
            yield from with_answers[:1]
            if not with_answers or random.random() < _MISSES_A_QUESTION[name]:
                yield from _misses(corpus, row, 1, random, lambda _: False)


def _of_guides(corpora: Corpora, random: Random) -> Iterator[Example]:
    corpus = corpora.guides()
    for row in guide_questions(corpus.path):
        row["golden_answers"] = [without_verdict(row["golden_answers"][0])]
        (passage,) = corpus.passages_around(row["metadata"]["evidence"][0]["id"], 0, 60)
        if (example := _example(row, passage)).answers:
            yield example
        if random.random() < _MISSES_A_QUESTION["guides"]:
            # Another passage of that guide may well say the same in other words.
            guide = passage.file.partition("/")[0]
            yield from _misses(corpus, row, 1, random, lambda hit, guide=guide: hit.file.startswith(guide))


def _of_folders(corpora: Corpora, random: Random) -> Iterator[Example]:
    for _, corpus, rows in written_folders("training", corpora.folder):
        for row in rows:
            if not row["golden_answers"]:
                yield from _misses(corpus, row, 2, random, lambda _: False)
                continue
            hits = corpus.find(row["question"], top=20, paths=[row["file"]]).hits
            in_file = (_example(row, each) for each in [*hits, *corpus.passages(row["file"])])
            yield from [each for each in in_file if each.answers][:1]
            yield from _misses(corpus, row, 1, random, lambda _: False)


def _misses(
    corpus: OpenCorpus, row: JsonRow, count: int, random: Random, is_unfit: Callable[[Passage], bool]
) -> list[Example]:
    """Some of the best passages that lack the answer."""
    hits = (_example(row, hit) for hit in corpus.find(row["question"], top=6).hits if not is_unfit(hit))
    best = [each for each in hits if not each.answers][:2]
    return random.sample(best, min(count, len(best)))


def _example(row: JsonRow, passage: Passage) -> Example:
    text = text_to_read(passage)
    places = [
        place for answer in row["golden_answers"] for place in _places(answer.rstrip(".").split(), text)
    ]
    # A title is read first, but the text says what the answer has to do with the question.
    in_text = [place for place in places if place[0] >= len(text) - len(passage.visible_text)]
    return Example(row["question"], text, sorted(set(in_text or places)))


def _places(words: Sequence[str], text: str) -> list[tuple[int, int]]:
    pattern = r"(?<!\w)(?<!\d[.,])" + r"\s+".join(map(re.escape, words)) + r"(?![.,]\d|\w)"
    flags = re.I if len("".join(words)) >= _SHORTEST_IN_ANY_CASE else 0
    return [found.span() for found in re.finditer(pattern, text, flags)] if words else []
