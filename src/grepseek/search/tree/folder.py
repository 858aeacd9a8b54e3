"""A folder's own files, searched in this process."""

import logging
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from grepseek import _native
from grepseek.base import (
    Deadline,
    GrepSeekError,
    OutOfTime,
    progress_bar,
    renewed_in_children,
    setting,
    stamp_of,
)
from grepseek.search.engine.background_build import BackgroundBuild
from grepseek.search.identity import Identity, identity_of_documents
from grepseek.search.interface import Description, OpenCorpus
from grepseek.search.query import Query
from grepseek.search.result import Result
from grepseek.search.selection.folder_walk import (
    Globs,
    Locations,
    Root,
    as_globs,
    chosen_roots,
    without_questions,
)
from grepseek.search.selection.left_out import (
    Why,
    explain_missing,
    warn_of_idle_excludes,
    warn_of_left_out,
    why_missing,
)
from grepseek.search.tree.cache import Report
from grepseek.search.tree.commands import respelling, run_in_folder
from grepseek.search.tree.execution import FolderExecution
from grepseek.search.tree.live import LiveTree
from grepseek.search.tree.mirror import Mirror

_SHARE_DONE = "{l_bar}{bar}| {elapsed}<{remaining}"
_NOT_PLAIN_TEXT = (
    *(".pdf", ".docx", ".xlsx", ".pptx", ".odt", ".epub", ".xlsm", ".ods", ".odp"),
    *(".doc", ".xls", ".ppt", ".msg", ".pages", ".numbers"),
)
_NOT_CONVERTED = "a raw search does not read PDF or office files"
_log = logging.getLogger(__name__)


