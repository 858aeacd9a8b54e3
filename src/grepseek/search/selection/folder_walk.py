"""Which of a user's files may be searched: not hidden, ignored, excluded, secret or behind a link."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from grepseek import _native
from grepseek.base import GrepSeekError, read_config

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]
Globs = str | Sequence[str]


@dataclass(frozen=True, slots=True)
class Root:
    """A folder or a file that the user named."""

    path: Path
    name: str
    """What its files' names start with. It is empty for a lone folder."""
    exclude: tuple[str, ...] = ()
    """Globs of paths below it."""
    include: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    """The files of questions below it that a run is using."""


def as_list(locations: Locations) -> list[str]:
    given: Sequence[Any] = locations if isinstance(locations, list | tuple) else [locations]
    if not given or not all(isinstance(each, str | os.PathLike) for each in given):
        raise GrepSeekError(
            f"a corpus is named by a path, an address or a list of paths, not by {locations!r}"
        )
    if not all(names := [os.fspath(each) for each in given]):
        raise GrepSeekError("the corpus's path is empty")
    return names


def file_named(name: str, roots: Sequence[Root]) -> Path | None:
    """Where a corpus's file is now. No link below a root is followed."""
    for root in roots:
        if Path(name).is_relative_to(root.name):
            path = root.path / Path(name).relative_to(root.name)
            return path if path.is_file() and (path == root.path or path.resolve() == path) else None
    return None


def chosen_roots(locations: Locations, exclude: Globs = (), include: Globs = ()) -> list[Root]:
    """With these globs, and those of the config file."""
    config = read_config()
    excluded, included = (
        _checked(name, config.get(name, ())) + _checked(name, given)
        for name, given in (("exclude", exclude), ("include", include))
    )
    return [
        replace(root, exclude=("*",))
        if _is_excluded(root, excluded)
        else replace(root, exclude=_within(root, excluded), include=_within(root, included))
        for root in roots_of(locations)
    ]


def without_questions(roots: Sequence[Root], files: Sequence[Path]) -> list[Root]:
    """The same roots, less these files of questions."""

    def below(root: Root) -> tuple[str, ...]:
        top, real = root.path.resolve(), [file.resolve() for file in files]
        found = {str(file.relative_to(top)) for file in real if file.is_relative_to(top)}
        return tuple(sorted(found.union(root.questions)))

    return [replace(root, questions=below(root)) for root in roots]


def choices_of(roots: Sequence[Root], encoding: str | None = None) -> str:
    """What tells this way of opening them from the usual one, in words."""
    chosen = {
        "encoding": [encoding] if encoding else [],
        "exclude": [glob for root in roots for glob in (*root.exclude, *root.questions)],
        "include": [glob for root in roots for glob in root.include],
    }
    return "; ".join(f"{name} {' '.join(dict.fromkeys(values))}" for name, values in chosen.items() if values)


def as_globs(globs: Globs) -> list[str]:
    return [os.fspath(glob) for glob in ([globs] if isinstance(globs, str | os.PathLike) else globs)]


def _checked(setting: str, globs: Globs) -> list[str]:
    for glob in (checked := as_globs(globs)):
        try:
            if not glob.strip("/. ") or glob.startswith("!"):
                raise ValueError("it must name files or folders, with no ! before it")
            _native.check_glob(glob)
        except ValueError as error:
            raise GrepSeekError(f"cannot {setting} {glob!r}: {error}") from None
    return checked


def _within(root: Root, globs: list[str]) -> tuple[str, ...]:
    """A path may start at the root, be as a shell completes it, or be as the corpus prints it."""
    found, top = set[str](), root.path if root.path.is_dir() else root.path.parent
    for glob in globs:
        if "/" not in glob.rstrip("/") or glob.startswith("**/"):
            found.add(glob)
            continue
        typed = Path(os.path.realpath(os.path.expanduser(glob)))  # noqa: PTH111 (that raises for ~nobody)
        below = Path(glob.lstrip("/"))
        for path, start in ((below, Path()), (typed, top), (below, Path(root.name))):
            if path.is_relative_to(start) and path != start:
                found.add(f"/{path.relative_to(start)}{'/' if glob.endswith('/') else ''}")
    found = {glob for glob in found if glob == glob.encode(errors="replace").decode()}
    # A file may be called "[draft] plan.md".
    literal = {re.sub(r"[][{}]", r"\\\g<0>", glob) for glob in found if "\\" not in glob}
    return tuple(sorted(found | literal))


def _is_excluded(root: Root, excluded: list[str]) -> bool:
    """Whether it is one of several folders, and a glob names it."""
    names = (root.name.lower(), root.path.name.lower())
    fits = (
        os.path.realpath(glob) == str(root.path)
        or any(fnmatchcase(name, glob.rstrip("/").lower()) for name in names)
        for glob in excluded
        if glob.strip("*/")
    )
    return bool(root.name) and root.path.is_dir() and any(fits)


def roots_of(locations: Locations) -> list[Root]:
    """Each is named by as much of the end of its path as tells it from the others."""
    paths = [Path(location).expanduser() for location in as_list(locations)]
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            raise GrepSeekError(
                f"{path} is neither a folder nor a file"
                if path.exists()
                else f"there is no folder or file {path}"
            )
    # A link to a file is known by its own name, which says what kind of file it is.
    paths = sorted({path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in paths})
    if len(paths) == 1 and paths[0].is_dir():
        return [Root(paths[0], "")]
    lengths = dict.fromkeys(paths, 1)
    while True:
        names = {path: path.parts[1:][-length:] for path, length in lengths.items()}
        starts = Counter(name[:end] for name in names.values() for end in range(1, len(name) + 1))
        unclear = [path for path in paths if starts[names[path]] > 1 and lengths[path] < len(path.parts)]
        if not unclear:
            return sorted((Root(path, "/".join(names[path])) for path in paths), key=lambda root: root.name)
        lengths.update((path, lengths[path] + 1) for path in unclear)
