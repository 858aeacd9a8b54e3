"""Named sets of questions, from files or from the benchmarks."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grepseek.base import GrepSeekError, setting
from grepseek.runs.benchmarks import BENCHMARKS, benchmark_names, load_benchmark
from grepseek.runs.questions import Question, read_questions, select_questions


@dataclass(frozen=True, slots=True)
class QuestionSet:
    name: str
    questions: Sequence[Question]
    split: str | None = None
    """Set for a benchmark, and None for a user's file."""
    file: Path | None = None
    """That they were read from."""

    @classmethod
    def of_file(cls, name: str, file: str | os.PathLike[str], encoding: str | None) -> "QuestionSet":
        return cls(name, read_questions(file, encoding=encoding), file=Path(file).expanduser().absolute())

    @property
    def has_gold(self) -> bool:
        return any(question.golden_answers for question in self.questions)

    def selected(self, *, offset: int, limit: int | None, sample: int | None, seed: int) -> "QuestionSet":
        if kept := select_questions(self.questions, offset=offset, limit=limit, sample=sample, seed=seed):
            return replace(self, questions=kept)
        raise GrepSeekError(
            f"{setting('offset', offset)} leaves none of the {len(self.questions)} questions in {self.name}"
        )


Questions = str | os.PathLike[str] | QuestionSet | Sequence[str | os.PathLike[str] | QuestionSet]
"""One or several of: a file of questions, a benchmark's name, and a set."""


def question_sets(questions: Questions, *, encoding: str | None = None) -> list[QuestionSet]:
    """A file's set is called by its stem, or as in "nq-dev" by its folder too where stems are the same."""
    sources = [questions] if isinstance(questions, str | os.PathLike | QuestionSet) else list(questions)
    if not all(isinstance(each, str | os.PathLike | QuestionSet) for each in sources):
        raise GrepSeekError("questions are given as the path of a file, or as the name of a benchmark")
    stems = [_stem(each) for each in sources if not isinstance(each, QuestionSet)]
    sets = []
    for each in sources:
        if isinstance(each, QuestionSet):
            sets.append(each)
        elif isinstance(each, str) and each in ("all", *BENCHMARKS):
            sets += benchmark_sets(each)
        else:
            folder = f"{Path(each).absolute().parent.name}-" if stems.count(_stem(each)) > 1 else ""
            sets.append(QuestionSet.of_file(folder + _stem(each), each, encoding))
    if not sets:
        raise GrepSeekError("no questions were given")
    if len({each.name for each in sets}) < len(sets):
        raise GrepSeekError("two files of questions have the same name and the same folder name; rename one")
    return sets


def benchmark_sets(names: str, split: str | None = None, *, cache: str | None = None) -> list[QuestionSet]:
    """`names` is "all", or has commas between them. Each is of the paper's split, unless one is named."""
    splits = {name: split or BENCHMARKS[name].split for name in benchmark_names(names)}
    return [QuestionSet(name, load_benchmark(name, each, cache=cache), each) for name, each in splits.items()]


def _stem(path: str | os.PathLike[str]) -> str:
    return Path(path).stem.lstrip(".") or "questions"
