"""The paper's method, as a baseline: the real pipeline on one shard of the corpus for each core."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from grepseek.cache import cache_dir
from grepseek.progress import progress_bar
from grepseek.search.bench.oracle import run_oracle
from grepseek.search.filters import read_filter, read_head
from grepseek.search.plan import make_plan, read_command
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
    calls = read_command(command)
    if make_plan(calls).taken < len(calls):
        return False
    filters = calls[:-1] if len(calls) > 1 and calls[-1].program == "head" else calls
    read = [read_filter(call) for call in filters if call.program in ("rg", "grep")]
    return len(read) == len(filters) and not any(one.count or one.number or one.limit for one in read)


def run_sharded(command: str, folders: list[Path]) -> bytes:
    with ThreadPoolExecutor(len(folders)) as pool:
        stdout = b"".join(
            result.stdout for result in pool.map(lambda folder: run_oracle(command, folder), folders)
        )
    last = read_command(command)[-1]
    if last.program == "head":
        return b"".join(line + b"\n" for line in stdout.split(b"\n")[:-1][: read_head(last)])
    return stdout
