"""Where a folder's pack is kept: the copy of its text files that the kernel searches.

A pack is three files with one stem: its text, the text's sketch, and the list of the folder's files. The
list is written last, under another name until it is whole, so a build that is killed leaves no pack.
"""

import hashlib
import io
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from grepseek import _native
from grepseek.cache import cache_dir
from grepseek.errors import GrepSeekError
from grepseek.search.folder_walk import Root
from grepseek.search.sketch_file import check_room, sole_draft

Report = Callable[[float], object]
"""Is told what share of a build is done, and cancels it by raising."""

_LIST, _SKETCH = ".files", ".sketch"
_LEAST_FREE = 256 << 20


class PackCache:
    def __init__(self, roots: Sequence[Root]) -> None:
        key = b"\0".join(os.fsencode(root.path) for root in roots)
        self.folder = cache_dir().absolute() / "trees" / hashlib.sha256(key).hexdigest()[:32]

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
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        self.folder.mkdir(0o700, exist_ok=True)
        self.folder.chmod(0o700)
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

    def _write(self, files: _native.Files, listing: int, report: Report) -> Path:
        text, count = self.folder / f"{time.time_ns():020}", max(1, files.count())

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
        """Removes all that is not part of a whole pack."""
        whole = {path.stem for path in self.folder.glob(f"*{_LIST}")}
        for path in self.folder.iterdir():
            if path != draft and path.stem not in whole:
                path.unlink()


def _private(path: Path) -> io.FileIO:
    return io.FileIO(os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "r+")


def adopt(tree: _native.Tree, text: Path) -> _native.Sketch:
    """Has the tree search the pack with this text. Raises OSError if any part of it is unsound."""
    with (
        text.open("rb") as packed,
        text.with_suffix(_SKETCH).open("rb") as sketched,
        text.with_suffix(_LIST).open("rb") as listing,
    ):
        mapping = _native.Mapping(packed.fileno())
        sketch = _native.Sketch(sketched.fileno(), mapping)
        tree.adopt(listing.fileno(), mapping, sketch)
    return sketch
