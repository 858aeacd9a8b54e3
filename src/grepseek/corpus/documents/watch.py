"""Whether a user's files may have changed, without looking at each of them where the system can say."""

from collections.abc import Sequence

from grepseek.base import FileEvents
from grepseek.search import Root, holds_rules, identity_of_rules, list_files


class Watch:
    """Where the system cannot report changes, it is always stale."""

    def __init__(self, roots: Sequence[Root]) -> None:
        self._roots = roots
        self._excluded: set[str] = set()
        self._marked: set[str] = set()
        self._outside: dict[str, object] = {}
        self._may_list_hidden = True
        self._is_stale, self._events = True, FileEvents()

    def is_stale(self) -> bool:
        """It stays so until `start_again`."""
        if not self._is_stale:
            changed = self._events.take()
            self._is_stale = (
                changed is None
                or any(map(self._matters, changed))
                or any(identity_of_rules(path) != was for path, was in self._outside.items())
            )
        return self._is_stale

    def start_again(self) -> None:
        """Call it before reading the files, so that a change made meanwhile is noticed next time."""
        if not self._events.is_open:
            return
        self._events.take()
        watched = set[str]()
        # A folder may be made in one that is not watched yet.
        while new := {*(listing := list_files(self._roots)).folders, *listing.marked_folders} - watched:
            for folder in new:
                self._events.watch(folder)
            watched |= new
        self._events.keep_only(watched)
        outside = [*listing.outer_rules, *(str(root.path) for root in self._roots)]
        self._outside, self._excluded = {path: identity_of_rules(path) for path in outside}, listing.excluded
        self._marked = set(listing.marked_folders)
        is_in_git = any(path.endswith("/info/exclude") for path in listing.outer_rules)
        self._may_list_hidden = is_in_git or any(root.include for root in self._roots)
        self._is_stale = not self._events.is_open

    def close(self) -> None:
        self._events.close()
        self._is_stale = True

    def _matters(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        is_hidden = name.startswith(".") and not self._may_list_hidden
        return holds_rules(name) or not (is_hidden or path in self._excluded or folder in self._marked)
