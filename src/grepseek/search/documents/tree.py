"""The user's files as a tree of documents, in which each stands for its stored text."""

import os
from collections.abc import Sequence
from pathlib import Path

from grepseek import _native
from grepseek.search.documents.store import DocumentStore
from grepseek.search.selection.folder_walk import Root
from grepseek.search.selection.left_out import Why
from grepseek.search.tree.cache import PackCache
from grepseek.search.tree.live import LEAST_ARREARS, LiveTree

_SHARE_IN_ARREARS = 32


class DocumentTree(LiveTree):
    """It purges nothing by itself, since a run may be holding the store."""

    def __init__(self, roots: Sequence[Root], store: DocumentStore, *, use_pack: bool, watch: bool) -> None:
        cache = PackCache(store.index, {root.path: root.name for root in roots})
        self.looked_at = set[str]()
        """Nothing has changed but at and below these names, since its owner last emptied it."""
        self.asked_for = set[str]()
        """The files that are to be read even if they hold credentials."""
        self.generation = 0
        """It changes whenever its files may have, or their pack."""
        self._may_watch, self.uses_pack = watch, use_pack
        super().__init__(roots, use_pack=use_pack, cache=cache, texts=store.texts)

    def current(self, *, watch: bool = False) -> _native.Files:
        with self._lock:
            self._look(watch=self._may_watch)
            return self._tree.files()

    @property
    def layout(self) -> int:
        return self._tree.files().layout()

    def is_far_behind(self, texts: _native.Files) -> bool:
        """Whether these files of it are worth a new pack."""
        if self._sketch is not None and self._sketch.fault():
            return True
        arrears = texts.arrears()
        return arrears >= LEAST_ARREARS and (
            self._sketch is None or arrears > texts.cost() // _SHARE_IN_ARREARS
        )

    def scrub(self) -> None:
        """Take the text of the files that have changed out of the pack."""
        with self._lock:
            self._scrub()

    def reasons(self) -> tuple[dict[str, str], dict[str, str]]:
        """What a user might expect to be searched and cannot be, and what the rules leave out."""
        problems, left_out = dict[str, str](), dict[str, str]()
        for name, code, is_folder in self.latest().left_out():
            why = Why[code]
            if why is Why.Link and self._leads_out(name):
                problems[name] = "it is a link that leads out of the folder"
            else:
                reasons = problems if why in (Why.Special, Why.Unlistable) else left_out
                reasons[f"{name}/" if is_folder else name] = why
        return problems, left_out

    def _leads_out(self, link: str) -> bool:
        """What a link inside the folder leads to is listed under its own name, or is meant not to be."""
        root = next(root for root in self._roots if Path(link).is_relative_to(root.name))
        target = os.path.realpath(root.path / Path(link).relative_to(root.name))
        return not Path(target).is_relative_to(root.path)

    def _note(self, notes: "_native.Notes") -> None:
        self.looked_at.update(notes["looked_at"])
        self.asked_for.update(notes["asked_for"])
        self.generation += 1
        super()._note(notes)

    def _adopt_newest(self) -> None:
        before = self._pack
        super()._adopt_newest()
        self.generation += self._pack != before
