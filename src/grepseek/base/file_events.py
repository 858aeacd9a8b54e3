"""The system's reports of changes to files."""

import os
import select
import stat
import sys
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

# Only on these does every change pass through this machine's kernel.
_LOCAL = set(
    "ext2 ext3 ext4 xfs btrfs zfs f2fs bcachefs tmpfs ramfs overlay vfat exfat ntfs3 ecryptfs".split()
)


class FileEvents:
    """Linux queues an event before the write that causes it returns, so `take` misses no finished edit.

    Elsewhere, on a network's file system and past the system's limit on watches, it closes itself.
    """

    def __init__(self) -> None:
        self._paths: dict[int, set[str]] = {}
        self._queue = None
        if sys.platform == "linux":
            from inotify_simple import INotify, flags

            # A write through a memory map is reported only when the file is closed.
            self._mask = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE
            self._mask |= flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
            self._ended = flags.IGNORED
            with suppress(OSError):
                self._mount_table = Path("/proc/self/mounts").open("rb", buffering=0)  # noqa: SIM115
                self._mount_changes = select.poll()
                self._mount_changes.register(self._mount_table, select.POLLPRI)
                self._mounts = _kinds_of_mounts()
                self._queue = INotify(nonblocking=True)

    @property
    def is_open(self) -> bool:
        return self._queue is not None

    def watch(self, path: str) -> bool:
        """A file, or what is directly in a folder. Returns whether it was not watched before, by any name."""
        if self._queue is None:
            return False
        mount = path
        while mount and mount not in self._mounts:
            mount = mount.rpartition("/")[0]
        try:
            if self._mounts.get(mount) not in _LOCAL:
                raise OSError("not a local file system")
            number = self._queue.add_watch(path, self._mask)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return False  # It cannot be read either, and its own folder will report when it can.
        except OSError:
            self.close()
            return False
        is_new = number not in self._paths
        self._paths.setdefault(number, set()).add(path)
        return is_new

    def keep_only(self, paths: Collection[str]) -> None:
        for number, names in list(self._paths.items()):
            names.intersection_update(name for name in list(names) if name in paths)
            if not names and self._queue is not None:
                del self._paths[number]
                with suppress(OSError):
                    self._queue.rm_watch(number)

    def take(self) -> set[str] | None:
        """The paths that have changed since the last call, or None if any may have."""
        if self._queue is None:
            return None
        if self._mount_changes.poll(0):  # No folder reports a drive that is mounted in it.
            self._mounts = _kinds_of_mounts()
            return None
        changed = set[str]()
        for event in self._queue.read(timeout=0):
            if event.wd < 0:  # The queue has overflowed.
                return None
            if event.mask & self._ended:
                changed.update(self._paths.pop(event.wd, ()))
            for path in self._paths.get(event.wd, ()):
                changed.add(f"{path.rstrip('/')}/{event.name}" if event.name else path)
        return changed

    def close(self) -> None:
        if self._queue is not None:
            self._queue.close()
            self._mount_table.close()
        self._queue = None


def identity(path: str) -> object:
    """What changes when a file does, or when another folder takes this one's place."""
    try:
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    place = found.st_dev, found.st_ino, found.st_mode
    return (
        place if stat.S_ISDIR(found.st_mode) else (place, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    )


def _kinds_of_mounts() -> dict[str, str]:
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines()]
    return {point.replace("\\040", " ").rstrip("/"): kind for _, point, kind, *_ in mounts}
