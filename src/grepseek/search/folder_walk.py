"""Which files of a folder may be searched: not hidden, not ignored by git, and not behind a link."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from pathspec import GitIgnoreSpec

from grepseek.cache import cache_dir
from grepseek.errors import GrepSeekError


@dataclass(slots=True)
class Listing:
    files: list[str] = field(default_factory=list)
    """Relative to the folder, in the order of `rg --sort path`."""
    left_out: dict[str, str] = field(default_factory=dict)
    """What a user might expect to be searched, and why it is not."""


@dataclass(frozen=True, slots=True)
class _IgnoreFile:
    folder: str
    """With its final slash."""
    patterns: GitIgnoreSpec

    def verdict(self, path: str) -> bool | None:
        return self.patterns.check_file(path.removeprefix(self.folder)).include

    def allowing(self, folder: Path) -> "_IgnoreFile":
        """Without the patterns that ignore all of a folder, since the user has asked for that folder."""
        inside = f"{folder}/any file".removeprefix(self.folder)
        kept = [each for each in self.patterns.patterns if not each.match_file(inside)]
        return _IgnoreFile(self.folder, GitIgnoreSpec(kept))


def real_folder(folder: str | os.PathLike[str]) -> Path:
    path = Path(folder).expanduser()
    if not path.is_dir():
        raise GrepSeekError(f"{path} is not a folder" if path.exists() else f"there is no folder {path}")
    return path.resolve()


def list_files(folder: Path) -> Listing:
    """`folder` is a result of `real_folder`."""
    listing, root, cache = Listing(), str(folder).rstrip("/") + "/", str(cache_dir().resolve())
    waiting = [(root, _inherited(folder))]
    while waiting:
        parent, ignores = waiting.pop()
        try:
            ignores = _ignore_file(parent) + ignores
            with os.scandir(parent) as found:
                entries = [entry for entry in found if not entry.name.startswith(".")]
        except OSError as error:
            if parent == root:
                raise GrepSeekError(f"cannot read {error.filename}: {error.strerror}") from error
            listing.left_out[parent.removeprefix(root)] = f"it cannot be listed ({error.strerror})"
            continue
        for entry in entries:
            name, is_folder = entry.path.removeprefix(root), entry.is_dir(follow_symlinks=False)
            if entry.path == cache or _is_ignored(entry.path + "/" * is_folder, ignores):
                continue
            if is_folder:
                waiting.append((entry.path + "/", ignores))
            elif entry.is_file(follow_symlinks=False):
                listing.files.append(name)
            elif not entry.is_symlink():
                listing.left_out[name] = "it is a pipe, a socket or a device"
            # What a link inside the folder leads to is listed under its own name, or is meant not to be.
            elif not Path(os.path.realpath(entry.path)).is_relative_to(folder):
                listing.left_out[name] = "it is a link that leads out of the folder"
    listing.files.sort(key=lambda name: os.fsencode(name).replace(b"/", b"\0"))
    return listing


def _is_ignored(path: str, ignores: list[_IgnoreFile]) -> bool:
    """The nearest .gitignore that has a verdict decides."""
    for ignore in ignores:
        if (verdict := ignore.verdict(path)) is not None:
            return verdict
    return False


def _ignore_file(folder: str) -> list[_IgnoreFile]:
    path = Path(folder, ".gitignore")
    if path.is_symlink() or not path.is_file():  # git follows no link to one either
        return []
    lines = path.read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n")
    return [_IgnoreFile(folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))]


def _is_pattern(line: str) -> bool:
    """To git, a malformed line matches nothing."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True


def _inherited(folder: Path) -> list[_IgnoreFile]:
    """The .gitignore files between the folder and the top of its repository."""
    chain = [folder, *folder.parents]
    top = next((depth for depth, path in enumerate(chain) if (path / ".git").exists()), 0)
    ignores = [found for path in chain[1 : top + 1] for found in _ignore_file(str(path).rstrip("/") + "/")]
    return [ignore.allowing(folder) for ignore in ignores]
