"""Tells whether the code on disk is still the code that this process runs."""

import os
import sys
import time

_BEFORE_THIS_RAN = 100_000_000
"""In nanoseconds. Python had loaded a few of our modules by then."""


class LoadedCode:
    def __init__(self) -> None:
        self._began = time.time_ns() - _BEFORE_THIS_RAN
        self._modules = 0
        # Installing or removing any package changes one of these folders.
        self._paths = {path for path in sys.path if os.path.isdir(path)}  # noqa: PTH112

    def has_changed(self) -> bool:
        if len(sys.modules) != self._modules:
            self._modules = len(modules := sys.modules.copy())
            ours = (module for name, module in modules.items() if name.partition(".")[0] == "grepseek")
            self._paths.update(module.__file__ for module in ours if module.__file__)
        try:
            return any(os.stat(path).st_ctime_ns >= self._began for path in self._paths)  # noqa: PTH116
        except OSError:
            return True
