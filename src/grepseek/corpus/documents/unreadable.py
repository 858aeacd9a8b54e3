"""The error of a reader. It stands alone, so that a child process that reads one file starts quickly."""


class Unreadable(Exception):
    """The message is why a file gives no text, or, after some blocks, no more text."""
