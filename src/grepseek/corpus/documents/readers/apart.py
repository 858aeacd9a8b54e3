"""Runs a reader in a process of its own, so that a crash or a hang in its library costs only that file."""

import os
import resource
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from grepseek.corpus.documents.readers.allowance import Allowance, PastLimit, allowance_for
from grepseek.corpus.documents.unreadable import Unreadable

MOST_SECONDS = 300
MOST_MEMORY_MB = 2000


def run_apart(
    module: str, path: Path, printed: IO[bytes], *more: str, stdin: str = "", seconds: int | None = None
) -> None:
    """`module` is below this package. It gets the path and `more`, and may exit with a cause."""
    from grepseek.base import janitor  # The child imports this module too, and has no use for it.

    seconds = seconds or MOST_SECONDS
    # -P: a module in the current folder, which may be the user's documents, must not be imported.
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", str(path), *more]
    try:
        child = subprocess.run(
            command,
            input=stdin.encode(errors="replace"),
            stdout=printed,
            stderr=subprocess.PIPE,
            timeout=seconds,
            process_group=janitor().group,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable(f"reading it took more than the limit of {seconds} seconds") from None
    if child.returncode == -signal.SIGPROF:
        raise Allowance(path.stat().st_size).out_of_time()
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        crashed = f"it crashed its reader, or needs more than the limit of {MOST_MEMORY_MB} MB of memory"
        raise Unreadable(said if child.returncode > 0 and said and "MemoryError" not in said else crashed)


@contextmanager
def within_limits(path: Path) -> Iterator[None]:
    """For a child whose work is in proportion to its file. It exits afterwards."""
    limit_memory()
    with allowance_for(path.stat().st_size) as allowance:
        # The signal ends this process even in the middle of a call to a library.
        signal.setitimer(signal.ITIMER_PROF, allowance.seconds)
        try:
            yield
        except PastLimit as cause:
            sys.exit(str(cause))
    # Tidying up would take a tenth of the time of a small file.
    sys.stdout.flush()
    os._exit(0)


def limit_memory() -> None:
    """For the child to call."""
    with suppress(ValueError):  # a lower limit is already set
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_MB * 10**6,) * 2)
