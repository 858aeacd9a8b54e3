"""Prints text from a model, a server or a file, made safe for a terminal."""

import sys

from grepseek.base import printable


def write(text: str) -> None:
    """To stdout, at once, whatever its encoding."""
    encoding = sys.stdout.encoding
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
