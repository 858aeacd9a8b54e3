"""Progress bars, on stderr, and sizes as a person reads them."""

import sys
from typing import Any, NoReturn

from tqdm import tqdm


def progress_bar(description: str, total: int | None, unit: str, **options: Any) -> "tqdm[NoReturn]":
    """A bar that redraws rarely when stderr is a log file. The unit "B" shows as kB, MB and GB."""
    options.setdefault("mininterval", 0.1 if sys.stderr.isatty() else 10)
    return tqdm(desc=description, total=total, unit=unit, unit_scale=unit == "B", **options)


def readable_size(size: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} bytes"
