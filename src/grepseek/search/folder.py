"""A folder's own files, searched in this process."""

import errno
import threading
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from grepseek import _native
from grepseek.errors import GrepSeekError
from grepseek.search.background_build import BackgroundBuild
from grepseek.search.command import Refusal
from grepseek.search.deadline import Deadline, OutOfTime
from grepseek.search.folder_walk import Locations, roots_of
from grepseek.search.forks import renewed_in_children
from grepseek.search.result import (
    CORPUS_NAME,
    DEFAULT_MAX_BYTES,
    DEFAULT_TIMEOUT,
    Description,
    OpenSearcher,
    Result,
    check_limits,
)
from grepseek.search.rules import check_inside
from grepseek.search.sequence import Step, read_steps, run_in_turn
from grepseek.search.tree.cache import Report
from grepseek.search.tree.execution import FolderExecution
from grepseek.search.tree.live import LiveTree
from grepseek.search.tree.mirror import Mirror
from grepseek.search.tree.names import expand
from grepseek.search.tree.plan import plan_in_folder

_SHARE_DONE = "{l_bar}{bar}| {elapsed}<{remaining}"


class Folder(OpenSearcher):
    """A `Searcher` over the files that ripgrep would search, as they are at each command.

    Unless `sketch` is false, it uses the folder's index, and from its second command on it keeps that
    up to date in the background.
    """

    def __init__(self, path: Locations, *, sketch: bool = True) -> None:
        roots = roots_of(path)
        self.path = roots[0].path
        self._use_sketch = sketch
        self._open_tree: LiveTree | None = LiveTree(roots, use_pack=sketch)
        self._background: BackgroundBuild | None = None
        self._has_run = False
        self.renew_after_fork()
        renewed_in_children(self)

    def renew_after_fork(self) -> None:
        self._mirror: Mirror | None = None
        self._lock = threading.Lock()

    def run(
        self,
        command: str,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        max_bytes: int = DEFAULT_MAX_BYTES,
        assist: bool = False,
        question: str | None = None,
        shown: Collection[str] = (),
        rerank: bool = False,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Run one command. Safe to call from many threads.

        With `assist`, a search that finds nothing is tried again in other cases and spellings, and the
        result's notice says so. Lines are never ranked, so `question`, `shown` and `rerank` are ignored.
        """
        check_limits(timeout, max_bytes)
        tree = self._tree
        files, deadline = tree.current(), Deadline(timeout, cancel)
        try:
            while True:
                readers = (mirror := self._mirror_of(files)).readers
                result = _run_once(command, FolderExecution(files, "", mirror, deadline, max_bytes), assist)
                if mirror.readers == readers:
                    return result
                # A real program can see a hidden file that comes while it runs, and the kernel cannot.
                before, files = files, tree.current()
                if files.withholdings() == before.withholdings():
                    return result
                deadline.next_wait()
        except OutOfTime:
            return Result.out_of_time(timeout)
        finally:
            # A process that runs one command would end before the build did.
            may_build, self._has_run = self._has_run and self._use_sketch, True
            if may_build and tree.is_worth_packing(files):
                self._build_in_background(tree.pack)

    def build_sketch(self, *, progress: bool = False) -> int:
        """Build the folder's index, or bring it up to date. Returns how many bytes of text were indexed."""
        from grepseek.progress import progress_bar

        with progress_bar("indexing", 100, "%", disable=not progress, bar_format=_SHARE_DONE) as bar:
            is_new = self._tree.pack(lambda share: bar.update(int(100 * share) - bar.n))
            bar.update(100 - bar.n)
        text = self._tree.cache.newest()
        return text.stat().st_size if is_new and text else 0

    def build_sketch_in_background(self) -> None:
        """Start watching and indexing the folder now, and not at the second command."""
        tree = self._tree

        def prepare(report: Report) -> None:
            if tree.is_worth_packing(tree.current(watch=True)) and self._use_sketch:
                tree.pack(report)

        self._build_in_background(prepare)

    def describe(self) -> Description:
        return Description(raw=True)

    def close(self) -> None:
        """Stop any background build, and stop watching the folder."""
        with self._lock:
            tree, self._open_tree, self._mirror = self._open_tree, None, None
        if self._background is not None:
            self._background.stop()
        if tree is not None:
            tree.close()

    def __repr__(self) -> str:
        return f"Folder({str(self.path)!r})"

    @property
    def _tree(self) -> LiveTree:
        if self._open_tree is None:
            raise GrepSeekError(f"the search of {self.path} has been closed")
        return self._open_tree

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


def _run_once(command: str, execution: FolderExecution, assist: bool) -> Result:
    files = execution.files

    def run_exactly(step: Step, room: int) -> Result:
        plan, source = plan_in_folder(step.calls, files)
        return replace(execution, source=source, max_bytes=room).run(plan)

    try:
        steps = read_steps(command, partial(expand, files), _check_path)
        if not assist:
            return run_in_turn(steps, run_exactly, execution.max_bytes)
        from grepseek.search.tree.respell import run_assisted

        return run_assisted(steps, run_exactly, execution)
    except Refusal as reason:
        return Result.refused(str(reason).replace(f" {CORPUS_NAME}", " FILE"))
    except OSError as error:
        if error.errno != errno.E2BIG:
            raise
        return Result.refused("the glob matches too many files. Use rg -g 'GLOB' instead.")


def _check_path(path: str) -> None:
    try:
        check_inside(path)
    except Refusal:
        raise Refusal(f"{path} is outside the folder. Use a path below it, without '..'.") from None
