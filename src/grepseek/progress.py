"""Progress bars, on stderr."""

import sys
from typing import Any, NoReturn

from tqdm import tqdm


def progress_bar(description: str, total: int | None, unit: str, **options: Any) -> "tqdm[NoReturn]":
    """A bar that redraws rarely when stderr is a log file. The unit "B" shows as kB, MB and GB."""
    options.setdefault("mininterval", 0.1 if sys.stderr.isatty() else 10)
    return tqdm(desc=description, total=total, unit=unit, unit_scale=unit == "B", **options)
