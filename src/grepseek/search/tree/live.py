"""A folder's files as they are now, and the pack that makes searching them quick."""

import os
import stat
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from grepseek import _native
from grepseek.base import FileEvents, GrepSeekError, cache_dir, mark_used, renewed_in_children
from grepseek.search.selection.folder_walk import Root
from grepseek.search.selection.left_out import identity_of_rules
from grepseek.search.selection.purge import purge_cache, purging
from grepseek.search.tree.cache import PackCache, Report, adopt

LEAST_ARREARS = 4 << 20
"""Files that cost a search less than scanning this many bytes are not worth a new pack."""
MOST_ALWAYS_RECHECKED = 1000
"""So many files are looked at in a few milliseconds."""
_SEARCHES_A_BUILD = 10
"""A build takes about as long as so many searches that have no pack."""
_FEWEST_WORTH_REMEMBERING = 500
"""Fewer files than this are checked for credentials in a few milliseconds."""


class LiveTree:
    _may_watch = True

    def __init__(
        self,
        roots: Sequence[Root],
        *,
        use_pack: bool,
        cache: PackCache | None = None,
        texts: Path | None = None,
    ) -> None:
        """`texts` is for a tree of documents."""
        self._roots, self._use_pack, self._texts = roots, use_pack, texts
        self.cache = cache or PackCache.of(roots)
        self._events: FileEvents | None = None
        self.renew_after_fork()
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        """A child would take the parent's events from their shared queue, so it starts afresh."""
        self.close()
        self._lock = threading.Lock()
        self._tree = _native.Tree(self._roots, cache_dir().resolve(), self._texts)
        self._has_looked = self._has_looked_again = self._is_purged = False
        self._is_to_purge = True
        self._changed: set[str] | None = set()
        """What has been reported and not yet looked at. None stands for anything."""
        self._outside: dict[str, object] = {}
        self._pack: Path | None = None
        self._sketch: _native.Sketch | None = None
        self._wasted = self._build_cost = 0

    def current(self, *, watch: bool = False) -> _native.Files:
        """Every change that was made before the call is in it.

        The first call looks at each file. So does the second, which also starts watching them: a process
        that runs one command would gain nothing from that. Later ones look only at what has changed.
        """
        with self._lock:
            is_first = not self._has_looked
            self._look(watch=watch)
            self._has_looked_again = not is_first
            if self._is_to_purge and not self._is_purged:
                self._purge()
            self._is_to_purge = False
            return self._tree.files()

    def reopen(self) -> None:
        """Have the next look do what a first one does, where that costs little."""
        self._is_to_purge = True
        if self._has_looked and self.latest().count() <= MOST_ALWAYS_RECHECKED:
            self.recheck()

    def recheck(self) -> None:
        """Look at every file. No write through a memory map or another folder's hard link is reported."""
        with self._lock:
            self._take_events()
            was_quiet, self._changed = self._changed == set(), None
            if not was_quiet:
                return  # The next command has to look in any case.
            before, was_purged = self._summary(), self._is_purged
            self._look(watch=False)
            if self._summary() == before:
                self._is_purged = was_purged
            else:
                self._changed = None  # Our owner has yet to hear of it.

    @property
    def is_watched(self) -> bool:
        """The system reports every change."""
        return self._events is not None and self._events.is_open

    def may_have_changed(self) -> bool:
        """This looks at no file of the tree, and never waits."""
        if not self._lock.acquire(blocking=False):
            return True
        try:
            self._take_events()
            return self._changed != set()
        finally:
            self._lock.release()

    def latest(self) -> _native.Files:
        """As the last command saw them, which costs nothing once there has been one."""
        return self._tree.files() if self._has_looked else self.current()

    def purge(self) -> None:
        """Take the text of the files that have been changed or removed out of the cache."""
        if self._use_pack and not self._has_looked and self.cache.newest():
            with suppress(GrepSeekError):  # The folder may be gone.
                self.current()
        elif self._has_looked_again or not self._has_looked:
            with self._lock:
                self._purge()

    def is_worth_packing(self, files: _native.Files) -> bool:
        """Call it for each command. It is so once searches have lost as much time as a build would take."""
        arrears = files.arrears()
        if self._sketch is not None and self._sketch.fault():
            return True
        if arrears < LEAST_ARREARS:
            return False
        self._build_cost = self._build_cost or files.cost()
        self._wasted += arrears
        return self._sketch is None or self._wasted > _SEARCHES_A_BUILD * self._build_cost

    def pack(self, report: Report, files: Callable[[], _native.Files] | None = None) -> bool:
        """Bring the pack up to date with all files, or with these. Returns whether it was behind."""
        try:
            try:
                is_needed = self._pack_if_needed(report, files or self.current)
            except FileNotFoundError:  # The cache may be deleted at any time.
                is_needed = self._pack_if_needed(report, files or self.current)
        except OSError as error:
            raise GrepSeekError(f"could not index {self._roots[0].path}: {error}") from error
        with self._lock:
            self._wasted = self._build_cost = 0
            self._adopt_newest()
        return is_needed

    def close(self) -> None:
        if self._events is not None:
            self._events.close()
        self._events = None

    def _look(self, *, watch: bool) -> None:
        self._adopt_newest()
        self._take_events()
        if self._events is None and self._may_watch and (self._has_looked or watch):
            self._events = FileEvents()
        changed, self._changed = self._changed, set()
        try:
            if changed is None or (changed and not self._look_at(changed)):
                self._look_at_all()
        except BaseException:
            self.close()  # Events have been taken and not acted on.
            raise

    def _summary(self) -> object:
        files = self._tree.files()
        return files.layout(), files.sum_of_marks(), self._pack

    def _take_events(self) -> None:
        taken = None if self._events is None else self._events.take()
        is_unknown = any(identity_of_rules(path) != was for path, was in self._outside.items())
        self._changed = (
            None if is_unknown or taken is None or self._changed is None else self._changed | taken
        )

    def _pack_if_needed(self, report: Report, current: Callable[[], _native.Files]) -> bool:
        with self.cache.building(report) as pack:
            files, sketch = current(), self._sketch
            is_needed = (
                sketch is None or self.cache.newest() is None or files.arrears() > 0 or not sketch.is_sound()
            )
            if is_needed:
                pack(files)
        return is_needed

    def _adopt_newest(self) -> None:
        if not self._use_pack or (newest := self.cache.newest()) == self._pack:
            return
        self._pack, self._sketch, self._is_purged = newest, None, False
        if newest is not None:
            mark_used(self.cache.folder)
            with suppress(OSError):
                self._sketch = adopt(self._tree, newest)
        if self._sketch is None:
            # The earlier one may have been scrubbed. The files themselves are searched until the next build.
            self._tree.drop_pack()

    def _purge(self) -> None:
        purge_cache(self._roots, self.cache.folder, self._tree.files())
        self._scrub()
        self._is_purged = True

    def _scrub(self) -> None:
        with purging(self.cache.folder):
            if self._pack is None or self._sketch is None:
                self.cache.scrub_what_has_changed([root.path for root in self._roots])
            else:
                self.cache.remove_leftovers()
                if self._has_looked and (stale := self._tree.files().stale_text()):
                    self.cache.scrub(self._pack, stale)
        self._adopt_newest()

    def _look_at(self, changed: set[str]) -> bool:
        """False if that was not enough."""
        assert self._events is not None
        events, linked = self._events, []

        def watch(path: str) -> None:
            # A file that has gained a name may have others in the tree, which are not watched yet.
            if events.watch(path) and not os.path.isdir(path):  # noqa: PTH112
                linked.append(path)

        self._note(self._tree.refresh(list(changed), watch))
        # The new name may be one that is not searched.
        for path in filter(_has_other_names, changed):
            watch(path)
        return not linked

    def _look_at_all(self) -> None:
        events, watched = self._events, set[str]()

        def watch(path: str) -> None:
            assert events is not None
            events.watch(path)
            watched.add(path)

        known = [*self._outside, *_git_configs(), *(str(root.path) for root in self._roots)]
        self._outside = {path: identity_of_rules(path) for path in known}
        may_remember, began = self._use_pack and not (self._sketch or self._texts), time.time()
        if may_remember and not self._has_looked:
            self._tree.take_as_judged(self.cache.judged())
        notes = self._tree.refresh(None, watch if events and events.is_open else None)
        if may_remember and notes["judged"] > _FEWEST_WORTH_REMEMBERING:
            self.cache.keep_judged(self._tree.judged(began))
        if events is not None:
            events.keep_only(watched)
        self._note(notes)
        self._has_looked = True

    def _note(self, notes: "_native.Notes") -> None:
        self._is_purged = False
        for path, number in notes["failed"]:
            raise GrepSeekError(f"cannot read {path}: {os.strerror(number)}")
        self._outside |= {
            path: identity_of_rules(path) for path in notes["outer_rules"] if path not in self._outside
        }


def _git_configs() -> list[str]:
    """They say where the user's own ignore file is."""
    home = Path(os.environ.get("HOME", ""))
    return [
        str(home / ".gitconfig"),
        str(Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git/config")),
        os.environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
        *filter(None, [os.environ.get("GIT_CONFIG_GLOBAL")]),
    ]


def _has_other_names(path: str) -> bool:
    with suppress(OSError):
        found = os.lstat(path)
        return stat.S_ISREG(found.st_mode) and found.st_nlink > 1
    return False
