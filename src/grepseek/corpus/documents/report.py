"""Tells the user what a build did, and which files it could not read."""

import logging
import shlex
from pathlib import Path

from grepseek.corpus.documents.build import Build, build_corpus
from grepseek.errors import GrepSeekError

_log = logging.getLogger(__name__)
_PROBLEMS_SHOWN = 5


def cached_corpus(folder: Path) -> Path:
    """The folder's corpus in the cache, brought up to date."""
    build = build_corpus(folder)
    report(build, folder, most_problems=_PROBLEMS_SHOWN)
    return build.corpus


def refresh_cached_corpus(folder: Path) -> None:
    """The same for a process that does it often, so it says nothing unless a file was read."""
    if (build := build_corpus(folder)).read:
        report(build, folder, most_problems=_PROBLEMS_SHOWN)


def report(build: Build, folder: Path, *, most_problems: int | None = None) -> None:
    """Raises if there is nothing to search."""
    shown = build.problems[:most_problems]
    for name, cause in shown:
        line = f"{name}: {cause}"
        _log.warning("not read: %s", line if line.isprintable() else repr(line))
    if more := len(build.problems) - len(shown):
        command = f"grepseek corpus build {shlex.quote(str(folder))}"
        _log.warning("not read: %s more, which `%s` lists", f"{more:,}", command)
    if not build.passages:
        raise GrepSeekError(
            f"{folder} has no text to search. Hidden files and those that .gitignore names are left out."
        )
    if build.read or most_problems is None:
        counts = _count(build.passages, "passage"), _count(build.files, "file"), f"{build.read:,}"
        _log.info("%s from %s; %s new or changed", *counts)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
