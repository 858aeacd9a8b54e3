"""Gives a benchmark a cache and a resident process of its own, and leaves none running."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import grepseek


@contextmanager
def own_resident(cache: Path) -> Iterator[None]:
    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:
        os.environ |= {"XDG_RUNTIME_DIR": sockets, "GREPSEEK_CACHE": str(cache), "GREPSEEK_KEEP_WARM": "3600"}
        try:
            yield
        finally:
            for each in grepseek.residents():
                each.stop()
