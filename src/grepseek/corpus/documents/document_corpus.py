"""A corpus of documents, which knows what it could not read and can follow their changes."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

from grepseek.base import (
    Deadline,
    GrepSeekError,
    OutOfTime,
    hold,
    in_background,
    progress_bar,
    renewed_in_children,
)
from grepseek.corpus.documents.report import Build, build_of, documents_identity, report_build, report_update
from grepseek.corpus.documents.updating import OnProgress, Updater
from grepseek.search import (
    CORPUS_NAME,
    DEFAULT_TIMEOUT,
    BackgroundBuild,
    Description,
    Identity,
    Locations,
    NeedsWholeCorpus,
    OpenCorpus,
    Query,
    Result,
    Root,
    StoreState,
    Why,
    explain_missing,
    names_the_passages,
    plain_path,
    printable_name,
    warn_of_idle_excludes,
    warn_of_left_out,
    without_questions,
)
from grepseek.text import Passage, stored_name

if TYPE_CHECKING:
    from grepseek.corpus.documents.recognition import Recognition

Found = TypeVar("Found")

PATIENCE = 5.0
"""So many seconds after some reading began, searches stop waiting for it and use what is ready."""
_MOST_TRIES = 3
_SECONDS_OF_OCR = 60
"""Opening waits for OCR that should take less. Any more goes on in the background."""
_NOT_ALL_READ = "Only {:,} of {:,} files have been read so far, and the others were not searched."
_EDITS_UNSEEN = "Edits made since this reading began may not be seen yet."
_CHANGED_MEANWHILE = "Files changed while this ran, and may be missing from it."
_BESIDE_CORPUS = "{} cannot be read in a command that names corpus.jsonl, which has every file's passages"
_OWN_CORPUS = "corpus.jsonl has every file's passages. For the document of that name, write [c]orpus.jsonl"
_log = logging.getLogger(__name__)


class DocumentCorpus(OpenCorpus):
    """With `watch`, each command sees every edit that was finished before it began, or says that it does not.

    Without it, the documents are read again only if their store in the cache is deleted or changed,
    which no other GrepSeek does once a run has asked for its `identity`.
    Unless it is to `wait`, the first reading goes on in the background. `typed` is what messages
    call the roots, and `exclude` are the globs that the user is told of if they match nothing.
    """

    def __init__(
        self,
        roots: Sequence[Root],
        *,
        watch: bool = False,
        sketch: bool = True,
        encoding: str | None = None,
        on_progress: OnProgress | None = None,
        typed: Locations | None = None,
        exclude: Sequence[str] = (),
        wait: bool = True,
    ) -> None:
        self._roots, self._watch, self._use_sketch, self._encoding = list(roots), watch, sketch, encoding
        self._on_progress, self._typed = on_progress, typed or [root.path for root in roots]
        self._hold: BinaryIO | None = None
        self._exclude, self._waits = exclude, wait
        self._marks: int | None = None
        """Those of the store after the last update that succeeded."""
        self._is_closed = self._has_opened = self._has_changed = False
        self._names: tuple[Hashable, Sequence[str]] = None, ()
        self.renew_after_fork()
        self._updater = self._new_updater()
        self._build: Build | None = None
        renewed_in_children(self)
        if not wait:
            self._start_update()
            return
        # The kernel lists the files without holding the interpreter, which has code to load meanwhile.
        loading = in_background(lambda: self._updater.search)
        try:
            self._update()
            loading.result()
            self._renew_index()
        except BaseException:
            self._updater.close()
            raise

    def renew_after_fork(self) -> None:
        self._lock, self._writing = threading.Lock(), threading.RLock()
        self._updating: tuple[Future[None], float] | None = None
        """With the time when it began."""
        self._is_updating = False
        self._background: BackgroundBuild | None = None
        self._recognising: tuple[Recognition, Future[None], float] | None = None
        """With the time when it began."""
        self._was_ocr_put_off = False
        """Files have changed since then."""

    def __reduce__(self) -> tuple[Any, ...]:
        options: dict[str, Any] = {"sketch": self._use_sketch, "encoding": self._encoding}
        return partial(DocumentCorpus, watch=self._watch, **options), (self._roots,)

    @property
    def path(self) -> Path:
        """A file of all the passages. After an edit, this has to write it."""
        self._make_whole()
        return self._updater.store.corpus

    @property
    def build(self) -> Build:
        """What the last update did."""
        return self._build or build_of(self._updater)

    @property
    def is_reading(self) -> bool:
        return not self._has_opened or self._updater.is_adding

    def has_work_left(self) -> bool:
        return self._recognising is not None

    def finish_reading(self) -> None:
        """Wait for the first reading, and raise its error if it had one."""
        if self._updating is not None:
            self._updating[0].result()

    def version(self) -> Hashable | None:
        """The same for as long as searches give the same. None if some reading may be due. It never waits."""
        state = None if self._is_updating or self._recognising else self._updater.store.state()
        return state if self._is_current(state) else None

    def search(self, query: Query) -> Result:
        if query.focus.rerank:
            from grepseek.search import prepare  # It loads assisted search.

            prepare(query.focus)
        deadline = Deadline(query.timeout, query.cancel)

        def search(state: StoreState, progress: str) -> Result:
            found = self._updater.search.search(query, state, deadline, self, is_current=not progress)
            return explain_missing(found, query, partial(self._why_missing, state, query), self._roots)

        try:
            result, progress = self._steadily(search, deadline)
        except NeedsWholeCorpus:
            return self._search_whole(query, deadline)
        except OutOfTime:
            return Result.out_of_time(query.timeout)
        return replace(result, notice=f"{result.notice} {progress}".strip()) if progress else result

    def holds_files(self) -> bool:
        return True

    def holds_texts(self) -> bool:
        return True

    def describe(self) -> Description:
        with _in_time():
            state, progress = self._ready(Deadline(DEFAULT_TIMEOUT))
        return replace(self.build.description, size=state.size, has_texts=True, progress=progress)

    def passages(self, file: str, timeout: float = DEFAULT_TIMEOUT, *_: object) -> list[Passage]:
        with _in_time():
            return self._steadily(lambda *_: self._updater.search.passages_of(file), Deadline(timeout))[0]

    def passages_around(self, id: str, neighbours: int, timeout: float = DEFAULT_TIMEOUT) -> list[Passage]:
        passages = self.passages(id.rpartition("#")[0], timeout)
        at = next((at for at, passage in enumerate(passages) if passage.id == id), None)
        return [] if at is None else passages[max(0, at - neighbours) : at + neighbours + 1]

    def identity(self) -> Identity:
        if not self._has_opened:
            self.finish_reading()
        while recognising := self._recognising:
            with recognising[0].show_progress():
                recognising[1].result()
        with self._writing:
            self._make_whole()
            if not self._watch and self._hold is None:
                self._hold = hold(self._updater.store.folder)
            documents = documents_identity(self._updater.store.records.all(), self._encoding)
            return replace(documents, text=self._updater.search.passages.identity().text)

    def leave_out_questions(self, files: Sequence[Path]) -> bool:
        with self._writing:
            if (roots := without_questions(self._roots, files)) == self._roots:
                return True
            self._stop_recognising()
            self._updater.close()
            self._roots = roots
            self._updater, self._build = self._new_updater(), None
            self._update()
            self._renew_index()
        warn_of_left_out([each for each in self.build.left_out if each[1] == Why.Questions])
        if not (self.build.passages or self.build.waiting):
            raise GrepSeekError("the corpus has no text to search but the questions themselves")
        return True

    def build_sketch(self, *, progress: bool = False) -> int:
        """Build the passages' sketch, however few they are. Returns how many bytes were indexed."""
        with progress_bar("indexing", self.path.stat().st_size, "B", disable=not progress) as bar:
            return self._updater.search.passages.build_sketch(lambda done: bar.update(done - bar.n))

    def build_sketch_in_background(self) -> None:
        """From now on, no search waits for an index to be renewed."""
        self._background = self._background or BackgroundBuild(self._roots[0].path)

    def reopen(self) -> None:
        with self._writing:
            tree = self._updater.tree
            tree.reopen()
            if self._marks != tree.latest().sum_of_marks():  # A file may have failed for a passing reason.
                tree.looked_at.add("")
            elif self._watch and self._is_current(self._updater.store.state()):
                self._report_opening(replace(self.build, read=0, new_problems=frozenset()))
                return
            self._build, self._has_opened = None, False
            self._update()
        self._renew_index()

    def recheck(self) -> bool:
        with self._writing:
            self._updater.tree.recheck()
            return self._updater.store.state() is not None

    def close(self) -> None:
        # A small folder's warnings are worth a moment.
        if self._updating is not None and not self._has_opened:
            wait([self._updating[0]], 2)
        was_closed, self._is_closed = self._is_closed, True
        self._stop_recognising()
        if self._background is not None:
            self._background.stop()
        self._let_go()
        if not was_closed and self._writing.acquire(timeout=1):
            try:
                if self._has_changed:
                    self._updater.purge()
                self._updater.close()
            finally:
                self._writing.release()

    def __repr__(self) -> str:
        return f"DocumentCorpus({[str(root.path) for root in self._roots]})"

    def _all_files(self, timeout: float, cancel: threading.Event | None) -> Sequence[str]:
        def names(state: StoreState, _: str) -> Sequence[str]:
            if (known := self._names)[0] != (key := (state.marks, state.removals)):
                listed = self._updater.store.records.names_with_passages()
                known = self._names = (
                    key,
                    [one if one.isascii() else stored_name(one) for one in listed],
                )
            return known[1]

        with _in_time():
            found, progress = self._steadily(names, Deadline(timeout, cancel))
        if progress:
            _log.warning("%s", progress)
        return found

    def _why_missing(self, state: StoreState, query: Query, path: str) -> str:
        texts, name = self._updater.search.texts(state, is_current=self._agrees_with(state)), plain_path(path)
        if name and not query.only_passages and names_the_passages(str(query.asked)) and texts.below(name):
            return _OWN_CORPUS if name == CORPUS_NAME else _BESIDE_CORPUS.format(printable_name(name))
        return "" if texts.is_folder(name) else self.build.why_missing(path)

    def _new_updater(self) -> Updater:
        options: dict[str, Any] = {"watch": self._watch, "use_pack": self._use_sketch}
        return Updater(self._roots, (), self._encoding, on_progress=self._note_progress, **options)

    def _note_progress(self, done: int, total: int) -> None:
        if self._is_closed:
            raise GrepSeekError("the corpus has been closed")
        if self._on_progress is not None:
            self._on_progress(done, total)

    def _is_current(self, state: StoreState | None) -> bool:
        # The order matters: an update says that it has begun before it takes the news of a change.
        is_quiet = not (self._watch and self._updater.tree.may_have_changed())
        return state is not None and is_quiet and not self._is_updating and self._agrees_with(state)

    def _agrees_with(self, state: StoreState) -> bool:
        """Whether the store is as the last update left it. Another process may be writing there."""
        return self._build is not None and state.marks == self._marks and not state.is_unfinished

    def _ready(self, deadline: Deadline) -> tuple[StoreState, str]:
        """What can be searched, and if that is not everything, a sentence that says so."""
        called, half = time.monotonic(), deadline.left() / 2
        updating, began = None, 0.0
        while not self._is_closed:
            if (recognising := self._recognising) and time.monotonic() < min(
                recognising[2] + PATIENCE, called + half
            ):
                wait([recognising[1]], deadline.next_wait())
                continue
            state = self._updater.store.state()
            if state is not None and self._is_current(state):
                return state, self._ocr_progress()
            if updating is not None and updating.done():
                updating.result()
                # One that had begun before this call may have missed an edit.
                if state is not None and began >= called and self._agrees_with(state):
                    return state, self._ocr_progress()
            elif (
                updating
                and state
                and self._updater.is_adding
                and time.monotonic() > min(began + PATIENCE, called + half)
            ):
                total = self._updater.tree.latest().count()
                unseen = f" {_EDITS_UNSEEN}" if self._watch and self._updater.tree.may_have_changed() else ""
                return state, _NOT_ALL_READ.format(min(state.records, total), total) + unseen
            if updating is None or updating.done():
                updating, began = self._start_update()
            wait([updating], deadline.next_wait())
        raise GrepSeekError(f"the corpus {self._roots[0].path} has been closed")

    def _ocr_progress(self) -> str:
        return recognising[0].progress() if (recognising := self._recognising) else ""

    def _steadily(self, look: Callable[[StoreState, str], Found], deadline: Deadline) -> tuple[Found, str]:
        """`look` gets what `_ready` gives, and is tried again if text was taken out of the store meanwhile.

        It also returns a sentence that says what may have been missed.
        """
        for tries in count(1):
            state, progress = self._ready(deadline)
            try:
                found = look(state, progress)
            except (OSError, GrepSeekError):
                if not self._has_lost_text_since(state):
                    raise
                deadline.next_wait()
                continue
            if not self._has_lost_text_since(state):
                break
            if tries >= _MOST_TRIES:
                return found, progress or _CHANGED_MEANWHILE
        return found, progress

    def _has_lost_text_since(self, state: StoreState) -> bool:
        now = self._updater.store.records.state()
        return now is None or now.removals != state.removals

    def _start_update(self) -> tuple[Future[None], float]:
        """Unless one is running."""

        def update() -> None:
            try:
                self._update()
            except Exception as error:
                if not (self._has_opened or self._is_closed):
                    _log.warning("%s", error)
                raise
            self._renew_index()

        with self._lock:
            if self._updating is None or self._updating[0].done():
                began = time.monotonic()
                self._updating = in_background(update), began
            return self._updating

    def _update(self) -> None:
        with self._writing:
            updater, was_held = self._updater, self._let_go()
            marks, layout, self._is_updating = self._marks, updater.tree.layout, True
            try:
                updater.update()
                self._start_recognising(must_finish=was_held)
                if was_held:
                    updater.compact()
                    self._hold = hold(updater.store.folder)
                if not self._has_opened:
                    updater.purge()
                if self._build is None or (marks, layout) != (updater.marks, updater.tree.layout):
                    self._report(build_of(updater), has_other_text=marks != updater.marks)
                self._marks = updater.marks
            except BaseException:
                self._marks = None
                raise
            finally:
                self._is_updating = False

    def _start_recognising(self, *, must_finish: bool = False) -> None:
        """Unless that is going on. It needs the lock for writing."""
        self._was_ocr_put_off = self._recognising is not None
        if self._recognising or self._is_closed or not (recognition := self._updater.recognition()):
            return
        began, is_opening = time.monotonic(), self._waits and not self._has_opened
        if must_finish:
            self._updater.recognise(recognition)
        elif not (
            is_opening
            and recognition.seconds < _SECONDS_OF_OCR
            and self._updater.recognise(recognition, 1.5 * _SECONDS_OF_OCR)
        ):
            began -= PATIENCE if recognition.seconds > _SECONDS_OF_OCR else 0
            self._recognising = recognition, in_background(partial(self._recognise, recognition)), began

    def _recognise(self, recognition: "Recognition") -> None:
        def is_wanted() -> bool:
            return self._recognising is not None and self._recognising[0] is recognition

        try:
            for batch in recognition.batches:
                with self._writing:
                    if not is_wanted():
                        return
                    self._updater.read, self._updater.was_empty = [], False
                    self._updater.add_recognised(batch)
                    self._report(build_of(self._updater), has_other_text=False)
            self._index(lambda _: None)
        except (OSError, GrepSeekError) as error:
            if not self._is_closed:
                _log.warning("OCR has stopped: %s", error)
        finally:
            recognition.stop()
            with self._writing:
                if is_wanted():
                    self._recognising = None
                    if self._was_ocr_put_off:
                        self._start_recognising()

    def _stop_recognising(self) -> None:
        recognising, self._recognising = self._recognising, None
        if recognising:
            recognising[0].stop()

    def _report(self, build: Build, *, has_other_text: bool) -> None:
        if not self._has_opened:
            self._report_opening(build)
        elif (before := self._build) is not None:
            self._has_changed = True
            if has_other_text and not self._watch:
                _log.warning("the documents have changed, and searches now see them as they are")
            report_update(build, before)
        self._build, self._has_opened = build, True

    def _report_opening(self, build: Build) -> None:
        report_build(build, self._typed)
        warn_of_idle_excludes(self._exclude, build.left_out)

    def _renew_index(self) -> None:
        if self._background is not None:
            self._background.start(self._index)
            return
        try:
            self._index(lambda _: None)
        except GrepSeekError as error:
            _log.warning("%s. Searches will be slower.", error)

    def _index(self, report: Callable[[float], object]) -> None:
        with self._writing:
            search, unsettled = self._updater.search, set(self._updater.unsettled)
            if (state := search.store.state()) is None or state.marks != self._updater.marks:
                return
            texts = search.texts_to_pack(state)
        search.index(texts, report, unsettled)

    def _make_whole(self) -> None:
        with self._writing:
            if not self._is_current(state := self._updater.store.state()):
                self._update()
            elif state is not None and state.is_whole:
                return
            self._updater.compact()
        self._renew_index()

    def _search_whole(self, query: Query, deadline: Deadline) -> Result:
        making = in_background(self._make_whole)
        try:
            while not wait([making], deadline.next_wait()).done:
                pass
        except OutOfTime:
            return Result.out_of_time(query.timeout)
        making.result()
        return self.search(query._replace(timeout=max(deadline.left(), 0.001)))

    def _let_go(self) -> bool:
        held, self._hold = self._hold, None
        if held is not None:
            held.close()
        return held is not None


@contextmanager
def _in_time() -> Iterator[None]:
    try:
        yield
    except OutOfTime:
        raise GrepSeekError("the documents are still being read. Try again shortly.") from None
