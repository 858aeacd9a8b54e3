"""Brings the store of some folders and files up to date, reading only what has changed."""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING

from grepseek.base import Busy, GrepSeekError, entry_folder, is_held, make_entry, progress_bar, sole_writer
from grepseek.corpus.documents.ocr_languages import ocr_languages
from grepseek.search import (
    DocumentRecord,
    DocumentStore,
    DocumentTree,
    Root,
    StoreState,
    choices_of,
    purge_cache,
)

if TYPE_CHECKING:
    from grepseek.corpus.documents.document import ReadOptions
    from grepseek.corpus.documents.recognition import Recognised, Recognition
    from grepseek.search import Additions, DocumentSearch

OnProgress = Callable[[int, int], None]

_MOST_NAMES_COMPARED = 500
_MOST_READ_TWICE = 1 << 20


class _Held(Busy):
    """A run is searching the store, which must stay as it is."""


class Updater:
    """For one thread at a time, though any may look at its attributes."""

    def __init__(
        self,
        roots: Sequence[Root],
        fields: Sequence[str] = (),
        encoding: str | None = None,
        *,
        watch: bool = False,
        use_pack: bool = True,
        on_progress: OnProgress | None = None,
    ) -> None:
        self.roots, self.fields, self.encoding = roots, list(fields), encoding
        self._watch, self._use_pack, self._on_progress = watch, use_pack, on_progress
        self._spare, self._languages = 0, ocr_languages()
        self._search: DocumentSearch | None = None
        self.read: list[str] = []
        """The files that the last update read."""
        self._open()

    @property
    def search(self) -> "DocumentSearch":
        search = self._search
        if search is None or search.store is not self.store or search.tree is not self.tree:
            from grepseek.search import DocumentSearch  # It can load while the files are being listed.

            search = self._search = DocumentSearch(self.store, self.tree, self.roots)
        return search

    def update(self) -> None:
        """Builds of one store take turns."""
        may_try_again = True
        while True:
            try:
                return self._update()
            except _Held:
                self._spare += 1
                self.close()
                self._open()
            except (FileNotFoundError, FileExistsError):  # The cache may be deleted at any time.
                if not may_try_again:
                    raise
                may_try_again = False
            finally:
                self.is_adding = False

    def recognition(self, *, retries: bool = False) -> "Recognition | None":
        """None unless some files wait for OCR, and what it finds can be stored."""
        waiting = [one for one in self.store.records.unfinished() if retries or one.is_waiting]
        folder = self.store.folder
        if not waiting or is_held(folder) or not os.access(folder, os.W_OK):
            return None
        from grepseek.corpus.documents.recognition import Recognition

        return Recognition(self.store, waiting, self._options_for(waiting), list(self._languages))

    def add_recognised(self, batch: Sequence["Recognised"]) -> None:
        """Each takes the place of the record that waited for it, unless its file has been read anew."""
        store = self.store
        with self._locked() as unwritable:
            state = store.state()
            if unwritable or is_held(store.folder) or state is None or store.needs_repair(state):
                return
            pairs = [(store.records.get(each.record.name), each) for each in batch]
            due = [(old, new) for old, new in pairs if old and old.mark == new.record.mark]
            with store.writing():
                store.forget([old for old, _ in due])
                with store.adding() as additions:
                    for _, (record, folder) in due:
                        with folder, Path(folder.name, "lines").open("rb") as lines:
                            shutil.copyfileobj(lines, additions.lines)
                            draft = f"{additions.drafts}/recognised"
                            if record.text_size is not None:
                                shutil.move(f"{folder.name}/text", draft)
                            additions.add(record, draft)
                if store.is_worth_compacting(0):
                    store.compact()
            self.read = list(dict.fromkeys([*self.read, *(old.name for old, _ in due)]))

    def recognise(
        self, recognition: "Recognition", seconds: float = float("inf"), *, may_try_again: bool = True
    ) -> bool:
        """Work at it in this thread, with a bar, for about so long. Returns whether it is done."""
        end = time.monotonic() + seconds
        try:
            with recognition.show_progress():
                for batch in recognition.batches:
                    self.add_recognised(batch)
                    if time.monotonic() > end:
                        return False
        except (FileNotFoundError, FileExistsError):  # The cache may be deleted at any time.
            recognition.stop()
            if not may_try_again:
                raise
            self.update()
            again = self.recognition()
            return again is None or self.recognise(again, may_try_again=False)
        except BaseException:
            recognition.stop()
            raise
        return True

    def compact(self) -> None:
        with self._locked() as unwritable:
            if (state := self.store.state()) and not state.is_whole:
                self._check_writable(unwritable, "corpus.jsonl must be written anew")
                with self.store.writing():
                    self.store.compact()

    def purge(self) -> None:
        """Take the text of changed files out of the store's pack, and out of the cache's other entries."""
        purge_cache(self.roots, self.store.folder, self.tree.latest())
        if not is_held(self.store.folder):
            self.tree.scrub()

    def close(self) -> None:
        self.tree.close()
        self.store.records.close()

    def _open(self) -> None:
        key = self.fields, self.encoding, self._languages, *map(astuple, self.roots), self._spare
        self.store = DocumentStore(entry_folder("documents", *key))
        self.tree = DocumentTree(self.roots, self.store, use_pack=self._use_pack, watch=self._watch)
        self.marks: int | None = None
        """Those of the store when it last agreed with the tree. None while it does not."""
        self.read = []
        self.is_adding = False
        """The store lacks some documents, and holds none that has changed."""
        self.was_empty = False
        """The store had nothing before the last update."""
        self.unsettled = set[str]()
        """Files that were read so soon after a write that another could leave the same times."""

    @contextmanager
    def _locked(self, before_waiting: Callable[[], None] = lambda: None) -> Iterator[OSError | None]:
        """Gives the reason why the store cannot be written, if there is one."""
        with ExitStack() as held:
            try:
                try:
                    held.enter_context(sole_writer(self.store.folder))
                except Busy:
                    before_waiting()
                    held.enter_context(sole_writer(self.store.folder, wait=True))
                sources = {root.path: root.name for root in self.roots}
                make_entry(self.store.folder, sources, choices=choices_of(self.roots, self.encoding))
                unwritable = None
            except (FileNotFoundError, FileExistsError):
                raise
            except OSError as error:
                unwritable = error  # A cache that is up to date needs no lock.
            yield unwritable

    def _check_writable(self, unwritable: OSError | None, need: str = "the documents must be read") -> None:
        if unwritable is not None:
            raise GrepSeekError(
                f"{need}, and the cache {self.store.folder} cannot be written "
                f"({unwritable.strerror}). GREPSEEK_CACHE can name another folder"
            )
        if is_held(self.store.folder):
            raise _Held(f"a run is searching {self.store.folder}")

    def _update(self) -> None:
        store, options = self.store, json.dumps([self.fields, self.encoding, self._languages])
        known, self.marks, self.read = self.marks, None, []
        with self._locked(self._while_another_writes) as unwritable:
            self.is_adding = False
            self.tree.current()
            state = store.state()
            self.was_empty = not (state and state.marks)
            if state is None:
                self._check_writable(unwritable)
                store.start_afresh(options)
            elif state.is_unfinished or (not unwritable and self._needs_checking(state, known)):
                self._check_writable(unwritable)
                store.repair()
            new, gone = self._changes(store.written_state(), known)
            if new or gone:
                self._check_writable(unwritable)
                with store.writing():
                    store.forget(gone)
                    self.is_adding = True
                    self._add(new)
                    if store.is_worth_compacting(max((one.stamp[0] for one in new), default=0)):
                        store.compact()
            self.tree.looked_at.clear()
            self.marks = store.written_state().marks

    def _needs_checking(self, state: StoreState, known: int | None) -> bool:
        """Machines that share a cache check it once each, and not while another's run is holding it."""
        is_new_here = (
            known is None and self.store.is_from_another_boot(state) and not is_held(self.store.folder)
        )
        return is_new_here or self.store.needs_repair(state)

    def _while_another_writes(self) -> None:
        self.tree.current()
        self.is_adding = True

    def _changes(
        self, state: StoreState, known: int | None
    ) -> tuple[list[DocumentRecord], list[DocumentRecord]]:
        """The files that are to be read, and the records that no longer hold."""
        files, names = self.tree.latest(), sorted(self.tree.looked_at)
        if state.marks != known or "" in names or len(names) > _MOST_NAMES_COMPARED:
            names = [] if state.marks == files.sum_of_marks() else [""]
        new, gone = dict[str, DocumentRecord](), set[bytes]()
        for top in names:
            keys = self.store.records.marks(top)
            unknown, unused = files.compare(top, set(keys))
            gone.update(keys[mark] for mark in unused)
            for name, path, mark, stamp in unknown:
                new[name] = DocumentRecord.of(name, path, mark, stamp, name in self.tree.asked_for)
        return list(new.values()), self.store.records.with_keys(list(gone))

    def _add(self, new: list[DocumentRecord]) -> None:
        from grepseek.corpus.documents.borrowing import borrow  # A search of unchanged files loads no reader.

        self.unsettled.difference_update(record.name for record in new)
        with self.store.adding() as additions:
            # Looking through another store would take longer than reading a few small files.
            is_little = not self.was_empty and _is_little(new)
            rest = new if is_little else borrow(new, self.roots, self.store, additions)
            self.read = [record.name for record in rest]
            self._read(rest, additions)

    def _read(self, records: list[DocumentRecord], additions: "Additions") -> None:
        from grepseek.corpus.documents.read_ahead import FileToRead, reading_ahead

        unsettled = self._let_clock_pass(records)
        files = {
            record.name: FileToRead(record.path, record.stamp[0], f"{additions.drafts}/{number}")
            for number, record in enumerate(records)
        }
        bar = (
            None if _is_little(records) else progress_bar("reading", len(files), "file", delay=1, leave=False)
        )
        with (
            reading_ahead(files, self._options_for(records)) as read,
            bar or nullcontext(),
        ):
            for done, record in enumerate(records):
                if self._on_progress is not None:
                    self._on_progress(done, len(records))
                outcome = read(record.name, additions.lines)
                record = record.in_doubt() if outcome.passing or record.name in unsettled else record
                additions.add(outcome.recorded_in(record), files[record.name].draft)
                if bar is not None:
                    bar.update()

    def _options_for(self, records: Sequence[DocumentRecord]) -> "ReadOptions":
        from grepseek.corpus.documents.document import ReadOptions

        return ReadOptions(self.fields, self.encoding, [one.name for one in records if one.is_asked_for])

    def _let_clock_pass(self, records: list[DocumentRecord]) -> set[str]:
        """Wait until a further write would get another timestamp, or else the next run could miss it.

        A watch hears of such a write in any case, so it does not wait for small files, and returns them.
        """
        now, waits = time.time(), {}
        for record in records:
            changed = record.stamp[-1]
            tick = 0.02 if changed % 10**9 else 2.0  # FAT counts in pairs of seconds
            if 0 <= (age := now - changed / 1e9) < tick:
                waits[record.name] = tick - age
        if self.tree.is_watched and _is_little(records):
            self.unsettled.update(waits)
            return set(waits)
        time.sleep(max(waits.values(), default=0))
        return set()


def _is_little(records: Sequence[DocumentRecord]) -> bool:
    from grepseek.corpus.documents.readers.file_types import has_own_lines

    sizes = (record.stamp[0] + 10_000 for record in records)
    return sum(sizes) < _MOST_READ_TWICE and all(has_own_lines(Path(one.path)) for one in records)
