"""Builds a corpus file's sketch, or a folder's index, ahead of its searches."""

import time
from dataclasses import dataclass
from pathlib import Path

from grepseek.base import GrepSeekError, setting
from grepseek.search.file.corpus import Corpus
from grepseek.search.file.sketch_file import newest_sketch
from grepseek.search.selection.folder_walk import Globs, Locations, as_list
from grepseek.search.tree.folder import Folder


@dataclass(frozen=True, slots=True)
class Index:
    sketch: Path
    """For a raw folder, the folder in the cache that holds its index."""
    sketch_bytes: int
    indexed_bytes: int
    """Of the corpus. 0 if the sketch was up to date."""
    seconds: float


def index_corpus(
    path: Locations, *, raw: bool = False, exclude: Globs = (), include: Globs = (), progress: bool = False
) -> Index:
    """Build a file's sketch or bring it up to date, and say where it is and what that took.

    With `raw`, it is the index of a folder's own files, or of several folders that are searched together.
    Searches use it if they have the same `exclude` and `include`.
    """
    started = time.perf_counter()
    if raw:
        with Folder(path, exclude=exclude, include=include) as folder:
            indexed, cache = folder.build_sketch(progress=progress), folder.index_folder
        size = sum(each.stat().st_size for each in cache.iterdir())
        return Index(cache, size, indexed, time.perf_counter() - started)
    path, *others = as_list(path)
    if others:
        raise GrepSeekError(f"only {setting('raw', True)} indexes several paths together")
    if exclude or include:
        raise GrepSeekError(
            f"{setting('exclude')} and {setting('include')} choose among a folder's "
            f"files, so here they need {setting('raw', True)}"
        )
    with Corpus(path) as corpus:
        indexed = corpus.build_sketch(progress=progress)
    sketch = newest_sketch(corpus.path)
    return Index(sketch, sketch.stat().st_size, indexed, time.perf_counter() - started)
