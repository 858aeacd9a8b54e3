"""Reads a binary Office file in a process of its own, so that a crash or a hang costs only that file."""

import json
import pickle
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from grepseek.base import janitor
from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.allowance import Allowance, PastLimit, allowance_for

MOST_SECONDS = 300
MOST_MEMORY_MB = 2000
_BLOCKS_AT_ONCE = 1000


def read_apart(reader: str, document: Document) -> Iterator[Block]:
    """`reader` is a function in this package, as module:name."""
    # -P: a module in the current folder, which may be the user's documents, must not be imported.
    command = [sys.executable, "-P", "-m", __name__, reader, str(document.path), json.dumps(document.fields)]
    with tempfile.TemporaryFile() as printed:
        try:
            child = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.DEVNULL,
                timeout=MOST_SECONDS,
                process_group=janitor().group,
            )
        except subprocess.TimeoutExpired:
            raise Unreadable(f"reading it took more than the limit of {MOST_SECONDS} seconds") from None
        if child.returncode == -signal.SIGPROF:
            raise Allowance(document.path.stat().st_size).out_of_time()
        if child.returncode:
            raise Unreadable(
                f"it crashed its reader, or needs more than the limit of {MOST_MEMORY_MB} MB of memory"
            )
        printed.seek(0)
        while printed.peek(1):
            blocks, document.title, document.problem, error = pickle.load(printed)
            yield from blocks
            if error is not None:
                raise error


def _print_blocks(reader: str, document: Document) -> None:
    blocks: list[Block] = []

    def send(error: Exception | None = None) -> None:
        pickle.dump((blocks, document.title, document.problem, error), sys.stdout.buffer)
        blocks.clear()

    try:
        for block in resolve_name(f"{__package__}.{reader}")(document):
            blocks.append(block)
            if len(blocks) == _BLOCKS_AT_ONCE:
                send()
    except (Unreadable, PastLimit, ImportError, PermissionError) as error:
        send(error)
    except MemoryError:
        raise
    except Exception as error:
        send(Unreadable(f"it is broken ({str(error)[:200] or type(error).__name__})"))
    else:
        send()


if __name__ == "__main__":
    with suppress(ValueError):  # a lower limit is already set
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_MB * 10**6,) * 2)
    with allowance_for(Path(sys.argv[2]).stat().st_size) as allowance:
        # The signal ends this process even in the middle of a call to a library.
        signal.setitimer(signal.ITIMER_PROF, allowance.seconds)
        _print_blocks(sys.argv[1], Document(Path(sys.argv[2]), json.loads(sys.argv[3]), None, False))
