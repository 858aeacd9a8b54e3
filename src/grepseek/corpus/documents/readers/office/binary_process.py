"""Reads a binary Office file in a process of its own, so that a crash or a hang costs only that file."""

import json
import pickle
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from grepseek.corpus.documents.document import Block, Document, Unreadable
from grepseek.corpus.documents.readers.allowance import PastLimit
from grepseek.corpus.documents.readers.apart import run_apart, within_limits

_BLOCKS_AT_ONCE = 1000


def read_apart(reader: str, document: Document) -> Iterator[Block]:
    """`reader` is a function in this package, as module:name."""
    with tempfile.TemporaryFile() as printed:
        run_apart("office.binary_process", document.path, printed, reader, json.dumps(document.fields))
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
    with within_limits(path := Path(sys.argv[1])):
        _print_blocks(sys.argv[2], Document(path, json.loads(sys.argv[3]), None, False))
