"""Where rebuildable files are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir() -> Path:
    """`GREPSEEK_CACHE`, or else the platform's cache folder. It may not exist yet."""
    return Path(os.environ.get("GREPSEEK_CACHE") or user_cache_path("grepseek"))
