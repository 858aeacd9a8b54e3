"""How a message names a setting: as an argument of the Python API, or as the command line spells it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Spelling = Callable[[str, str | int | bool | None], str]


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
