"""The Rust kernel. Private: `grepseek.search` is its only user."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, TypedDict, final

from grepseek.search.filters import LineFilter
from grepseek.search.sandbox import Launch

class HandOver(Exception):
    """The kernel cannot promise the real programs' bytes. The message says why."""

@final
class Mapping:
    def __init__(self, descriptor: int) -> None: ...
    def resident_share(self) -> float: ...
    def read_all(self) -> None:
        """Read every byte on all cores and do nothing with them."""

@final
class Sketch:
    def __init__(self, descriptor: int, mapping: Mapping) -> None:
        """Raises OSError, whose text completes "the sketch ...", if its head is not sound."""
    def is_fresh(self) -> bool: ...
    def is_sound(self) -> bool: ...
    def fault(self) -> str | None: ...

@final
class Stage:
    @staticmethod
    def filter(options: LineFilter) -> Stage: ...
    @staticmethod
    def spelling(forms: Sequence[str], word: bool) -> Stage: ...
    @staticmethod
    def head(count: int) -> Stage: ...
    @staticmethod
    def count_lines() -> Stage: ...

@final
class Search:
    """Starts at once on the kernel's threads. It must be cancelled when done with."""

    def __init__(
        self,
        mapping: Mapping,
        sketch: Sketch | None,
        stages: Sequence[Stage],
        reader: Literal["mapped", "buffered", "lenient"],
        unit: int | None,
        within: int | None = None,
    ) -> None: ...
    def uses_sketch(self) -> bool: ...
    def consumed(self) -> int:
        """The offset just past the last line that the pipeline has taken."""
    def read(self, seconds: float) -> tuple[bytes, int | None]:
        """Wait for output. The exit code comes with the last of it. Raises HandOver."""
    def cancel(self) -> None: ...

def build_sketch(
    mapping: Mapping,
    earlier: Sketch | None,
    descriptor: int,
    report: Callable[[int], object],
    geometry: tuple[int, int, int] | None,
) -> int:
    """Return the bytes of corpus indexed anew. `report` gets the bytes done, and cancels by raising."""

def fold_spelling(text: bytes) -> str: ...
def spawn(launch: Launch, stdin: int, stdout: int, stderr: int) -> tuple[int, bool]:
    """Return the process id, and whether Landlock confines it."""

def threads() -> int: ...

class _Walk(TypedDict):
    files: list[str]
    folders: list[str]
    excluded: list[str]
    special: list[str]
    failed: list[tuple[str, int]]
    outer_rules: list[str]

def walk(root: Path, skipped: Path) -> _Walk: ...
