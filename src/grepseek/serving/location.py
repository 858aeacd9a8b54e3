"""Opens whatever `--corpus` names: a file, a folder, a search server or Ray shards."""

import os
import re
from pathlib import Path

from grepseek.errors import GrepSeekError
from grepseek.search.corpus import Corpus
from grepseek.search.result import OpenSearcher

_SERVER = re.compile(r"https?://|unix:")
_SHARDS = re.compile(r"shards:(?P<count>[1-9][0-9]{0,4}):(?P<path>.+)", re.DOTALL)


def open_corpus(
    location: str | os.PathLike[str], *, raw: bool = False, sketch: bool = True, build_sketch: bool = False
) -> OpenSearcher:
    """Open a corpus, wherever it is. Close it, or use it in a `with` block.

    Args:
        location: A folder of documents, a file with one passage a line, a search server
            (`http://HOST:PORT` or `unix:SOCKET`), or Ray shards (`shards:N:PATH`).
        raw: Run commands on a folder's own files, and not on passages cut from them.
        sketch: Use a file's sketch, the index that `grepseek index` builds, if it has one.
        build_sketch: Build the sketch in the background, which pays in long runs. Searches scan meanwhile.

    Example:
        with grepseek.open_corpus("notes") as corpus:
            print(corpus.run('rg -i -F "lease" corpus.jsonl | head -n 3').stdout.decode())
    """
    if not isinstance(location, str | os.PathLike):
        raise GrepSeekError(f"a corpus is named by one path or address, not by {location!r}")
    location = os.fspath(location)
    # Each kind is imported only when it is asked for, so that none pays for another's libraries.
    if raw:
        from grepseek.search.folder import Folder

        return Folder(location)
    if is_server(location):
        from grepseek.serving.client import connect

        return connect(location)
    if location.startswith("shards:"):
        count, path = _read_shards(location)
        from grepseek.serving.shards.corpus import ShardedCorpus

        return ShardedCorpus(corpus_file(path), count, sketch=sketch)
    corpus = Corpus(corpus_file(location), sketch=sketch)
    if build_sketch:
        corpus.build_sketch_in_background()
    return corpus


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
