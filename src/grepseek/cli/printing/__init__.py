"""Printing text from a model, a server or a file, made safe for a terminal."""

import sys

from grepseek.base import printable


def encodable(text: str, encoding: str) -> str:
    """A terminal that cannot show a character must not end the output there."""
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def write(text: str) -> None:
    """To stdout, at once, whatever its encoding."""
    print(encodable(text, sys.stdout.encoding), end="", flush=True)
