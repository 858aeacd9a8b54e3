"""What a build did and which files it could not read, as a record and as the user is told."""

import logging
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from grepseek.base import GrepSeekError, Stamp, setting
from grepseek.corpus.documents.passages import stored_name
from grepseek.search import (
    CORPUS_NAME,
    SECRET,
    Description,
    Identity,
    Locations,
    Root,
    Why,
    as_list,
    printable_name,
    warn_of_left_out,
    why_missing,
)

_log = logging.getLogger(__name__)
_PROBLEMS_SHOWN = 5


@dataclass(frozen=True)
class Build:
    corpus: Path
    with_passages: Sequence[str] = field(repr=False)
    """The files that have passages in the corpus, in its order."""
    passages: int
    read: int
    """Files that were new or changed."""
    problems: list[tuple[str, str]]
    """Each file that was not read in full, and why. Those that are no documents come last."""
    new_problems: frozenset[str]
    """The names among them that the last build did not report."""
    left_out: list[tuple[str, str]]
    """Each file and folder that is not meant to be read, such as a private key, and why."""
    stamp: Stamp = field(repr=False)
    """That of the corpus as it was built."""
    documents: Mapping[str, Stamp] = field(repr=False)
    """The stamp of each."""
    roots: Sequence[Root] = field(repr=False)
    find_identity: Callable[[], Identity] = field(repr=False, compare=False)

    @property
    def files(self) -> int:
        """How many have passages in the corpus."""
        return len(self.with_passages)

    @cached_property
    def names(self) -> list[str]:
        """Those files as their passages name them."""
        return list(map(stored_name, self.with_passages))

    @cached_property
    def identity(self) -> Identity:
        return self.find_identity()

    @cached_property
    def description(self) -> Description:
        unread = tuple(each for each in self.problems if each[1] != Why.NotADocument)
        sources = tuple((str(root.path), root.name) for root in self.roots)
        return Description(
            unread=unread, left_out=(*self.left_out, *self.problems[len(unread) :]), sources=sources
        )

    def why_missing(self, path: str) -> str:
        """For a path that a command names. To a command, corpus.jsonl is the corpus."""
        if path == CORPUS_NAME:
            return ""
        return why_missing(path, [each for each in self.description.left_out if each[0] != CORPUS_NAME])


def report_build(build: Build, sources: Locations, *, in_full: bool = False) -> None:
    """Unless `in_full`, old problems take one line. Raises if there is nothing to search."""
    missed = [*build.problems, *build.left_out]
    if not build.passages and len(missed) == len(build.roots) == 1 and build.roots[0].name:
        ((name, why),) = missed
        remedy = f". To search it all the same, add {setting('include', name)}" if why in SECRET else ""
        raise GrepSeekError(f"cannot search {as_list(sources)[0]}: {why}{remedy}")
    warn_of_left_out(build.left_out, in_full=in_full)
    shown = build.problems
    if not in_full:
        shown = [each for each in shown if each[0] in build.new_problems or not build.passages][
            :_PROBLEMS_SHOWN
        ]
    for name, cause in shown:
        _log.warning("not read: %s", printable_name(f"{name}: {cause}"))
    if rest := len(build.problems) - len(shown):
        count = f"{rest:,} more" if shown else f"all or part of {_count(rest, 'file')}"
        _log.warning(
            "not read: %s, which `grepseek corpus build %s` lists", count, shlex.join(as_list(sources))
        )
    if not build.passages:
        raise GrepSeekError(
            f"{', '.join(as_list(sources))} has no text to search. "
            f"Hidden files and those that .gitignore, .ignore or {setting('exclude')} names are left out."
        )
    if build.read or in_full:
        counts = _count(build.passages, "passage"), _count(build.files, "file"), f"{build.read:,}"
        _log.info("%s from %s; %s new or changed", *counts)


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
