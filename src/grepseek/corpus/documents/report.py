"""What a build did and which files it could not read, as a record and as the user is told."""

import logging
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from grepseek.base import GrepSeekError, respelled, setting
from grepseek.corpus.documents.updating import Updater
from grepseek.search import (
    CORPUS_NAME,
    NO_DOCUMENT,
    SECRET,
    Description,
    DocumentRecord,
    Identity,
    Locations,
    Root,
    Why,
    as_list,
    identity_of_documents,
    plain_path,
    printable_name,
    unasked,
    warn_of_left_out,
    why_missing,
)

_log = logging.getLogger(__name__)
_PROBLEMS_SHOWN = 5


@dataclass(frozen=True)
class Build:
    corpus: Path
    files: int
    """How many have passages in the corpus."""
    passages: int
    read: int
    """Files that were new or changed."""
    problems: list[tuple[str, str]]
    """Each file that was not read in full, and why. Those that are no documents come last."""
    new_problems: frozenset[str]
    """The names among them that the last build did not report."""
    left_out: list[tuple[str, str]]
    """Each file and folder that is not meant to be read, such as a private key, and why."""
    roots: Sequence[Root] = field(repr=False)
    waiting: frozenset[str] = frozenset()
    """The files among the problems that OCR has yet to read."""

    @cached_property
    def description(self) -> Description:
        unread = tuple(each for each in self.problems if each[1] not in NO_DOCUMENT)
        sources = tuple((str(root.path), root.name) for root in self.roots)
        return Description(
            unread=unread, left_out=(*self.left_out, *self.problems[len(unread) :]), sources=sources
        )

    def why_missing(self, path: str) -> str:
        """For a path that a command names. To a command, corpus.jsonl is the corpus."""
        if path == CORPUS_NAME:
            return ""
        why = why_missing(path, [each for each in self.description.left_out if each[0] != CORPUS_NAME])
        name = plain_path(path)
        if not why and (cause := dict(self.problems).get(name)):
            return f"{printable_name(name)} was not read, or not in full: {cause}"
        if not why and any(each.startswith(f"{name}/") for each, _ in self.problems):
            return f"{printable_name(name)}/ has no file whose text could be read"
        return why


def build_of(updater: Updater) -> Build:
    """As of its last update, or of as much as it has read so far."""
    store, (problems, left_out) = updater.store, updater.tree.reasons()
    state = store.state()
    notable = store.records.notable() if state else []
    problems |= {record.name: respelled(record.problem) for record in notable if record.problem}
    left_out |= {record.name: record.left_out for record in notable if record.left_out}
    return Build(
        store.corpus,
        files=state.files if state else 0,
        passages=state.passages if state else 0,
        read=len(updater.read),
        problems=sorted(problems.items(), key=lambda problem: (problem[1] in NO_DOCUMENT, problem[0])),
        new_problems=frozenset(problems if updater.was_empty else problems.keys() & updater.read),
        left_out=sorted(left_out.items()),
        roots=updater.roots,
        waiting=frozenset(record.name for record in notable if record.is_waiting),
    )


def documents_identity(records: Sequence[DocumentRecord], encoding: str | None) -> Identity:
    """Files of credentials do not count."""
    kept = [record for record in records if record.passages or not record.left_out]
    paths, stamps = {one.name: one.path for one in kept}, {one.name: one.stamp for one in kept}
    return identity_of_documents(paths, encoding or "", stamps)


def report_update(build: Build, before: Build) -> None:
    """Only what is new, since it follows every edit."""
    warn_of_left_out(sorted(set(unasked(build.left_out)) - set(before.left_out)))
    new = [each for each in _worth_a_warning(build) if each[0] in build.new_problems]
    for name, cause in new[:_PROBLEMS_SHOWN]:
        _log.warning("not read: %s", printable_name(f"{name}: {cause}"))


def report_build(build: Build, sources: Locations, *, in_full: bool = False) -> None:
    """Unless `in_full`, old problems take one line. Raises if there is nothing to search."""
    missed = [*build.problems, *build.left_out]
    is_empty = not (build.passages or build.waiting)
    if is_empty and len(missed) == len(build.roots) == 1 and build.roots[0].name:
        ((name, why),) = missed
        remedy = f". To search it all the same, add {setting('include', name)}" if why in SECRET else ""
        raise GrepSeekError(f"cannot search {as_list(sources)[0]}: {why}{remedy}")
    warn_of_left_out(build.left_out, in_full=in_full)
    command = f"grepseek corpus build {shlex.join(as_list(sources))}"
    shown = problems = build.problems if in_full or is_empty else _worth_a_warning(build)
    if not in_full:
        shown = [each for each in shown if each[0] in build.new_problems or is_empty][:_PROBLEMS_SHOWN]
    for name, cause in shown:
        _log.warning("not read: %s", printable_name(f"{name}: {cause}"))
    if rest := len(problems) - len(shown):
        count = f"{rest:,} more" if shown else f"all or part of {_count(rest, 'file')}"
        _log.warning("not read: %s, which `%s` lists", count, command)
    if build.waiting:
        why = f"on which OCR works for as long as grepseek runs. `{command}` finishes it"
        if not os.access(build.corpus.parent, os.W_OK):
            why = "since OCR needs a cache that can be written"
        _log.warning("not read yet: %s, %s", _count(len(build.waiting), "file"), why)
    if is_empty:
        raise GrepSeekError(
            f"{', '.join(as_list(sources))} has no text to search. "
            f"Hidden files and those that .gitignore, .ignore or {setting('exclude')} names are left out."
        )
    if build.read or in_full:
        counts = _count(build.passages, "passage"), _count(build.files, "file"), f"{build.read:,}"
        _log.info("%s from %s; %s new or changed", *counts)


def _worth_a_warning(build: Build) -> list[tuple[str, str]]:
    return [each for each in build.problems if each[0] not in build.waiting and each[1] != Why.NoText]


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
