"""Opens whatever `--corpus` names: a file, a folder, a search server or Ray shards."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grepseek.errors import GrepSeekError
from grepseek.search.corpus import Corpus
from grepseek.search.result import Searcher

_SERVER = re.compile(r"https?://|unix:")
_SHARDS = re.compile(r"shards:(?P<count>[1-9][0-9]{0,4}):(?P<path>.+)", re.DOTALL)


@contextmanager
def open_location(
    location: str | os.PathLike[str], *, sketch: bool = True, long_running: bool = False, raw: bool = False
) -> Iterator[Searcher]:
    """Open a path, `http://HOST:PORT`, `unix:SOCKET` or `shards:N:PATH`.

    A long-running user also builds the sketch, scanning meanwhile. A server looks after its own.
    A folder's documents are searched as passages, or with `raw` as the files that they are.
    """
    location = os.fspath(location)
    # Imported here, so that the layers below serving load none of it unless it is asked for.
    if raw:
        from grepseek.search.folder import Folder

        with Folder(location) as folder:
            yield folder
    elif is_server(location):
        from grepseek.serving.client import connect

        with connect(location) as client:
            yield client
    elif location.startswith("shards:"):
        count, path = _read_shards(location)
        from grepseek.serving.shards.corpus import ShardedCorpus

        with ShardedCorpus(corpus_file(path), count, sketch=sketch) as shards:
            yield shards
    else:
        with Corpus(corpus_file(location), sketch=sketch) as corpus:
            if long_running:
                corpus.build_sketch_in_background()
            yield corpus


def corpus_file(location: str | os.PathLike[str]) -> Path:
    """The file itself, or a folder's corpus in the cache, brought up to date."""
    path = Path(location).expanduser()
    if not os.fspath(location):
        raise GrepSeekError("the corpus's path is empty")
    if path.is_dir():
        from grepseek.corpus.documents.report import cached_corpus

        return cached_corpus(path)
    if path.suffix.lower() in (".pdf", ".docx"):
        raise GrepSeekError(f"{path} is a document, not a corpus. Give the folder that holds it.")
    return path


def is_server(location: str) -> bool:
    return _SERVER.match(location) is not None


def absolute_location(location: str | os.PathLike[str]) -> str:
    """The same location, written so that a process in another folder can open it."""
    location = os.fspath(location)
    if location.startswith("unix:"):
        return f"unix:{_absolute(location.removeprefix('unix:'))}"
    if location.startswith("shards:"):
        count, path = _read_shards(location)
        return f"shards:{count}:{_absolute(path)}"
    return location if is_server(location) else str(_absolute(location))


def _read_shards(location: str) -> tuple[int, str]:
    found = _SHARDS.fullmatch(location)
    if found is None:
        raise GrepSeekError(f"{location!r} is not shards:N:PATH, such as shards:4:corpus.jsonl")
    return int(found["count"]), found["path"]


def _absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()
