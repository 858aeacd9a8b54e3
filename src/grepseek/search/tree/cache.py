"""Where a folder's pack is kept: the copy of its text files that the kernel searches.

A pack is three files with one stem: its text, the text's sketch, and the list of the folder's files. The
list is written last, under another name until it is whole, so a build that is killed leaves no pack.
"""

import io
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path

from grepseek import _native
from grepseek.base import RECORD, Busy, GrepSeekError, delete, entry_folder, make_entry, mark_used
from grepseek.search.file.sketch_file import check_room, sole_draft
from grepseek.search.selection.folder_walk import Root, choices_of

Report = Callable[[float], object]
"""Is told what share of a build is done, and cancels it by raising."""

_LIST, _SKETCH = ".files", ".sketch"
_JUDGED = "judged1"
"""The stamps of the files that hold no credentials, so that a folder with no pack is not read twice."""
_LEAST_FREE = 256 << 20


class PackCache:
    def __init__(self, folder: Path, sources: Mapping[Path, str], choices: str = "") -> None:
        self.folder, self._sources, self._choices = folder, sources, choices

    @classmethod
    def of(cls, roots: Sequence[Root]) -> "PackCache":
        """Each choice of files has a pack of its own, so what one search drops from it is gone for all."""
        sources = {root.path: root.name for root in roots}
        return cls(entry_folder("trees", *map(astuple, roots)), sources, choices_of(roots))

    def newest(self) -> Path | None:
        """The path of its text."""
        try:
            stems = [name.removesuffix(_LIST) for name in os.listdir(self.folder) if name.endswith(_LIST)]  # noqa: PTH208
        except OSError:
            return None
        return self.folder / max(stems) if stems else None

    @contextmanager
    def building(self, report: Report) -> Iterator[Callable[[_native.Files], None]]:
        """Gives the function that packs files, once no other process is building here."""
        make_entry(self.folder, self._sources, choices=self._choices)
        with sole_draft(self.folder / "list", 0o600, lambda: report(0)) as (draft, descriptor):

            def pack(files: _native.Files) -> None:
                self._tidy(draft)
                try:
                    text = self._write(files, descriptor, report)
                    earlier = list(self.folder.glob(f"*{_LIST}"))
                    draft.replace(text.with_suffix(_LIST))
                    for path in earlier:
                        path.unlink()
                finally:
                    self._tidy(draft)

            yield pack

    def judged(self) -> bytes:
        try:
            judged = (self.folder / _JUDGED).read_bytes()
        except OSError:
            return b""
        mark_used(self.folder)
        return judged

    def keep_judged(self, judged: bytes) -> None:
        with suppress(Busy, OSError):  # It only saves time.
            make_entry(self.folder, self._sources, choices=self._choices)
            with self._locked() as (draft, descriptor):
                os.write(descriptor, judged)
                draft.replace(self.folder / _JUDGED)

    def scrub(self, text: Path, stale: _native.Scrub) -> None:
        """Overwrite some files in the pack with this text. Raises `Busy` if a build is under way."""
        with self._locked() as (draft, _):
            if self.newest() != text:
                return
            # A process that has this pack open lets go of it at its next command, as it is not the newest.
            listing = text.with_suffix(_LIST).rename(text.with_suffix(".scrubbing"))
            try:
                renamed = text.rename(self._new_stem())
                sketch = text.with_suffix(_SKETCH).rename(renamed.with_suffix(_SKETCH))
                with (
                    renamed.open("r+b") as packed,
                    sketch.open("r+b") as sketched,
                    listing.open("r+b") as listed,
                ):
                    stale.run(packed.fileno(), sketched.fileno(), listed.fileno())
                listing.rename(renamed.with_suffix(_LIST))
            finally:
                self._tidy(draft)

    def scrub_what_has_changed(self, within: Sequence[Path], seen: _native.Files | None = None) -> None:
        """For a tree that is not open. A pack that is unsound is deleted, since it cannot be judged."""
        self.remove_leftovers()
        if (text := self.newest()) is None:
            return
        roots = [Root(path, name) for path, name in self._sources.items()]
        try:
            with _opened(text) as (listing, mapping, sketch):
                stale = _native.changed_in_pack(listing, mapping, sketch, roots, within, seen)
        except OSError:
            with self._locked():
                if self.newest() == text:
                    delete(self.folder)
            return
        if stale is not None:
            self.scrub(text, stale)

    def remove_leftovers(self) -> None:
        """A build that was killed leaves a copy of text, which no list accounts for."""
        with suppress(Busy, FileNotFoundError):
            if any(self._leftovers()):
                with self._locked() as (draft, _):
                    self._tidy(draft)

    @contextmanager
    def _locked(self) -> Iterator[tuple[Path, int]]:
        def give_up() -> None:
            raise Busy(f"another grepseek is writing to {self.folder}")

        with sole_draft(self.folder / "list", 0o600, give_up) as draft:
            yield draft

    def _new_stem(self) -> Path:
        return self.folder / f"{time.time_ns():020}"

    def _write(self, files: _native.Files, listing: int, report: Report) -> Path:
        text, count = self._new_stem(), max(1, files.count())

        def report_copying(done: int) -> None:
            # Which files are text is known only once they are read.
            if shutil.disk_usage(self.folder).free < _LEAST_FREE:
                raise GrepSeekError(f"{self.folder} has too little room for a copy of the folder's text")
            report(done / count / 2)

        with _private(text) as packed, _private(text.with_suffix(_SKETCH)) as sketch:
            files.write_pack(packed.fileno(), listing, report_copying)
            check_room(text, size := max(1, text.stat().st_size))
            mapping = _native.Mapping(packed.fileno())
            _native.build_sketch(
                mapping, None, sketch.fileno(), lambda done: report(0.5 + done / size / 2), geometry=None
            )
            # The sketch and the list have checksums, and the text has none.
            os.fsync(packed.fileno())
        return text

    def _tidy(self, draft: Path) -> None:
        for path in self._leftovers():
            if path != draft:
                path.unlink()

    def _leftovers(self) -> list[Path]:
        """All that is not part of a whole pack."""
        paths = [path for path in self.folder.iterdir() if path.name not in (RECORD, _JUDGED)]
        whole = {path.stem for path in paths if path.suffix == _LIST}
        return [path for path in paths if path.stem not in whole]


def _private(path: Path) -> io.FileIO:
    return io.FileIO(os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "r+")


def adopt(tree: _native.Tree, text: Path) -> _native.Sketch:
    """Has the tree search the pack with this text. Raises OSError if any part of it is unsound."""
    with _opened(text) as (listing, mapping, sketch):
        tree.adopt(listing, mapping, sketch)
    return sketch


@contextmanager
def _opened(text: Path) -> Iterator[tuple[int, _native.Mapping, _native.Sketch]]:
    with (
        text.open("rb") as packed,
        text.with_suffix(_SKETCH).open("rb") as sketched,
        text.with_suffix(_LIST).open("rb") as listing,
    ):
        mapping = _native.Mapping(packed.fileno())
        yield listing.fileno(), mapping, _native.Sketch(sketched.fileno(), mapping)
