"""Builds a corpus file's sketch ahead of its searches."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from grepseek.search.corpus import Corpus
from grepseek.search.sketch_file import newest_sketch


@dataclass(frozen=True, slots=True)
class Index:
    sketch: Path
    sketch_bytes: int
    indexed_bytes: int
    """Of the corpus. 0 if the sketch was up to date."""
    seconds: float


def index_corpus(path: str | os.PathLike[str], *, progress: bool = False) -> Index:
    """Build the file's sketch or bring it up to date, and say where it is and what that took."""
    started = time.perf_counter()
    with Corpus(path) as corpus:
        indexed = corpus.build_sketch(progress=progress)
    sketch = newest_sketch(corpus.path)
    return Index(sketch, sketch.stat().st_size, indexed, time.perf_counter() - started)
