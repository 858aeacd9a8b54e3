"""How many threads a model's process is given."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from grepseek.base import usable_cores

_MOST_THREADS = 8
"""The threads meet after every operation, and a small model is too little work to share among more."""
_PROCESSORS = Path("/sys/devices/system/cpu")


def host_threads() -> int:
    """One for each physical core, since every thread waits for the slowest."""
    usable = usable_cores()
    # A small virtual machine's two processors are often one core's, and it has nothing else to use.
    return min(max(_physical_cores() or usable, 2), usable, _MOST_THREADS)


def _physical_cores() -> int | None:
    """On a Mac, only the fast ones."""
    if sys.platform == "linux":
        lists = (_PROCESSORS / f"cpu{each}/topology/thread_siblings_list" for each in os.sched_getaffinity(0))
        with suppress(OSError):
            return len({path.read_text() for path in lists})
    else:
        # An Intel Mac may have only the second, and -i passes over a name that is not known.
        command = ["/usr/sbin/sysctl", "-in", "hw.perflevel0.physicalcpu", "hw.physicalcpu"]
        with suppress(OSError, IndexError, ValueError):
            return int(subprocess.run(command, capture_output=True, check=False).stdout.split()[0])
    return None
