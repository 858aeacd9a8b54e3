"""Takes text that a user has deleted out of the cache, whichever way of opening their folder put it there."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from grepseek import _native
from grepseek.base import Busy, GrepSeekError, cache_entries, delete, is_held, sole_writer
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
                    _purge_documents(entry.folder, entry.sources, paths, seen)
                elif entry.kind == "trees":
                    PackCache(entry.folder, entry.sources).scrub_what_has_changed(paths, seen)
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
    except GrepSeekError as error:
        _log.warning("could not take deleted text out of %s: %s", entry, error)


def _purge_documents(
    folder: Path, sources: Mapping[Path, str], within: list[Path], seen: _native.Files | None
) -> None:
    from grepseek.search.documents.store import DocumentStore  # Most raw folders have no such entry.

    def has_changed() -> bool:
        return bool(_native.changed_files(store.records.joined_sources(), within, seen))

    def changed() -> list[bytes]:
        known = store.records.sources()
        places = _native.changed_files(b"".join(known.values()), within, seen)
        return list(map(list(known).__getitem__, places))

    store = DocumentStore(folder)
    with closing(store.records):
        if (state := store.state()) is None or state.is_unfinished or has_changed():
            with sole_writer(folder):
                if is_held(folder):
                    return
                if (state := store.state()) is None:
                    delete(folder)
                    return
                if store.needs_repair(state) or store.is_from_another_boot(state):
                    store.repair()
                with store.writing():
                    store.forget(store.records.with_keys(changed()))
    if store.index.exists() and not is_held(folder):
        PackCache(store.index, sources).scrub_what_has_changed(within, seen)
