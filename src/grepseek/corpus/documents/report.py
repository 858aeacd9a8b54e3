"""Tells the user what a build did, and which files it could not read."""

import logging
import shlex

from grepseek.base import GrepSeekError, setting
from grepseek.corpus.documents.build import Build
from grepseek.search import SECRET, Locations, as_list, printable_name, warn_of_left_out

_log = logging.getLogger(__name__)
_PROBLEMS_SHOWN = 5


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
