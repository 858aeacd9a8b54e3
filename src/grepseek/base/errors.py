"""Errors that are the user's to mend, and how a message names a setting: as an argument, or as a flag."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Spelling = Callable[[str, str | int | bool | None], str]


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


def _as_argument(name: str, value: str | int | bool | None) -> str:
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


_spell: Spelling = _as_argument


def setting(name: str, value: str | int | bool | None = None) -> str:
    """For a message, such as f"add {setting('resume', True)}". `name` is the Python argument's."""
    return _spell(name, value)


@contextmanager
def settings_spelled(spelling: Spelling) -> Iterator[None]:
    """It holds for the whole process, since a message may be made on any thread."""
    global _spell
    before, _spell = _spell, spelling
    try:
        yield
    finally:
        _spell = before
