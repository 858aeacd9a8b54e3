"""The folder that the real programs run in: links to what may be read, made as commands need them.

A folder with nothing hidden, ignored or linked anywhere below it takes one link. Any other is made anew,
with a link for each entry, so no option, glob or path can reach what is left out of it.
"""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from shutil import rmtree

from grepseek import _native
from grepseek.base import janitor
from grepseek.search.command.options import Invocation, is_recursive_grep
from grepseek.search.command.rules import file_operands, paths_read
from grepseek.search.sandbox.workspace import Workspace
from grepseek.search.tree.names import folder_of

_ALL_LEVELS = 1 << 20


class Mirror:
    """It holds for as long as no name comes or goes, and is removed once no command is using it."""

    def __init__(self, layout: int) -> None:
        self.layout = layout
        self.readers = 0
        """How many pipelines have been let at the files."""
        self._folder: Path | None = None
        self._made = {""}
        self._lock = threading.Lock()

    def workspace(self, files: _native.Files, calls: list[Invocation], *, piped: bool) -> Workspace:
        """`piped` says that even the first stage reads a pipe."""
        needs = [need for at, call in enumerate(calls) for need in _needs(call, piped=piped or at > 0)]
        with self._lock:
            self.readers += bool(needs)
        if whole := files.path_if_whole(""):
            return Workspace(Path(whole), [whole])
        with self._lock:
            if self._folder is None or not self._folder.exists():
                self._folder, self._made = Path(tempfile.mkdtemp(dir=janitor().folder)), {""}
                weakref.finalize(self, _remove, self._folder, os.getpid())
            targets = dict[str, None]()
            for name, levels in dict.fromkeys(needs):
                targets |= dict.fromkeys(self._provide(files, name, levels))
            return Workspace(self._folder, list(targets))

    def _provide(self, files: _native.Files, name: str, levels: int) -> Iterator[str]:
        """Makes the way to a name, and so many levels below it. Gives what the links lead to."""
        parts = name.split("/")
        for above in ("/".join(parts[:end]) for end in range(1, len(parts))):
            if files.path_if_whole(above) or not files.is_folder(above):
                return self._link(files, above, 0)
            self._make(above, None)
        return self._link(files, name, levels)

    def _link(self, files: _native.Files, name: str, levels: int) -> Iterator[str]:
        if target := files.path_if_whole(name):
            self._make(name, target)
            yield target
        elif files.is_folder(name):
            self._make(name, None)
            for entries in files.entries(name) if levels else ():
                for entry in entries:
                    yield from self._link(files, entry, levels - 1)

    def _make(self, name: str, target: str | None) -> None:
        if name not in self._made:
            path = f"{self._folder}/{name}"
            os.symlink(target, path) if target else os.mkdir(path)  # noqa: PTH102, PTH211
            self._made.add(name)


def _remove(folder: Path, owner: int) -> None:
    if owner == os.getpid():
        rmtree(folder, ignore_errors=True)


def _needs(call: Invocation, *, piped: bool) -> Iterator[tuple[str, int]]:
    """The names that a stage may open, and how many levels below each."""
    levels = _ALL_LEVELS if call.program in ("rg", "grep", "find") else 0
    if call.program == "ls":
        levels = _ALL_LEVELS if call.has("recursive", "-R") else 1
    elif call.program == "find" and call.operands.count("-maxdepth") == 1:
        given = "".join(call.operands[call.operands.index("-maxdepth") + 1 :][:1])
        # A test such as -empty looks one level further.
        levels = int(given) + ("-empty" in call.operands) if given.isdecimal() else levels
    folder = folder_of(call)
    yield from ((folder.name_of(path), levels) for path in paths_read(call))
    if _may_start_where_it_runs(call, piped=piped):
        yield folder.name, levels
    elif folder.name:
        yield folder.name, 0


def _may_start_where_it_runs(call: Invocation, *, piped: bool) -> bool:
    if call.program == "find":
        return not call.operands or call.operands[0].startswith(("-", "(", "!"))
    # A later option can undo --files, and its first path is then a pattern.
    if call.program == "rg" and call.has("files"):
        return True
    is_unpiped_rg = call.program == "rg" and not (piped and call.stdin is None)
    return not file_operands(call) and (is_unpiped_rg or call.program == "ls" or is_recursive_grep(call))
