"""How many cores this process may use."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path


def usable_cores() -> int:
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    # A container sees all of its host's cores, and has a quota of time on them, or "max".
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores
