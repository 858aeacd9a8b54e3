"""What a person is shown: progress bars on stderr, readable sizes, and text that is safe to print."""

import re
import sys
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from tqdm import tqdm

# Control characters but tab and newline, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def progress_bar(description: str, total: int | None, unit: str, **options: Any) -> "tqdm[NoReturn]":
    """A bar that redraws rarely when stderr is a log file. The unit "B" shows as kB, MB and GB."""
    from tqdm import tqdm  # It takes 20 ms to load, and most searches show no bar.

    options.setdefault("mininterval", 0.1 if sys.stderr.isatty() else 10)
    return tqdm(desc=description, total=total, unit=unit, unit_scale=unit == "B", **options)


def readable_size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} bytes"


def printable(text: str) -> str:
    """Text from a model, a server or a file, with whatever could drive a terminal written as an escape."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
