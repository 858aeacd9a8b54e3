"""Opens whatever `--corpus` names: a file, a folder, a search server or Ray shards."""

import codecs
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from grepseek.decoding import Undecodable, check_encoding, open_text
from grepseek.errors import GrepSeekError
from grepseek.search.folder_walk import Locations, as_list, roots_of
from grepseek.search.result import OpenSearcher

_log = logging.getLogger(__name__)
_SERVER = re.compile(r"https?://|unix:")
_SHARDS = re.compile(r"shards:(?P<count>[1-9][0-9]{0,4}):(?P<path>.+)", re.DOTALL)


def open_corpus(
    location: Locations,
    *,
    raw: bool = False,
    sketch: bool = True,
    build_sketch: bool = False,
    encoding: str | None = None,
    watch: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
) -> OpenSearcher:
    """Open a corpus, wherever it is. Close it, or use it in a `with` block.

    Args:
        location: A folder of documents, one document such as a PDF, or a list of folders and files.
            Or a text file with one passage a line, a search server (`http://HOST:PORT` or
            `unix:SOCKET`), or Ray shards (`shards:N:PATH`).
        raw: Run commands on a folder's own files, and not on passages cut from them.
        sketch: Use a file's sketch, the index that `grepseek index` builds, if it has one.
        build_sketch: Build the sketch in the background, which pays in long runs. Searches scan meanwhile.
        encoding: That of the documents that are not UTF-8 and have no byte-order mark, such as "cp1252".
        watch: Follow changes to the documents, so that each command sees them as they are then.
        on_progress: Is told how many documents have been read, and of how many, whenever some are.

    Example:
        with grepseek.open_corpus("notes") as corpus:
            print(corpus.run('rg -i -F "lease" corpus.jsonl | head -n 3').stdout.decode())
    """
    check_locations(locations := as_list(location))
    check_encoding(encoding)
    first = locations[0]
    # Each kind is imported only when it is asked for, so that none pays for another's libraries.
    if raw:
        from grepseek.search.folder import Folder

        if encoding is not None:
            raise GrepSeekError("--raw converts nothing, so it cannot go with --encoding")
        folder = Folder(locations, sketch=sketch)
        if build_sketch:
            folder.build_sketch_in_background()
        return folder
    if is_server(first):
        from grepseek.serving.client import connect

        return connect(first)
    if first.startswith("shards:"):
        count, path = _read_shards(first)
        from grepseek.serving.shards.corpus import ShardedCorpus

        return ShardedCorpus(_corpus_file([path], encoding, on_progress), count, sketch=sketch)
    from grepseek.search.corpus import Corpus

    if watch and are_documents(locations, encoding):
        from grepseek.corpus.documents.watched_corpus import WatchedCorpus

        corpus: Corpus = WatchedCorpus(locations, sketch=sketch, encoding=encoding, on_progress=on_progress)
    else:
        corpus = Corpus(_corpus_file(locations, encoding, on_progress), sketch=sketch)
    if build_sketch:
        corpus.build_sketch_in_background()
    return corpus


def check_locations(locations: list[str]) -> None:
    if len(locations) > 1:
        for location in locations:
            if is_server(location) or location.startswith("shards:"):
                raise GrepSeekError(f"{location} cannot be searched together with another corpus")
        roots_of(locations)


def are_documents(locations: list[str], encoding: str | None = None) -> bool:
    """Whether passages are to be cut from them. A lone text file is searched as it is, if it can be."""
    from grepseek.corpus.documents.readers import MOST_TEXT_MB, is_document

    path = Path(locations[0]).expanduser()
    if len(locations) > 1 or path.is_dir() or (is_document(path) and path.exists()):
        return True
    if encoding is None or not path.is_file() or path.stat().st_size > MOST_TEXT_MB * 10**6:
        return False
    try:
        with open_text(path) as text:
            return not text.encoding.startswith("utf-8")
    except Undecodable:
        return True


def _warn_unless_utf8(path: Path) -> None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(1 << 16)
            try:
                codecs.getincrementaldecoder("utf-8")().decode(start)
            except UnicodeDecodeError:
                _log.warning("%s is not UTF-8, so searches may miss its text. Name its --encoding", path)


def _corpus_file(
    locations: list[str], encoding: str | None, on_progress: Callable[[int, int], None] | None
) -> Path:
    """The file itself, or the documents' corpus in the cache, brought up to date."""
    if not are_documents(locations, encoding):
        _warn_unless_utf8(path := Path(locations[0]).expanduser())
        return path
    from grepseek.corpus.documents.build import build_corpus
    from grepseek.corpus.documents.report import report

    build = build_corpus(locations, encoding=encoding, on_progress=on_progress)
    report(build, locations)
    return build.corpus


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
