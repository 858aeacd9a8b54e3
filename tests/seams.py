"""Makes the kernel cut its work finely, so that a small corpus has the seams of a large one."""

from contextlib import contextmanager
from unittest.mock import patch

from grepseek import _native

# Blocks of 4 bytes and segments of 4 KiB put seams in every line of a small corpus.
TINY_GEOMETRY = (4, 512, 2)


def sketch_geometry(geometry):
    """Within the block, sketches are built with these bytes a block, rows, and lanes a segment."""
    return _overriding("build_sketch", geometry=geometry)


def word_index():
    """Within the block, sketches have the index of words that those of large corpora have."""
    return _overriding("build_sketch", words=True)


def scan_unit(size):
    """Within the block, each unit of a scan has this many bytes."""
    return _overriding("Search", unit=size)


def files_in_a_unit(count):
    """Within the block, each unit of a folder's search has this many files."""
    return _overriding("search_files", unit=count)


@contextmanager
def _overriding(name, **fixed):
    real, calls = getattr(_native, name), []

    def call(*arguments, **named):
        calls.append(name)
        return real(*arguments, **named | fixed)

    with patch.object(_native, name, call):
        yield
    assert calls, f"the engine never called _native.{name}, so the test had no seams"
