"""Brings the corpus of some folders and files up to date."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, count
from pathlib import Path
from typing import BinaryIO

from grepseek.cache import cache_dir
from grepseek.corpus.documents import manifest
from grepseek.corpus.documents.document import ReadOptions
from grepseek.corpus.documents.manifest import Entry, Stamp, stamp_of
from grepseek.corpus.documents.read_ahead import reading_ahead
from grepseek.corpus.documents.readers import NOT_A_DOCUMENT, Reading
from grepseek.decoding import check_encoding
from grepseek.errors import GrepSeekError
from grepseek.files import copy_bytes, replacing, sole_writer
from grepseek.progress import progress_bar
from grepseek.search.folder_walk import Locations, Root, list_files, roots_of
from grepseek.search.passage import is_built_corpus
from grepseek.search.sketch_file import sketch_paths

OnProgress = Callable[[int, int], None]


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
    new_problems: frozenset[str] = frozenset()
    """The names among them that the last build did not report."""


def build_corpus(
    folder: Locations,
    out: str | os.PathLike[str] | None = None,
    fields: Sequence[str] = (),
    *,
    encoding: str | None = None,
    on_progress: OnProgress | None = None,
) -> Build:
    """Cut documents into passages, reading only the files that have changed.

    Builds of one corpus take turns. Files that could not be read are in the result's `problems`.

    Args:
        folder: A folder, a file, or a list of either. A folder's hidden and ignored files are left out.
        out: The corpus file to write. By default it is in the cache, where `open_corpus(folder)` finds it.
        fields: Those to keep of each CSV, XLSX or JSONL record, in place of all. It needs `out`.
        encoding: That of the text files that are not UTF-8 and have no byte-order mark, such as "cp1252".
        on_progress: Is told how many files have been read, and of how many.

    Example:
        build = build_corpus(["notes", "lease.pdf"], "notes.jsonl")
        print(build.passages, build.problems)
    """
    if fields and out is None:
        raise GrepSeekError("--fields needs --out, since the cached corpus has every field")
    roots, options = roots_of(folder), ReadOptions(list(fields), check_encoding(encoding))
    out = None if out is None else _checked_target(Path(out))
    state = _state_folder(roots, out, options.encoding)
    corpus = out or state / "corpus.jsonl"
    settings = {
        "roots": [str(root.path) for root in roots],
        "fields": options.fields,
        "encoding": options.encoding,
    }
    with sole_writer(state, wait=True):
        listing = list_files(roots)
        own = {str(corpus), f"{corpus}.sketch", f"{corpus}.sketch.part"}
        stamps = {name: stamp_of(path) for name, path in listing.files.items() if path not in own}
        known = manifest.load(state / "manifest.json", settings, corpus)
        entries = known or {}
        changed = {
            name: Path(listing.files[name])
            for name, stamp in stamps.items()
            if name not in entries or entries[name].stamp != stamp
        }
        if known is None or changed or len(known) != len(stamps):
            _let_clock_pass([stamps[name] for name in changed])
            with _reading(changed, stamps, options, on_progress) as read:
                entries = _write(corpus, stamps, entries, changed, read)
            manifest.save(state / "manifest.json", settings, corpus, entries)
            _renew_sketch(corpus)
    problems = listing.left_out | {name: entry.problem for name, entry in entries.items() if entry.problem}
    return Build(
        corpus,
        files=sum(entry.passages > 0 for entry in entries.values()),
        passages=sum(entry.passages for entry in entries.values()),
        read=len(changed),
        problems=sorted(problems.items(), key=lambda problem: (problem[1] == NOT_A_DOCUMENT, problem[0])),
        new_problems=frozenset(problems if known is None else problems.keys() & changed.keys()),
    )


def _state_folder(roots: Sequence[Root], out: Path | None, encoding: str | None) -> Path:
    names: list[Path | str] = [out] if out else [*(root.path for root in roots), *filter(None, [encoding])]
    state = cache_dir() / "documents" / hashlib.sha256(b"\0".join(map(os.fsencode, names))).hexdigest()[:32]
    state.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the user's text
    return state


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


@contextmanager
def _reading(
    files: Mapping[str, Path],
    stamps: Mapping[str, Stamp],
    options: ReadOptions,
    on_progress: OnProgress | None,
) -> Iterator[Callable[[str, BinaryIO], Reading]]:
    def read_and_count(name: str, out: BinaryIO) -> Reading:
        if on_progress is not None:
            on_progress(next(done), len(files))
        reading = read(name, out)
        bar.update()
        return reading

    done, sizes = count(), {name: stamps[name][0] if stamps[name] else 0 for name in files}
    with (
        reading_ahead(files, sizes, options) as read,
        progress_bar("reading", len(files), "file", delay=1, leave=False) as bar,
    ):
        yield read_and_count


def _write(
    corpus: Path,
    stamps: Mapping[str, Stamp],
    old: Mapping[str, Entry],
    changed: Mapping[str, Path],
    read: Callable[[str, BinaryIO], Reading],
) -> dict[str, Entry]:
    """An unchanged file's lines are copied from the last corpus."""
    starts = dict(zip(old, accumulate((entry.size for entry in old.values()), initial=0), strict=False))
    entries = {}
    with replacing(corpus) as file, (corpus if old else Path(os.devnull)).open("rb") as last:
        for name, stamp in stamps.items():
            if name in changed:
                reading = read(name, file)
                stamp = [0] if reading.passing else stamp
                entries[name] = Entry(stamp, reading.size, reading.passages, reading.problem)
            else:
                last.seek(starts[name])
                copy_bytes(last, file, old[name].size)
                entries[name] = old[name]
    return entries


def _renew_sketch(corpus: Path) -> None:
    if any(path.exists() for path in sketch_paths(corpus)):
        from grepseek.search.corpus import Corpus  # a build that has no sketch need not load the engine

        with Corpus(corpus) as opened:
            opened.build_sketch()
