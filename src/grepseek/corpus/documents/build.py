"""Brings the corpus of some folders and files up to date."""

import io
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import astuple, replace
from itertools import count
from pathlib import Path
from typing import Any

from grepseek.base import (
    CACHED_CORPUS,
    FILE_RECORD,
    Busy,
    GrepSeekError,
    Manifest,
    ManifestEntry,
    Stamp,
    StoredLines,
    cache_entries,
    check_encoding,
    entry_folder,
    is_held,
    load_manifest,
    make_entry,
    partial_path,
    progress_bar,
    replacing,
    respelled,
    save_manifest,
    setting,
    sole_writer,
    stamp_of,
)
from grepseek.corpus.documents.document import ReadOptions
from grepseek.corpus.documents.read_ahead import reading_ahead
from grepseek.corpus.documents.readers.file_types import is_prose
from grepseek.corpus.documents.report import Build
from grepseek.search import (
    REDACTABLE,
    Globs,
    Identity,
    Listing,
    Locations,
    Root,
    Why,
    as_globs,
    choices_of,
    chosen_roots,
    credentials_in,
    identity_of_documents,
    is_sketch,
    list_files,
    purge_cache,
    sketch_paths,
    stamps_of,
    warn_of_idle_excludes,
)
from grepseek.text import is_built_corpus

OnProgress = Callable[[int, int], None]


def build_corpus(
    folder: Locations,
    out: str | os.PathLike[str] | None = None,
    fields: Sequence[str] = (),
    *,
    encoding: str | None = None,
    exclude: Globs = (),
    include: Globs = (),
    on_progress: OnProgress | None = None,
) -> Build:
    """Cut documents into passages, reading only the files that have changed.

    Builds of one corpus take turns. Files that could not be read are in the result's `problems`.

    Args:
        folder: A folder, a file, or a list of either.
        out: The corpus file to write. By default it is in the cache, where `open_corpus(folder)` finds it.
        fields: Those to keep of each CSV, XLSX or JSONL record, in place of all. It needs `out`.
        encoding: That of the text files that are not UTF-8 and have no byte-order mark, such as "cp1252".
        exclude, include: As for `open_corpus`.
        on_progress: Is told how many files have been read, and of how many.

    Example:
        build = build_corpus(["notes", "lease.pdf"], "notes.jsonl")
        print(build.passages, build.problems)
    """
    if fields and out is None:
        raise GrepSeekError(
            f"{setting('fields')} needs {setting('out')}, since the cached corpus has every field"
        )
    roots = chosen_roots(folder, exclude, include)
    options = ReadOptions(list(fields), check_encoding(encoding))
    build = build_roots(roots, options, on_progress, None if out is None else _checked_target(Path(out)))
    warn_of_idle_excludes(as_globs(exclude), build.left_out)
    return build


def build_roots(
    roots: Sequence[Root], options: ReadOptions, on_progress: OnProgress | None, out: Path | None = None
) -> Build:
    key = [out] if out else [options.encoding, *map(astuple, roots)]
    spare, may_try_again = 0, True
    while True:
        try:
            return _build_in(entry_folder("documents", *key, spare), roots, options, on_progress, out)
        except Busy:  # A run is searching that entry, which must stay as it is.
            spare += 1
        except FileNotFoundError:  # The cache may be deleted at any time.
            if not may_try_again:
                raise
            may_try_again = False


def _build_in(
    state: Path, roots: Sequence[Root], options: ReadOptions, on_progress: OnProgress | None, out: Path | None
) -> Build:
    sources = {root.path: root.name for root in roots}
    corpus = out or state / CACHED_CORPUS
    settings = {
        "roots": [str(path) for path in sources],
        "fields": list(options.fields),
        "encoding": options.encoding,
        "out": out is not None,
    }
    with ExitStack() as held:
        try:
            held.enter_context(sole_writer(state, wait=True))
            make_entry(state, sources, choices=choices_of(roots, options.encoding))
            partial_path(corpus).unlink(missing_ok=True)
            unwritable = None
        except FileNotFoundError:
            raise
        except OSError as error:
            unwritable = error  # A cache that is up to date needs no lock.
        listing = list_files(roots)
        own = {str(corpus), f"{corpus}.sketch", f"{corpus}.sketch.part"}
        paths = {name: path for name, path in listing.files.items() if path not in own}
        stamps = dict(zip(paths, stamps_of(list(paths.values())), strict=True))
        known = _stored(state, corpus, settings, held)
        earlier = known or _of_another_choice(sources, settings, held)
        entries = dict(earlier.files)
        changed = {
            name: Path(listing.files[name])
            for name, stamp in stamps.items()
            if (entry := entries.get(name)) is None
            or entry.stamp != stamp
            or entry.is_asked_for != (name in listing.asked_for)
        }
        if known is None or changed or len(entries) != len(stamps):
            if is_held(state):
                raise Busy(f"a run is searching {state}")
            if unwritable is not None:
                raise GrepSeekError(
                    f"the documents must be read, and the cache {state} cannot be written "
                    f"({unwritable.strerror}). GREPSEEK_CACHE can name another folder"
                )
            _let_clock_pass([stamps[name] for name in changed])
            (state / FILE_RECORD).unlink(missing_ok=True)
            entries = _write(corpus, listing, stamps, earlier, changed, options, on_progress)
            save_manifest(
                state, Manifest(settings, stamp_of(corpus), entries), None if out else paths.values()
            )
            _renew_sketch(corpus)
        stamp = stamp_of(corpus)
    purge_cache(roots, state)

    def find_identity() -> Identity:
        kept = {name: entry.stamp for name, entry in entries.items() if entry.passages or not entry.left_out}
        return identity_of_documents(
            {name: listing.files[name] for name in kept}, options.encoding or "", kept
        )

    unread = {name: respelled(entry.problem) for name, entry in entries.items() if entry.problem}
    problems = listing.problems | unread
    secret = {name: entry.left_out for name, entry in entries.items() if entry.left_out}
    return Build(
        corpus,
        with_passages=[name for name, entry in entries.items() if entry.passages],
        passages=sum(entry.passages for entry in entries.values()),
        read=len(changed),
        problems=sorted(problems.items(), key=lambda problem: (problem[1] == Why.NotADocument, problem[0])),
        new_problems=frozenset(problems if not earlier.files else problems.keys() & changed.keys()),
        left_out=sorted((listing.left_out | secret).items()),
        stamp=stamp,
        documents=stamps,
        roots=roots,
        find_identity=find_identity,
    )


