"""What a benchmark's figures depend on."""

import os
import shutil
from dataclasses import dataclass

from grepseek import _native
from grepseek.errors import GrepSeekError
from grepseek.search.bench.oracle import run_oracle
from grepseek.search.corpus import Corpus
from grepseek.search.sandbox import search_path


@dataclass(frozen=True, slots=True)
class Conditions:
    corpus_bytes: int
    threads: int
    ripgrep: str
    """Its name and version."""


def check_conditions(path: str | os.PathLike[str]) -> Conditions:
    """Raises `GrepSeekError` if there is nothing to time, or nothing to compare with."""
    if not shutil.which("rg", path=search_path()):
        raise GrepSeekError("the benchmark compares with ripgrep, and there is no rg on PATH")
    with Corpus(path, sketch=False) as corpus:
        size = corpus.describe().size
    if not size:
        raise GrepSeekError(f"{corpus.path} is empty, so there is nothing to time")
    ripgrep = run_oracle("rg --version", corpus.path.parent).stdout.decode().splitlines()[0]
    return Conditions(size, _native.threads(), ripgrep)
