"""Starts the kernel's searches. Code outside `search` reaches the kernel only through here."""

from collections.abc import Sequence
from dataclasses import replace

from grepseek import _native
from grepseek._native import HandOver as HandOver
from grepseek._native import Search as Search
from grepseek._native import threads as threads
from grepseek.search.mapped_file import Snapshot
from grepseek.search.plan import Reader


def start_search(
    snapshot: Snapshot, stages: Sequence[_native.Stage], reader: Reader, within: int | None = None
) -> Search:
    """On the whole corpus, or on the lines that start in its first `within` bytes. Cancel it when done."""
    return _native.Search(snapshot.mapping, snapshot.sketch, stages, reader, unit=None, within=within)


def count_plain_lines(snapshot: Snapshot) -> int | None:
    """None if the corpus holds something that the real programs would not take for plain text."""
    search = start_search(replace(snapshot, sketch=None), [_native.Stage.count_lines()], "buffered")
    try:
        while (read := search.read(1))[1] is None:
            pass
    except HandOver:
        return None
    finally:
        search.cancel()
    return int(read[0])
