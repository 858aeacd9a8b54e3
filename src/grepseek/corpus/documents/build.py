"""Makes one file of the passages of some folders and files."""

import filecmp
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from grepseek.base import GrepSeekError, check_encoding, replacing, setting
from grepseek.corpus.documents.report import Build, build_of
from grepseek.corpus.documents.updating import OnProgress, Updater
from grepseek.search import (
    Corpus,
    Globs,
    Locations,
    Root,
    as_globs,
    chosen_roots,
    is_sketch,
    sketch_paths,
    warn_of_idle_excludes,
)
from grepseek.text import is_built_corpus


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

    It waits for all OCR, and builds of one corpus take turns. Files that could not be read are in the
    result's `problems`.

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
    roots, target = (
        chosen_roots(folder, exclude, include),
        None if out is None else _checked_target(Path(out)),
    )
    roots = [_without(target, root) for root in roots] if target else roots
    updater = Updater(roots, fields, check_encoding(encoding), use_pack=not target, on_progress=on_progress)
    with closing(updater):
        updater.update()
        if recognition := updater.recognition(retries=True):
            updater.recognise(recognition)
        updater.compact()
        updater.purge()
        build = build_of(updater)
        if target is None:
            if state := updater.store.state():
                updater.search.index(updater.search.texts_to_pack(state), lambda _: None)
        else:
            _copy(build.corpus, target)
    warn_of_idle_excludes(as_globs(exclude), build.left_out)
    return replace(build, corpus=target or build.corpus)


def _without(out: Path, root: Root) -> Root:
    """The corpus that is being written is no document."""
    if out == root.path or not out.is_relative_to(root.path):
        return root
    name = re.sub(r"[][{}*?\\]", r"\\\g<0>", str(out.relative_to(root.path)))
    return replace(
        root, exclude=(*root.exclude, *(f"/{name}{end}" for end in ("", ".sketch", ".sketch.part")))
    )


def _copy(corpus: Path, out: Path) -> None:
    """A file that is already the same keeps its times, and so its sketch."""
    if not (out.exists() and filecmp.cmp(corpus, out, shallow=False)):
        with corpus.open("rb") as lines, replacing(out) as file:
            shutil.copyfileobj(lines, file)
        if any(map(is_sketch, sketch_paths(out))):
            with Corpus(out) as opened:
                opened.build_sketch()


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
