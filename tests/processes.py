from contextlib import suppress

import psutil


def children_named(pid, name):
    """A child may end while it is being looked at."""
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] * (name in child.name())
    return found