def _stored(state: Path, corpus: Path, settings: Mapping[str, Any], held: ExitStack) -> StoredLines | None:
    """None unless the manifest describes this very corpus, built with these settings."""
    with suppress(OSError):
        file = held.enter_context(corpus.open("rb"))
        stored = load_manifest(state)
        if stored and stored.settings == settings and stored.describes(file.fileno()):
            return StoredLines(stored.files, file)
    return None


def _of_another_choice(
    sources: Mapping[Path, str], settings: Mapping[str, Any], held: ExitStack
) -> StoredLines:
    """Leaving out one more file must not cost the reading of all the others."""
    for entry in cache_entries():
        is_alike = entry.kind == "documents" and entry.sources == sources
        if is_alike and (stored := _stored(entry.folder, entry.folder / CACHED_CORPUS, settings, held)):
            return stored
    return StoredLines({}, io.BytesIO())


def _checked_target(out: Path) -> Path:
    out = out.expanduser().resolve()
    if out.exists():
        if not out.is_file():
            raise GrepSeekError(f"{out} is not a file; name the corpus to write, such as corpus.jsonl")
        with out.open("rb") as file:
            start = file.readline(1 << 14)
        if start and not is_built_corpus(start):
            raise GrepSeekError(
                f"{out} exists and was not built from a folder; remove it, or name another file"
            )
    out.parent.mkdir(parents=True, exist_ok=True)
    return out


def _let_clock_pass(stamps: list[Stamp]) -> None:
    """Wait until a further write would get another timestamp, or else the next run could miss it."""
    newest = max((stamp[-1] for stamp in stamps if stamp), default=0)
    tick = 0.02 if newest % 10**9 else 2.0  # FAT counts in pairs of seconds
    if 0 <= (age := time.time() - newest / 1e9) < tick:
        time.sleep(tick - age)


def _write(
    corpus: Path,
    listing: Listing,
    stamps: Mapping[str, Stamp],
    earlier: StoredLines,
    changed: Mapping[str, Path],
    options: ReadOptions,
    on_progress: OnProgress | None,
) -> dict[str, ManifestEntry]:
    """An unchanged file's lines are copied from the earlier corpus."""
    secret = _credentials({name: path for name, path in changed.items() if name not in listing.asked_for})
    wanted = {name: path for name, path in changed.items() if name not in secret}
    options = replace(options, with_secrets=sorted(listing.asked_for & wanted.keys()))
    sizes = {name: stamps[name][0] if stamps[name] else 0 for name in wanted}
    entries, done = {}, count()
    with (
        reading_ahead(wanted, sizes, options) as read,
        progress_bar("reading", len(wanted), "file", delay=1, leave=False) as bar,
        replacing(corpus) as file,
    ):
        copy = earlier.copier(file)
        for name, stamp in stamps.items():
            if name in secret:
                entries[name] = ManifestEntry(stamp, left_out=secret[name])
            elif name in wanted:
                if on_progress is not None:
                    on_progress(next(done), len(wanted))
                outcome = read(name, file)
                bar.update()
                found = outcome.size, outcome.passages, outcome.problem, outcome.left_out
                stamp = [0] if outcome.passing else stamp
                entries[name] = ManifestEntry(stamp, *found, is_asked_for=name in listing.asked_for)
            else:
                entries[name] = copy(name)
    return entries


def _credentials(files: Mapping[str, Path]) -> dict[str, Why]:
    """A guide or a message that has a key in it is still read, and its reader takes the key out."""
    verdicts = zip(files, credentials_in(list(files.values())), strict=True)
    found = {name: Why[code] for name, code in verdicts if code}
    return {name: why for name, why in found.items() if not (why in REDACTABLE and is_prose(name))}


def _renew_sketch(corpus: Path) -> None:
    if any(map(is_sketch, sketch_paths(corpus))):
        from grepseek.search import Corpus

        with Corpus(corpus) as opened:
            opened.build_sketch()