class Folder(OpenCorpus):
    """A folder's files that are not left out, as they are at each command.

    Unless `sketch` is false, it uses the folder's index, and from its second command on it keeps that
    up to date in the background.
    """

    def __init__(
        self, path: Locations, *, sketch: bool = True, exclude: Globs = (), include: Globs = ()
    ) -> None:
        self._roots = roots = chosen_roots(path, exclude, include)
        self.path = roots[0].path
        self._use_sketch = sketch
        self._open_tree: LiveTree | None = LiveTree(roots, use_pack=sketch)
        self._background: BackgroundBuild | None = None
        self._has_run = self._has_warned = False
        self._exclude = as_globs(exclude)
        self.renew_after_fork()
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        self._mirror: Mirror | None = None
        self._described: tuple[int, Description] | None = None
        """With the layout that it is of."""
        self._lock = threading.Lock()

    def search(self, query: Query) -> Result:
        """An assisted search that finds nothing is tried again in other spellings. Lines are never ranked."""
        if not isinstance(command := query.asked, str):
            return Result.failed(f"find ranks passages, so it cannot go with {setting('raw', True)}")
        tree = self._tree
        files, deadline = tree.current(), Deadline(query.timeout, query.cancel)
        self._warn_once(files)
        try:
            while True:
                readers = (mirror := self._mirror_of(files)).readers
                execution = FolderExecution(files, "", mirror, deadline, query.max_bytes)
                result = run_in_folder(command, execution, self._roots, respelling if query.assist else None)
                result = explain_missing(result, query, partial(self._why_missing, files), self._roots)
                if mirror.readers == readers:
                    return result
                # A real program can see a hidden file that comes while it runs, and the kernel cannot.
                before, files = files, tree.current()
                if files.withholdings() == before.withholdings():
                    return result
                deadline.next_wait()
        except OutOfTime:
            return Result.out_of_time(query.timeout)
        finally:
            # A process that runs one command would end before the build did.
            may_build, self._has_run = self._has_run and self._use_sketch, True
            if may_build and tree.is_worth_packing(files):
                self._build_in_background(tree.pack)

    def build_sketch(self, *, progress: bool = False) -> int:
        """Build the folder's index, or bring it up to date. Returns how many bytes of text were indexed."""
        with progress_bar("indexing", 100, "%", disable=not progress, bar_format=_SHARE_DONE) as bar:
            is_new = self._tree.pack(lambda share: bar.update(int(100 * share) - bar.n))
            bar.update(100 - bar.n)
        self._warn_once(self._tree.latest())
        text = self._tree.cache.newest()
        return sum(stamp_of(text)[:1]) if is_new and text else 0

    def build_sketch_in_background(self) -> None:
        """Start watching and indexing the folder now, and not at the second command."""
        tree = self._tree

        def prepare(report: Report) -> None:
            if tree.is_worth_packing(tree.current(watch=True)) and self._use_sketch:
                tree.pack(report)

        self._build_in_background(prepare)

    def describe(self) -> Description:
        files = self._tree.latest()
        self._warn_once(files)
        return self._description_of(files)

    def identity(self) -> Identity:
        files = self._tree.current()
        paths = {name: files.path_if_whole(name) or "" for name in files.below("")}
        return identity_of_documents(paths, "raw")

    def leave_out_questions(self, files: Sequence[Path]) -> bool:
        if (roots := without_questions(self._roots, files)) != self._roots:
            self._stop(LiveTree(roots, use_pack=self._use_sketch))
            self._roots, self._has_warned = roots, False
        return True

    @property
    def index_folder(self) -> Path:
        """Where in the cache its index is, or would be."""
        return self._tree.cache.folder

    def reopen(self) -> None:
        self._has_warned = False
        self._tree.reopen()

    def recheck(self) -> bool:
        self._tree.recheck()
        self._tree.current()
        self._tree.purge()
        return True

    def close(self) -> None:
        """Stop any background build, and stop watching the folder."""
        self._stop(None)

    def __repr__(self) -> str:
        return f"Folder({str(self.path)!r})"

    @property
    def _tree(self) -> LiveTree:
        if self._open_tree is None:
            raise GrepSeekError(f"the search of {self.path} has been closed")
        return self._open_tree

    def _stop(self, successor: LiveTree | None) -> None:
        with self._lock:
            tree, self._open_tree, self._mirror, self._described = self._open_tree, successor, None, None
            background, self._background = self._background, None
        if background is not None:
            background.stop()
        if tree is not None:
            tree.purge()
            tree.close()

    def _description_of(self, files: _native.Files) -> Description:
        described = self._described
        if described is None or described[0] != files.layout():
            described = self._described = files.layout(), _describe(files, self._roots)
        return described[1]

    def _why_missing(self, files: _native.Files, path: str) -> str:
        return why_missing(path, self._description_of(files).left_out)

    def _warn_once(self, files: _native.Files) -> None:
        if not self._has_warned:
            self._has_warned, described = True, self._description_of(files)
            warn_of_left_out(described.left_out)
            warn_of_idle_excludes(self._exclude, described.left_out)
            if packed := [name for name, why in described.unread if why != Why.Unlistable]:
                more = f" and {len(packed) - 1:,} more" if len(packed) > 1 else ""
                remedy = f"Without {setting('raw', True)} they are read"
                _log.warning("%s: %r%s. %s", _NOT_CONVERTED, packed[0], more, remedy)

    def _mirror_of(self, files: _native.Files) -> Mirror:
        mirror = self._mirror
        if mirror is None or mirror.layout != files.layout():
            mirror = self._mirror = Mirror(files.layout())
        return mirror

    def _build_in_background(self, build: Callable[[Report], object]) -> None:
        with self._lock:
            if self._open_tree is not None:
                self._background = self._background or BackgroundBuild(self.path)
                self._background.start(build)


def _describe(files: _native.Files, roots: Sequence[Root]) -> Description:
    left_out = tuple(
        (f"{name}/" if is_folder else name, Why[why]) for name, why, is_folder in files.left_out()
    )
    unread = [(name, _NOT_CONVERTED) for name in files.ending_in(_NOT_PLAIN_TEXT)]
    unread += [each for each in left_out if each[1] is Why.Unlistable]
    sources = tuple((str(root.path), root.name) for root in roots)
    return Description(raw=True, unread=tuple(unread), left_out=left_out, sources=sources)
