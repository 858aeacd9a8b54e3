"""What a cold start and training have in common: a corpus, questions, and the paper's format."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from grepseek.base import GrepSeekError
from grepseek.corpus import open_corpus
from grepseek.models import Settings
from grepseek.runs import BENCHMARKS, WHERE_GOLD_GOES, Question, Questions, QuestionSet, benchmark_sets
from grepseek.search import Globs, Locations, OpenCorpus, Searcher, as_corpus

StrPath = str | os.PathLike[str]

PAPER_FORMAT = Settings(
    tool_format="text", results_role="tool", general=False, cite=False, rerank=False, opens_with_find=False
)
"""The only format that is taught. It is laid over the user's settings, so nothing else can be resolved."""


def open_passages(
    corpus: Searcher | Locations,
    sketch: bool,
    encoding: str | None,
    exclude: Globs,
    include: Globs,
    *,
    build_sketch: bool = True,
) -> AbstractContextManager[OpenCorpus]:
    """A corpus of passages, as `open_corpus` opens it. One that the caller opened is left open."""
    if isinstance(corpus, str | os.PathLike | Sequence):
        options: dict[str, Any] = {"encoding": encoding, "exclude": exclude, "include": include}
        return open_corpus(corpus, sketch=sketch, build_sketch=build_sketch, **options)
    if (searcher := as_corpus(corpus)).describe().raw:
        raise GrepSeekError("training needs passages: open the corpus without raw=True")
    if exclude or include:
        raise GrepSeekError("the corpus is already open: give exclude and include to open_corpus")
    return nullcontext(searcher)


def training_sets(questions: Questions, *, encoding: str | None = None) -> list[QuestionSet]:
    """A benchmark's name means its train split, and a file's set is called by its path."""
    sets = []
    for each in [questions] if isinstance(questions, str | os.PathLike | QuestionSet) else questions:
        if isinstance(each, QuestionSet):
            sets.append(each)
        elif isinstance(each, str) and each in ("all", *BENCHMARKS):
            sets += benchmark_sets(each, "train")
        else:
            sets.append(QuestionSet.of_file(os.fspath(each), each, encoding))
    if not sets:
        raise GrepSeekError("no questions were given")
    return sets


def scored_questions(questions: Questions, encoding: str | None = None) -> list[Question]:
    """Those of every set. At least one has a gold answer."""
    asked = [question for each in training_sets(questions, encoding=encoding) for question in each.questions]
    if not any(question.golden_answers for question in asked):
        raise GrepSeekError(
            f"none of the questions has a gold answer, so there is nothing to reward; {WHERE_GOLD_GOES}"
        )
    return asked
