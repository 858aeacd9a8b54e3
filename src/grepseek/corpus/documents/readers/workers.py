"""How many readers may run at once, each in a process of its own."""

from grepseek.search import threads

_MOST_WORKERS = 8


def workers() -> int:
    return min(threads(), _MOST_WORKERS)
