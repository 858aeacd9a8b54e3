"""Takes text that a user has deleted out of the cache, whichever way of opening their folder put it there."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from grepseek import _native
from grepseek.base import (
    CACHED_CORPUS,
    FILE_RECORD,
    Busy,
    Manifest,
    StoredLines,
    cache_entries,
    delete,
    is_held,
    load_manifest,
    partial_path,
    paths_in,
    replacing,
    save_manifest,
    sole_writer,
    stamp_of,
)
from grepseek.search.selection.folder_walk import Root
from grepseek.search.tree.cache import PackCache

_log = logging.getLogger(__name__)


def purge_cache(roots: Sequence[Root], own: Path, seen: _native.Files | None = None) -> None:
    """Purge each entry that has files of these roots, but the caller's `own`, and drop unwanted entries.

    An edited file counts as deleted. `seen` are the roots' files, if they have just been looked at.
    An entry that is being built is left to its builder, and one that a run is searching is left for later.
    """
    paths, entries = [root.path for root in roots], cache_entries()
    for entry in entries:
        if entry.folder != own and any(map(entry.overlaps, paths)):
            with purging(entry.folder):
                if entry.kind == "documents":
                    _purge_documents(entry.folder, paths, seen)
                elif entry.kind == "trees":
                    PackCache(entry.folder, entry.sources).scrub_what_has_changed(paths)
    if any(entry.kind == "shards" for entry in entries):
        cache_entries()  # They may be copies of a corpus that has just been purged.


@contextmanager
def purging(entry: Path) -> Iterator[None]:
    """A purge that fails does not stop a search. An entry that is busy or gone needs no warning."""
    try:
        with suppress(Busy, FileNotFoundError):
            yield
    except OSError as error:
        _log.warning("could not take deleted text out of %s: %s", entry, error.strerror)


def _purge_documents(folder: Path, within: list[Path], seen: _native.Files | None) -> None:
    corpus, record = folder / CACHED_CORPUS, folder / FILE_RECORD
    is_whole = not partial_path(corpus).exists()
    if is_whole and not corpus.exists():
        return  # Its corpus is a file of the user's own.
    if is_whole and record.exists() and not _native.changed_files(record.read_bytes(), within, seen):
        return
    with sole_writer(folder):
        if is_held(folder):
            return
        stored = load_manifest(folder)
        if not (stored and stored.describes(corpus) and record.exists()):
            delete(folder)
            return
        recorded = record.read_bytes()
        changed = set(_native.changed_files(recorded, within, seen))
        files = enumerate(zip(stored.files, paths_in(recorded), strict=True))
        paths = {name: path for at, (name, path) in files if at not in changed}
        for derived in (record, *folder.glob(f"{CACHED_CORPUS}.sketch*")):
            derived.unlink()
        with corpus.open("rb") as old, replacing(corpus) as new:
            copy = StoredLines(stored.files, old).copier(new)
            kept = {name: copy(name) for name in paths}
        save_manifest(folder, Manifest(stored.settings, stamp_of(corpus), kept), paths.values())
