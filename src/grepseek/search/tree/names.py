"""The names of a folder's files, as commands write them."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from glob import escape, has_magic
from typing import TYPE_CHECKING, NamedTuple

from grepseek import _native
from grepseek.search.command.options import Invocation
from grepseek.search.command.parsing import Refusal
from grepseek.search.command.rules import paths_read

if TYPE_CHECKING:
    from grepseek.search.selection.folder_walk import Root

_CLASSES = {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z"}
_CLASSES |= {"xdigit": "0-9a-fA-F", "space": " \t-\r", "blank": " \t"}
_CLASSES |= {"punct": ":-@!-/[-`{-~", "graph": '"-~!', "print": " -~", "cntrl": "\x01-\x1f\x7f"}
_NAMED_CLASS = re.compile(rf"\[:({'|'.join(_CLASSES)}):\]")
_BRACKETS = re.compile(rf"(?<=\[)!?\]?(?:{_NAMED_CLASS.pattern}|[^\]])*+\]")


def name_of(path: str) -> str:
    """The folder itself is ""."""
    return "/".join([part for part in path.split("/") if part not in ("", ".")])


class PathParts(NamedTuple):
    """A path in two parts, of which only the first may be absolute or have ".." in it."""

    head: str
    """As it was written. It is empty for a path that simply goes down from the working folder."""
    head_name: str
    """What the head leads to."""
    tail: str
    """The rest as it was written. After a head, it is empty or starts with a slash."""


class WorkingFolder(NamedTuple):
    """The folder that a stage runs in, which gives its paths their meaning."""

    name: str = ""
    roots: Sequence["Root"] = ()
    files: _native.Files | None = None
    """Without them, every folder is taken to exist and no glob matches."""

    def place_of(self, path: str) -> PathParts:
        """Raises `Refusal` if the path leaves the folder on its way."""
        is_absolute = path.startswith("/") and path != "/dev/null"
        head, name, tail = self._in_a_root(path) if is_absolute else ("", self.name, path)
        if ".." not in tail or ".." not in (parts := tail.split("/")):
            return PathParts(head, name, tail)
        climb = parts[: len(parts) - parts[::-1].index("..")]
        for part in climb:
            if part != "..":
                name = name_of(f"{name}/{part}")
            elif not name:
                raise _outside(path)
            elif not self.has_folder(name):
                raise Refusal(f"{path} goes through {name}, and there is no such folder to search.")
            else:
                name = name.rpartition("/")[0]
        head += "/".join(climb)
        return PathParts(head, name, path[len(head) :])

    def from_top(self, path: str) -> str:
        """The path as it would be written at the top, with the same oddities, such as a slash at its end."""
        if not (self.name or path[:1] == "/" or ".." in path):  # as nearly every path is
            return path
        head, name, tail = self.place_of(path)
        if head:
            return (name or ".") + tail
        if not name or path == "/dev/null":
            return path
        return name if tail in ("", ".") else f"{name}/{tail.removeprefix('./')}"

    def name_of(self, path: str) -> str:
        return name_of(self.from_top(path))

    def has_folder(self, name: str) -> bool:
        return self.files is None or self.files.is_folder(name)

    def has_file(self, name: str) -> bool:
        return self.files is not None and not self.files.is_folder(name) and bool(self.files.below(name))

    def real_path(self) -> str:
        """Where the user has it. A folder that only leads to several roots is where the first of them is."""
        for path, name in self._roots():
            if not name or f"{self.name}/".startswith(f"{name}/"):
                return f"{path}/{self.name.removeprefix(name).lstrip('/')}".rstrip("/") or "/"
        return next((path for path, name in self._above_roots() if name == self.name), "") or "/"

    def expand(self, pattern: str) -> list[str]:
        """What a shell would make of a glob, in a folder that held only these files."""
        start = ""
        if pattern.startswith("/"):
            starts = (f"{path}/" for path, _ in self._roots() if pattern.startswith(f"{escape(path)}/"))
            if not (start := next(starts, "")):
                return []
        *leading, last = pattern[len(escape(start)) :].split("/")
        folders = [start]
        try:
            for part in leading:
                folders = [f"{path}/" for each in folders for path in self._matches(each, part, ends=False)]
            paths = [path for each in folders for path in self._matches(each, last, ends=True)]
        except Refusal:  # The word stays as it is, and is refused later if it is a path.
            return []
        return sorted(paths, key=os.fsencode)

    def _matches(self, folder: str, part: str, *, ends: bool) -> list[str]:
        if self.files is None:
            return []
        if part in ("", "."):
            return [folder + part]
        if not has_magic(part):
            name = self.name_of(folder + part)
            return [folder + part] if self.has_folder(name) or (ends and self.has_file(name)) else []
        part = _BRACKETS.sub(lambda within: _NAMED_CLASS.sub(lambda name: _CLASSES[name[1]], within[0]), part)
        own, below = self.files.entries(name := self.name_of(folder))
        start = len(name) + 1 if name else 0
        fits = re.compile(("" if part[0] == "." else r"(?!\.)") + translate(part)).match
        return [folder + entry[start:] for entry in (own + below if ends else below) if fits(entry[start:])]

    def _in_a_root(self, path: str) -> PathParts:
        places = [
            PathParts(top, name, path[len(top) :])
            for top, name in self._roots()
            if top and f"{path}/".startswith(f"{top}/")
        ] or self._through_a_link(path)
        # A root that another one lists is known only under that one's name.
        for place in sorted(places, key=lambda place: len(place.tail)):
            if self.has_folder(place.head_name) or self.has_file(place.head_name):
                return place
        for top, name in self._above_roots():
            if top and path.rstrip("/") == top:
                return PathParts(top, name, path[len(top) :])
        if not places:
            raise _outside(path)
        return places[0]

    def _through_a_link(self, path: str) -> list[PathParts]:
        """A user's own name for a root may have a link in it, as /tmp has on a Mac."""
        roots, ends = dict(self._roots()), (found.start() for found in re.finditer("(?<=.)/|$", path))
        tops = (path[:end] for end in ends if ".." not in path[:end].split("/"))
        real = ((top, os.path.realpath(top)) for top in tops)
        return [PathParts(top, roots[root], path[len(top) :]) for top, root in real if root in roots][:1]

    def _roots(self) -> list[tuple[str, str]]:
        return [(str(root.path).rstrip("/"), root.name) for root in self.roots]

    def _above_roots(self) -> Iterator[tuple[str, str]]:
        """A root's name is the end of its path, so each folder on the way to it has a real path too."""
        for path, name in self._roots():
            while name:
                path, name = path.rpartition("/")[0], name.rpartition("/")[0]
                yield path, name


_TOP = WorkingFolder()


def folder_of(call: Invocation) -> WorkingFolder:
    return call.folder or _TOP


def needs_aliases(call: Invocation) -> bool:
    """Whether any of its paths is absolute or goes up. A real program must never be given one such."""
    return any(folder_of(call).place_of(path).head for path in paths_read(call))


def _outside(path: str) -> Refusal:
    return Refusal(f"{path} is outside the folder. Use a path below it.")
