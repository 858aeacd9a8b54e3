"""A corpus file, searched in this process."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from grepseek.base import Deadline, GrepSeekError, OutOfTime, progress_bar
from grepseek.search.assist.source import LocalSource
from grepseek.search.command.sequence import CheckedPipeline
from grepseek.search.engine.background_build import BackgroundBuild
from grepseek.search.engine.execute import Execution
from grepseek.search.engine.from_the_end import first_byte_needed
from grepseek.search.engine.plan import make_plan
from grepseek.search.file.answer import answer
from grepseek.search.file.in_flight import InFlight
from grepseek.search.file.mapped_file import MappedFile, Snapshot
from grepseek.search.file.sketch_file import SMALLEST_SKETCHED
from grepseek.search.identity import Identity
from grepseek.search.interface import Description, OpenCorpus
from grepseek.search.query import Query
from grepseek.search.result import Result

_log = logging.getLogger(__name__)


class Corpus(OpenCorpus):
    """A text file with one passage a line. Commands call it `corpus.jsonl`, whatever its name.

    It uses the file's sketch if there is one, unless `sketch` is false. If the file is replaced,
    appended to or cut, the next command sees it as it is then. It can be pickled, and used after a fork.
    """

    def __init__(self, path: str | os.PathLike[str], *, sketch: bool = True) -> None:
        self.path = Path(path).expanduser().absolute()
        self._use_sketch = sketch
        self._open_file: MappedFile | None = MappedFile(self.path, use_sketch=sketch)
        self._in_flight = InFlight()
        self._background: BackgroundBuild | None = None
        self._listed: tuple[object, Sequence[str]] = None, ()
        """A stamp of the file, and the documents that it had then."""

    def search(self, query: Query) -> Result:
        if query.focus.rerank:
            from grepseek.search.assist.order import prepare  # It loads assisted search.

            prepare(query.focus)
        file, deadline = self._file, Deadline(query.timeout, query.cancel)
        snapshot = file.current()
        self._renew_sketch(snapshot)
        execution = Execution(self.path, snapshot, deadline, query.max_bytes)

        def run_exactly(step: CheckedPipeline, room: int) -> Result:
            plan = make_plan(step.calls, may_hold=True)
            first_byte = first_byte_needed(plan, snapshot, deadline) if plan.holds_lines else 0
            return Execution(self.path, snapshot, deadline, room, first_byte).run(plan)

        def execute() -> Result:
            return answer(query, run_exactly, execution, LocalSource(execution), self)

        try:
            return self._in_flight.run_once((query.key, snapshot.stamp), execute, deadline)
        except OutOfTime:
            return Result.out_of_time(query.timeout)
        finally:
            file.drop_faulty_sketch(snapshot)

    def build_sketch(self, *, progress: bool = False) -> int:
        """Build the sketch, or bring it up to date. Returns how many bytes of the corpus were indexed."""
        size = self._file.current(quiet=True).size
        with progress_bar("indexing", size, "B", disable=not progress) as bar:
            indexed = self._file.build_sketch(lambda done: bar.update(done - bar.n))
            bar.update(size - bar.n)
        return indexed

    def build_sketch_in_background(self) -> None:
        """Keep the sketch up to date until the corpus is closed. Searches scan while it is being built."""
        if self._use_sketch and self._background is None:
            self._background = BackgroundBuild(self.path)
            self._renew_sketch(self._file.current())

    def describe(self) -> Description:
        return Description(size=self._file.current().size)

    def identity(self) -> Identity:
        return self._file.identity()

    def close(self) -> None:
        """Stop any background build, and unmap the file once running commands have ended."""
        if self._background is not None:
            self._background.stop()
        self._open_file = self._background = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the same file anew."""
        return partial(Corpus, sketch=self._use_sketch), (self.path,)

    def __repr__(self) -> str:
        return f"Corpus({str(self.path)!r})"

    def _all_files(self, timeout: float, cancel: threading.Event | None) -> Sequence[str]:
        if (listed := self._listed)[0] != (stamp := self._file.current().stamp):
            listed = self._listed = stamp, super()._all_files(timeout, cancel)
        return listed[1]

    def _renew_sketch(self, snapshot: Snapshot) -> None:
        background, sketch = self._background, snapshot.sketch
        if background and snapshot.size >= SMALLEST_SKETCHED and not (sketch and sketch.is_fresh()):
            background.start(partial(_build_and_say_so, self._file))

    @property
    def _file(self) -> MappedFile:
        if self._open_file is None:
            raise GrepSeekError(f"the corpus {self.path} has been closed")
        return self._open_file


def _build_and_say_so(file: MappedFile, report: Callable[[float], object]) -> None:
    _log.info("building the sketch of %s in the background; searches scan until it is ready", file.path)
    file.build_sketch(report)
