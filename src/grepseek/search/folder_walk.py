"""Which of a user's files may be searched: not hidden, not ignored, and not behind a link."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grepseek import _native
from grepseek.cache import cache_dir
from grepseek.errors import GrepSeekError

Location = str | os.PathLike[str]
Locations = Location | Sequence[Location]


@dataclass(frozen=True, slots=True)
class Root:
    """A folder or a file that the user named."""

    path: Path
    name: str
    """What its files' names start with. It is empty for a lone folder."""


@dataclass(slots=True)
class Listing:
    files: dict[str, str] = field(default_factory=dict)
    """The path of each, by its name, in the order of `rg --sort path`."""
    left_out: dict[str, str] = field(default_factory=dict)
    """What a user might expect to be searched, and why it is not."""
    folders: list[str] = field(default_factory=list)
    excluded: set[str] = field(default_factory=set)
    """The paths in those folders that must not be read."""
    outer_rules: list[str] = field(default_factory=list)
    """Ignore files that count, or would if they existed, and are in none of those folders."""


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


def list_files(roots: Sequence[Root]) -> Listing:
    """A file that two roots hold is listed once, and a folder inside another is under that one's rules."""
    listing, found = Listing(), dict[Root, dict[str, str]]()
    for root in sorted(roots, key=lambda root: root.path):
        if str(root.path) not in listing.folders:
            found[root] = _walk(root, listing) if root.path.is_dir() else {root.name: str(root.path)}
    taken = set[str]()
    for files in (found[root] for root in roots if root in found):
        listing.files |= {name: path for name, path in files.items() if path not in taken} if taken else files
        taken.update(files.values())
    return listing


def _walk(root: Root, listing: Listing) -> dict[str, str]:
    walk = _native.walk(root.path, cache_dir().resolve())
    folder, prefix = str(root.path).rstrip("/") + "/", root.name and root.name + "/"
    for name, number in walk["failed"]:
        if not name:
            raise GrepSeekError(f"cannot read {root.path}: {os.strerror(number)}")
        listing.left_out[f"{prefix}{name}/"] = f"it cannot be listed ({os.strerror(number)})"
        listing.excluded.add(folder + name)
    for name in walk["special"]:
        if not (root.path / name).is_symlink():
            listing.left_out[prefix + name] = "it is a pipe, a socket or a device"
        # What a link inside the folder leads to is listed under its own name, or is meant not to be.
        elif not Path(os.path.realpath(folder + name)).is_relative_to(root.path):
            listing.left_out[prefix + name] = "it is a link that leads out of the folder"
    listing.folders += [folder + name if name else str(root.path) for name in walk["folders"]]
    listing.excluded.update(folder + name for name in walk["excluded"])
    listing.outer_rules += walk["outer_rules"]
    return {prefix + name: folder + name for name in walk["files"]}
