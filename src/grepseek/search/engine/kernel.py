"""Starts the kernel's searches."""

from collections.abc import Sequence
from contextlib import closing
from typing import Literal

from grepseek import _native
from grepseek._native import (
    are_password_columns as are_password_columns,
    credentials_in as credentials_in,
    credentials_of as credentials_of,
    keys_in as keys_in,
    threads as threads,
)
from grepseek.search.engine.plan import Reader
from grepseek.search.file.mapped_file import Snapshot

Hits = Literal["hits", "numbered hits"]
"""In place of output, the search keeps the places of the lines that pass."""


def start_search(
    snapshot: Snapshot,
    stages: Sequence[_native.Stage],
    reader: Reader | Hits,
    within: int | None = None,
    start: int = 0,
) -> _native.Search:
    """On the whole corpus, or on the lines that start in its first `within` bytes. Cancel it when done.

    With a `start`, it passes over the lines before that byte, or all but the last megabyte or so of them.
    """
    return _native.Search(
        snapshot.mapping, snapshot.sketch, stages, reader, unit=None, within=within, start=start
    )


def count_lines(snapshot: Snapshot) -> int:
    with closing(start_search(snapshot, [_native.Stage.count_lines()], "lenient")) as search:
        while (read := search.read(1))[1] is None:
            pass
    return int(read[0])
