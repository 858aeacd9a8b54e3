"""What a cold start and training have in common: a corpus, questions, and the paper's format."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from grepseek.agent.settings import Settings
from grepseek.errors import GrepSeekError
from grepseek.runs.benchmarks import BENCHMARKS
from grepseek.runs.question_sets import Questions, QuestionSet, benchmark_sets
from grepseek.runs.questions import read_questions
from grepseek.search.folder_walk import Locations
from grepseek.search.result import Searcher, describe
from grepseek.serving.location import open_corpus

StrPath = str | os.PathLike[str]

PAPER_FORMAT = Settings(tool_format="text", results_role="tool", guided=False, cite=False)
"""The only format that is taught. It is laid over the user's settings, so nothing else can be resolved."""


def opened(
    corpus: Searcher | Locations, *, sketch: bool, long_running: bool, encoding: str | None
) -> AbstractContextManager[Searcher]:
    """A corpus of passages. One that the caller opened is left open."""
    if isinstance(corpus, str | os.PathLike | Sequence):
        return open_corpus(corpus, sketch=sketch, build_sketch=long_running, encoding=encoding)
    if describe(corpus).raw:
        raise GrepSeekError("training needs passages: open the corpus without raw=True")
    return nullcontext(corpus)


def training_sets(questions: Questions, *, encoding: str | None = None) -> list[QuestionSet]:
    """A benchmark's name means its train split, and a file's set is called by its path."""
    sets = []
    for each in [questions] if isinstance(questions, str | os.PathLike | QuestionSet) else questions:
        if isinstance(each, QuestionSet):
            sets.append(each)
        elif isinstance(each, str) and each in ("all", *BENCHMARKS):
            sets += benchmark_sets(each, "train")
        else:
            sets.append(QuestionSet(os.fspath(each), read_questions(each, encoding=encoding)))
    if not sets:
        raise GrepSeekError("no questions were given")
    return sets
