"""Opens whatever a location names: a file, a folder, a search server or Ray shards."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from grepseek import search
from grepseek.base import GrepSeekError, check_encoding, setting
from grepseek.search import Globs, Locations, OpenCorpus, as_globs, as_list, chosen_roots, roots_of

_SERVER = re.compile(r"https?://|unix:")
_SHARDS = re.compile(r"shards:(?P<count>[1-9][0-9]{0,4}):(?P<path>.+)", re.DOTALL)


def open_corpus(
    location: Locations,
    *,
    raw: bool = False,
    sketch: bool = True,
    build_sketch: bool = False,
    encoding: str | None = None,
    exclude: Globs = (),
    include: Globs = (),
    watch: bool = False,
    wait: bool = True,
    on_progress: Callable[[int, int], None] | None = None,
) -> OpenCorpus:
    """Open a corpus, wherever it is. Close it, or use it in a `with` block.

    Args:
        location: A folder of documents, one document such as a PDF, or a list of folders and files.
            Or a file with one passage a line, a search server (`http://HOST:PORT` or
            `unix:SOCKET`), or Ray shards (`shards:N:PATH`).
        raw: Run commands on the bytes of a folder's files, and not on their text.
        sketch: Use a file's sketch, the index that `grepseek index` builds, if it has one.
        build_sketch: Build the sketch in the background, which pays in long runs. Searches scan meanwhile.
        encoding: That of the documents that are not UTF-8 and have no byte-order mark, such as "cp1252".
        exclude: Globs of files and folders to leave out, as in a .gitignore, besides your config file's.
        include: Globs of those to search though they would be left out: a hidden, ignored or dependency
            folder, say, or a file of credentials. It narrows nothing.
        watch: Follow changes to the documents, so that each command sees them as they are then.
        wait: If false, documents are read in the background. Until that ends, a search uses those that
            are ready, and its notice says how many that is.
        on_progress: Is told how many documents have been read, and of how many, whenever some are.

    Example:
        with grepseek.open_corpus("notes") as corpus:
            print(corpus.run('rg -i -F "lease" corpus.jsonl | head -n 3').stdout.decode())
    """
    check_locations(locations := as_list(location))
    encoding = check_encoding(encoding)
    first = locations[0]
    # Each kind is imported only when it is asked for, so that none pays for another's libraries.
    if raw:
        from grepseek.search import Folder

        if encoding is not None:
            raise GrepSeekError(
                f"{setting('raw', True)} converts nothing, so it cannot go with {setting('encoding')}"
            )
        folder = Folder(locations, sketch=sketch, exclude=exclude, include=include)
        if build_sketch:
            folder.build_sketch_in_background()
        return folder
    if is_server(first):
        from grepseek.corpus.remote.client import connect

        _refuse_globs(
            exclude or include, "a search server chooses its own files. Give them to `grepseek serve`"
        )
        return connect(first)
    if first.startswith("shards:"):
        count, path = _read_shards(first)
        from grepseek.search import ShardedCorpus

        if not are_documents([path], encoding):
            return ShardedCorpus(_file_of_lines(path, exclude or include), count, sketch=sketch)
        from grepseek.corpus.documents.build import build_corpus
        from grepseek.corpus.documents.report import report_build
        from grepseek.corpus.documents.sharded_documents import ShardedDocuments

        build = build_corpus(
            path, encoding=encoding, exclude=exclude, include=include, on_progress=on_progress
        )
        report_build(build, path)
        return ShardedDocuments(build, count, sketch=sketch, encoding=encoding)
    if are_documents(locations, encoding):
        from grepseek.corpus.documents.document_corpus import DocumentCorpus

        corpus: DocumentCorpus | search.Corpus = DocumentCorpus(
            chosen_roots(locations, exclude, include),
            watch=watch,
            sketch=sketch,
            encoding=encoding,
            on_progress=on_progress,
            typed=locations,
            exclude=as_globs(exclude),
            wait=wait,
        )
    else:
        corpus = search.Corpus(_file_of_lines(first, exclude or include), sketch=sketch)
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
    """Whether passages are to be cut from them."""
    path = Path(locations[0]).expanduser()
    if len(locations) > 1 or path.is_dir():
        return True
    from grepseek.corpus.documents.lone_file import has_a_passage_a_line

    return path.is_file() and os.access(path, os.R_OK) and not has_a_passage_a_line(path, encoding)


def _file_of_lines(location: str, globs: Globs) -> Path:
    from grepseek.base import cache_entries
    from grepseek.corpus.documents.lone_file import warn_if_misread

    if (path := Path(location).expanduser()).is_file() and os.access(path, os.R_OK):
        _refuse_globs(globs, f"{path} is one file, with a passage on each line")
        warn_if_misread(path)
    cache_entries()  # It drops those that are no longer wanted.
    return path


def _refuse_globs(globs: Globs, why: str) -> None:
    if globs:
        raise GrepSeekError(
            f"{setting('exclude')} and {setting('include')} choose among a folder's files, and {why}"
        )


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
