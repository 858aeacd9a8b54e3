"""Errors that are the user's to mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class GrepSeekError(Exception):
    """A failure whose message names the cause. The command line shows it without a traceback."""


class ModelError(GrepSeekError):
    """The model gave no turn."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional part, so that a missing package says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise GrepSeekError(
            f"{purpose} needs the '{extra}' extra ({error.name} is not installed). "
            f"In a clone of grepseek, run: pip install '.[{extra}]'"
        ) from error
