"""Brings a folder's corpus up to date."""

import hashlib
import os
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from grepseek.cache import cache_dir
from grepseek.corpus.documents import manifest
from grepseek.corpus.documents.manifest import Entry, Stamp, stamp_of
from grepseek.corpus.documents.passages import is_built_corpus
from grepseek.corpus.documents.readers import NOT_A_DOCUMENT, Reading, read_file
from grepseek.errors import GrepSeekError
from grepseek.files import replacing, sole_writer
from grepseek.progress import progress_bar
from grepseek.search.folder_walk import list_files, real_folder
from grepseek.search.sketch_file import sketch_paths

_MOST_PDF_READERS = 8


@dataclass(frozen=True, slots=True)
class Build:
    corpus: Path
    files: int
    """That have passages in the corpus."""
    passages: int
    read: int
    """Files that were new or changed."""
    problems: list[tuple[str, str]]
    """Each file that was not read in full, and why. Those that are no documents come last."""


def build_corpus(
    folder: str | os.PathLike[str], out: str | os.PathLike[str] | None = None, fields: Sequence[str] = ()
) -> Build:
    """Cut a folder's documents into passages, reading only the files that have changed.

    Builds of one corpus take turns. Files that could not be read are in the result's `problems`.

    Args:
        folder: The documents. Hidden files and those that .gitignore names are left out.
        out: The corpus file to write. By default it is in the cache, where `open_corpus(folder)` finds it.
        fields: Those to keep of each CSV or JSONL record, in place of all. It needs `out`.

    Example:
        build = build_corpus("notes", "notes.jsonl")
        print(build.passages, build.problems)
    """
    if fields and out is None:
        raise GrepSeekError("--fields needs --out, since the cached corpus has every field")
    root = real_folder(folder)
    out = None if out is None else _checked_target(Path(out))
    state = cache_dir() / "documents" / hashlib.sha256(os.fsencode(out or root)).hexdigest()[:32]
    state.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the user's text
    corpus, settings = out or state / "corpus.jsonl", {"folder": str(root), "fields": list(fields)}
    with sole_writer(state, wait=True):
        listing = list_files(root)
        own = {str(corpus), f"{corpus}.sketch", f"{corpus}.sketch.part"}
        stamps = {name: stamp_of(path) for name in listing.files if (path := f"{root}/{name}") not in own}
        known = manifest.load(state / "manifest.json", settings, corpus)
        entries = known or {}
        changed = [
            name for name, stamp in stamps.items() if name not in entries or entries[name].stamp != stamp
        ]
        if known is None or changed or len(known) != len(stamps):
            _let_clock_pass([stamps[name] for name in changed])
            with closing(_read_in_order(root, changed, fields)) as readings:
                entries = _write(corpus, stamps, entries, set(changed), readings)
            manifest.save(state / "manifest.json", settings, corpus, entries)
            _renew_sketch(corpus)
    problems = listing.left_out | {name: entry.problem for name, entry in entries.items() if entry.problem}
    return Build(
        corpus,
        files=sum(entry.passages > 0 for entry in entries.values()),
        passages=sum(entry.passages for entry in entries.values()),
        read=len(changed),
        problems=sorted(problems.items(), key=lambda problem: (problem[1] == NOT_A_DOCUMENT, problem[0])),
    )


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


def _read_in_order(root: Path, names: list[str], fields: Sequence[str]) -> Generator[Reading, None, None]:
    """PDFs are read ahead, in their own processes. For the rest, threads would only contend."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_PDF_READERS))
    try:
        ahead = {name: pool.submit(read_file, root, name) for name in names if name.lower().endswith(".pdf")}
        with progress_bar("reading", len(names), "file", delay=1, leave=False) as bar:
            for name in names:
                yield ahead.pop(name).result() if name in ahead else read_file(root, name, fields)
                bar.update()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _write(
    corpus: Path,
    stamps: Mapping[str, Stamp],
    old: Mapping[str, Entry],
    changed: set[str],
    readings: Iterator[Reading],
) -> dict[str, Entry]:
    """An unchanged file's lines are copied from the last corpus."""
    starts = dict(zip(old, accumulate((entry.size for entry in old.values()), initial=0), strict=False))
    entries = {}
    with replacing(corpus) as file, (corpus if old else Path(os.devnull)).open("rb") as last:
        for name, stamp in stamps.items():
            if name in changed:
                reading = next(readings)
                size = file.write(b"".join(reading.lines))
                entries[name] = Entry(
                    [0] if reading.passing else stamp, size, len(reading.lines), reading.problem
                )
            else:
                last.seek(starts[name])
                file.write(last.read(old[name].size))
                entries[name] = old[name]
    return entries


def _renew_sketch(corpus: Path) -> None:
    if any(path.exists() for path in sketch_paths(corpus)):
        from grepseek.search.corpus import Corpus  # a build that has no sketch need not load the engine

        with Corpus(corpus) as opened:
            opened.build_sketch()
