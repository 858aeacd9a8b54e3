"""How right a candidate is, from 0 to 1. It counts as right from a half."""

import re
import zlib
from functools import cache
from pathlib import Path

from grepseek.agent.checking.question import AskedQuestion
from grepseek.agent.checking.reading import Span, has_words, likeness, words_of
from grepseek.evaluation.scoring import token_f1
from grepseek.runs.folder import JsonRow, read_rows
from grepseek.text import figures_in

_SPARE_WORDS = 4
_LONGEST_FIGURE = 6
"""Words. A longer gold answer is an explanation."""


def rightness(span: Span, row: JsonRow) -> float:
    gold = row["golden_answers"]
    if not span.reading.passage.file:
        return token_f1(span.text, gold)
    is_yes_or_no = AskedQuestion(row["question"]).is_yes_or_no
    like = max((likeness(span.words, words_of(each)) for each in gold), default=0)
    if (labelled := _guide_labels().get(row["id"])) is not None:
        return float(like >= 0.8 or any(checksum in _checksums(span, count) for count, checksum in labelled))
    holding = [each for each in gold if has_words(span.text, words_of(each))]
    if is_yes_or_no:
        is_in_the_file = span.reading.passage.file in row.get("metadata", {}).get("supporting_files", ())
        return float(bool(holding) or like >= 0.5 or is_in_the_file)
    if any(_adds_little(span, each) for each in holding):
        return max(like, 0.6)
    # "1 August 2027" has most of the words of "31 August 2027".
    has_its_numbers = any(
        _numbers(span.text) <= _numbers(each) or len(each.split()) > _LONGEST_FIGURE for each in gold
    )
    return like if has_its_numbers else 0


def _adds_little(span: Span, answer: str) -> bool:
    is_short = len(span.words) <= len(words_of(answer)) + _SPARE_WORDS
    return is_short and len(list(span.figures())) <= max(1, len(figures_in(answer)))


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+", " ".join(words_of(text))))


def _checksums(span: Span, count: int) -> set[int]:
    runs = (span.words[start : start + count] for start in range(len(span.words) - count + 1))
    return {zlib.crc32(" ".join(run).encode()) for run in runs}


@cache
def _guide_labels() -> dict[str, list[list[int]]]:
    """The candidates that a model judged right, where the gold answer is a paraphrase.

    Each is known by the count and the checksum of a few of its words, so the guides' text is not copied.
    """
    return {row["id"]: row["right"] for row in read_rows(Path(__file__).with_name("guide_labels.jsonl"))}
