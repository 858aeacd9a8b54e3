"""What a benchmark's figures depend on."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from grepseek import _native
from grepseek.base import GrepSeekError
from grepseek.search.bench.oracle import run_oracle
from grepseek.search.file.corpus import Corpus
from grepseek.search.sandbox.workspace import search_path


@dataclass(frozen=True, slots=True)
class Conditions:
    corpus_bytes: int
    threads: int
    ripgrep: str
    """Its name and version."""


def check_conditions(path: str | os.PathLike[str]) -> Conditions:
    """Raises `GrepSeekError` if there is nothing to time, or nothing to compare with."""
    ripgrep = ripgrep_version()
    with Corpus(path, sketch=False) as corpus:
        size = corpus.describe().size
    if not size:
        raise GrepSeekError(f"{corpus.path} is empty, so there is nothing to time")
    return Conditions(size, _native.threads(), ripgrep)


def ripgrep_version() -> str:
    if not shutil.which("rg", path=search_path()):
        raise GrepSeekError("the benchmark compares with ripgrep, and there is no rg on PATH")
    return run_oracle("rg --version", Path("/")).stdout.decode().splitlines()[0]
