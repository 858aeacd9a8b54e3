"""Whether a user's files may have changed, without looking at each of them where the system can say."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from grepseek.corpus.documents.manifest import stamp_of
from grepseek.search.folder_walk import Root, list_files

_RULE_FILES = (".gitignore", ".ignore", ".rgignore", ".git")
# Only on these does every change pass through this machine's kernel.
_LOCAL = set(
    "ext2 ext3 ext4 xfs btrfs zfs f2fs bcachefs tmpfs ramfs overlay vfat exfat ntfs3 ecryptfs".split()
)


class Watch:
    """Linux queues an event before the write that causes it returns, so `is_stale` misses no finished edit.

    Elsewhere, on a network's file system and past the system's limit on watches, it is always stale.
    """

    def __init__(self, roots: Sequence[Root]) -> None:
        self._roots = roots
        self._folders: dict[int, str] = {}
        self._excluded: set[str] = set()
        self._outside: dict[str, object] = {}
        self._is_stale, self._events = True, None
        if sys.platform == "linux":
            from inotify_simple import INotify

            with suppress(OSError):
                self._events = INotify(nonblocking=True)

    def is_stale(self) -> bool:
        """It stays so until `start_again`."""
        if self._events is not None and not self._is_stale:
            self._is_stale = any(
                self._matters(event.wd, event.name) for event in self._events.read(timeout=0)
            ) or any(_identity(path) != was for path, was in self._outside.items())
        return self._is_stale

    def start_again(self) -> None:
        """Call it before reading the files, so that a change made meanwhile is noticed next time."""
        if self._events is None:
            return
        from inotify_simple import flags

        mask = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        self._events.read(timeout=0)
        watched: dict[str, int] = {}
        try:
            # A folder may be made in one that is not watched yet.
            while new := set((listing := list_files(self._roots)).folders) - watched.keys():
                if not _are_local(new):
                    raise OSError("not a local file system")
                for folder in new:
                    with suppress(FileNotFoundError):
                        watched[folder] = self._events.add_watch(folder, mask)
        except OSError:
            self.close()
            return
        for forgotten in self._folders.keys() - watched.values():
            with suppress(OSError):
                self._events.rm_watch(forgotten)
        self._folders, self._excluded = (
            {number: folder for folder, number in watched.items()},
            listing.excluded,
        )
        outside = [*listing.outer_rules, *(str(root.path) for root in self._roots)]
        self._outside, self._is_stale = {path: _identity(path) for path in outside}, False

    def close(self) -> None:
        if self._events is not None:
            self._events.close()
        self._is_stale, self._events = True, None

    def _matters(self, watch: int, name: str) -> bool:
        if watch not in self._folders:
            return watch < 0  # The queue has overflowed.
        return name in _RULE_FILES or not (
            name.startswith(".") or f"{self._folders[watch]}/{name}" in self._excluded
        )


def _identity(path: str) -> object:
    """A folder's own times change with its hidden files too."""
    return os.stat(path).st_ino if os.path.isdir(path) else stamp_of(path)  # noqa: PTH112, PTH116


def _are_local(folders: set[str]) -> bool:
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines()]
    kinds = {point.replace("\\040", " ").rstrip("/"): kind for _, point, kind, *_ in mounts}

    def kind_of(folder: str) -> str:
        while folder and folder not in kinds:
            folder = folder.rpartition("/")[0]
        return kinds.get(folder, "")

    return all(kind_of(folder) in _LOCAL for folder in folders)
