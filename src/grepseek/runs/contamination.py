"""Keeps what a run asks and writes apart from what it searches, where a model would find the gold answers."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from grepseek.base import GrepSeekError, setting
from grepseek.corpus import clean
from grepseek.runs.folder import MANIFEST
from grepseek.runs.named_questions import QuestionSet
from grepseek.search import Corpus, OpenCorpus, quote

_LOGS = (".log", ".out", ".err")
_CHARACTERS_SOUGHT = 60


def keep_questions_out(searcher: OpenCorpus, sets: Iterable[QuestionSet]) -> None:
    """A folder stops searching their files. Any other corpus that holds one is refused."""
    files = {each.file: each for each in sets if each.file is not None and each.questions}
    if searcher.leave_out_questions(list(files)):
        return
    for file, each in files.items():
        if isinstance(searcher, Corpus) and searcher.path.resolve() == file.resolve():
            raise GrepSeekError(f"{file} is both the questions and the corpus")
        if _holds(searcher, file.name, each.questions[0].question):
            raise GrepSeekError(
                f"the corpus holds {file.name}, so the model would be shown the gold answers. "
                f"Serve or build it with {setting('exclude', file.name)}"
            )


def check_run_folder(folder: Path, searcher: OpenCorpus, written: Sequence[str] = ()) -> None:
    """A run's folder is left out of every corpus above it, and must take no document with it.

    If it is the corpus itself, only the folders that are `written` in it are left out.
    """
    if (folder / MANIFEST).exists():
        return
    real, sources = folder.resolve(), _sources(searcher)
    if real in sources:
        for name in written:
            check_run_folder(folder / name, searcher)
    if not any(top in real.parents for top in sources):
        return
    for parent, folders, files in os.walk(folder):
        folders[:] = [
            name for name in folders if not Path(parent, name, MANIFEST).exists() and name[0] != "."
        ]
        for name in files:
            if not (name.startswith(".") or name.endswith(_LOGS)):
                raise GrepSeekError(
                    f"{folder} has documents of the corpus, such as {name}, and a run's folder is never "
                    f"searched: choose another {setting('out_dir')}"
                )


def check_outside_corpus(folder: Path, searcher: OpenCorpus) -> None:
    """For a run that makes its questions from the corpus."""
    if any(map(folder.resolve().is_relative_to, _sources(searcher))):
        raise GrepSeekError(
            f"{folder} is inside the corpus, and questions are kept apart from the documents that they "
            f"were made from: choose another {setting('out_dir')}"
        )


def _sources(searcher: OpenCorpus) -> list[Path]:
    return [Path(path) for path, _ in searcher.describe().sources]


def _holds(searcher: OpenCorpus, name: str, question: str) -> bool:
    """Whether it has a file of this name with this question in it."""
    start = clean(question)[:_CHARACTERS_SOUGHT]
    if searcher.describe().raw:
        # A question file may write a quotation mark or an accent as an escape, and up to five
        # characters after a backslash belong to that escape.
        plain = max(json.dumps(start)[1:-1].split("\\"), key=len)[5:]
        return bool(searcher.run(f"rg -l -F -g {quote(name)} -e {quote(plain)}").stdout)
    named = (
        [file for file in searcher.files() if file.rpartition("/")[2] == name]
        if searcher.holds_files()
        else []
    )
    return any(start in passage.readable() for file in named for passage in searcher.passages(file))
