"""One shard's range of the corpus, and its copy on the node that searches it."""

import os
import shutil
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from grepseek.base import GrepSeekError, entry_folder, make_entry, mark_used, naming, stamp_of
from grepseek.search.file.sketch_file import sole_draft

_PIECE = 8 << 20


@dataclass(frozen=True, slots=True)
class Part:
    corpus: Path
    version: str
    """Tells this state of the corpus from any other, and is the same on every node."""
    start: int
    end: int

    @property
    def name(self) -> str:
        return f"{entry_folder('shards', self.corpus).name}/{self.version}/{self.start}-{self.end}"


def cut_at_line_ends(corpus: Path, count: int) -> list[Part]:
    """Parts of about one size, in order. With very few lines, some are empty."""
    with corpus.open("rb") as file:
        status = os.fstat(file.fileno())
        seams = [0]
        for number in range(1, count):
            file.seek(max(seams[-1], status.st_size * number // count))
            while (piece := file.readline(_PIECE)) and not piece.endswith(b"\n"):
                pass
            seams.append(file.tell())
    return [Part(corpus, _version(status), *ends) for ends in pairwise([*seams, status.st_size])]


def local_copy(part: Part) -> Path:
    """In this node's cache, where a restart finds it. Copies of the corpus's earlier states are removed."""
    entry = entry_folder("shards", part.corpus)
    copy = entry.parent / part.name
    if _is_whole(copy, part):
        mark_used(entry)
        return copy
    with part.corpus.open("rb") as source:
        _check_version(source.fileno(), part)
        make_entry(entry, {part.corpus: ""}, stamp_of(source.fileno()))
        copy.parent.mkdir(mode=0o700, exist_ok=True)
        for folder in entry.iterdir():
            if folder != copy.parent and folder.is_dir():
                shutil.rmtree(folder, ignore_errors=True)
        with sole_draft(copy, 0o600, lambda: None) as (draft, descriptor):
            if not _is_whole(copy, part):
                source.seek(part.start)
                with naming(copy), open(descriptor, "wb", closefd=False) as out:
                    for start in range(part.start, part.end, _PIECE):
                        out.write(source.read(min(_PIECE, part.end - start)))
                os.fsync(descriptor)
                _check_version(source.fileno(), part)
                draft.replace(copy)
    return copy


def _is_whole(copy: Path, part: Part) -> bool:
    return copy.is_file() and copy.stat().st_size == part.end - part.start


def _check_version(descriptor: int, part: Part) -> None:
    if _version(os.fstat(descriptor)) != part.version:
        raise GrepSeekError(f"{part.corpus} is not the file that was split; every node must see the same one")


def _version(status: os.stat_result) -> str:
    """Device and inode numbers are left out, since they differ between mounts of one file system."""
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
