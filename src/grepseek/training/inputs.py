"""What a cold start and training have in common: a corpus, questions, and the paper's format."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from grepseek.agent.settings import Settings
from grepseek.errors import GrepSeekError
from grepseek.runs.benchmarks import BENCHMARKS
from grepseek.runs.question_sets import Questions, QuestionSet, benchmark_sets
from grepseek.runs.questions import WHERE_GOLD_GOES, Question, read_questions
from grepseek.search.folder_walk import Locations, as_list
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


def check_outside_corpus(folder: Path, corpus: Searcher | Locations) -> None:
    if isinstance(corpus, str | os.PathLike | Sequence):
        sources = as_list(corpus)
    else:
        sources = [path for path, _ in describe(corpus).sources]
    for source in sources:
        if folder.resolve().is_relative_to(Path(source).expanduser().resolve()):
            raise GrepSeekError(
                f"{folder} is inside the corpus, where its questions and answers would be searched too: "
                "choose an --out-dir elsewhere"
            )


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


def scored_questions(questions: Questions, encoding: str | None = None) -> list[Question]:
    """Those of every set. At least one has a gold answer."""
    asked = [question for each in training_sets(questions, encoding=encoding) for question in each.questions]
    if not any(question.golden_answers for question in asked):
        raise GrepSeekError(
            f"none of the questions has a gold answer, so there is nothing to reward; {WHERE_GOLD_GOES}"
        )
    return asked
