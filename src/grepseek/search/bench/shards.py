"""The paper's method, as a baseline: the real pipeline on one shard of the corpus for each core."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from grepseek.base import cache_dir, progress_bar
from grepseek.search.bench.oracle import run_oracle
from grepseek.search.command.sequence import read_command, read_steps
from grepseek.search.engine.filters import LineFilter
from grepseek.search.engine.plan import make_plan
from grepseek.search.engine.stages import LineRange
from grepseek.search.result import CORPUS_NAME

_PIECE = 8 << 20


@contextmanager
def shard_folders(corpus: Path, count: int) -> Iterator[list[Path]]:
    """A second copy of the corpus, cut at line ends, in the cache folder."""
    size = corpus.stat().st_size
    cache_dir().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="shards-", dir=cache_dir()) as root:
        folders = [Path(root, str(index)) for index in range(count)]
        with corpus.open("rb") as source, progress_bar("writing shards", size, "B") as bar:
            for number, folder in enumerate(folders, 1):
                folder.mkdir()
                with (folder / CORPUS_NAME).open("wb") as shard:
                    while (left := size * number // count - source.tell()) > 0:
                        bar.update(shard.write(source.read(min(left, _PIECE) - 1) + source.readline()))
        yield folders


def can_shard(command: str) -> bool:
    """Whether it is filters that treat each line alone, and perhaps a last `head`."""
    first, *others = read_steps(command)
    plan = make_plan(first.calls)
    if others or plan.taken < len(plan.calls):
        return False
    filters = plan.stages[:-1] if _head_of(command) is not None else plan.stages
    return bool(filters) and all(
        isinstance(one, LineFilter)
        and one.output in ("lines", "matches")
        and not (one.number or one.limit or one.context or one.heading)
        for one in filters
    )


def run_sharded(command: str, folders: list[Path]) -> bytes:
    with ThreadPoolExecutor(len(folders)) as pool:
        stdout = b"".join(
            result.stdout for result in pool.map(lambda folder: run_oracle(command, folder), folders)
        )
    if (keep := _head_of(command)) is not None:
        return b"".join(line + b"\n" for line in stdout.split(b"\n")[:-1][:keep])
    return stdout


def _head_of(command: str) -> int | None:
    last = make_plan(read_command(command)).stages[-1]
    return last.last if isinstance(last, LineRange) and last.first == 1 else None
