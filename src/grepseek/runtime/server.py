"""The program that runs llama.cpp's server on a socket in a private folder, until its stdin closes.

It is a process of its own because that server takes over SIGINT and SIGTERM, does not survive a fork,
and dies outright on a processor that lacks its instructions.
"""

import json
import os
import resource
import shutil
import sys
import threading
from typing import Any

SOCKET = "model.sock"
READY = b"ready\n"


def _start(weights: str, threads: int, device: str | None, context: int) -> Any:
    import xllamacpp

    options = xllamacpp.CommonParams()
    options.model.path = weights
    options.hostnames = [SOCKET]
    options.ui = options.warmup = options.fit_params = False
    options.offline = True
    options.verbosity = 1
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = threads
    if device == "cpu":
        options.n_gpu_layers = 0
    elif device and all(each["name"] in ("CPU", "BLAS") for each in xllamacpp.get_device_info()):
        sys.exit(f"cannot use the device {device!r}: this build of xllamacpp has no GPU")
    # The server lowers this to what the model was trained for, but only after taking the memory.
    options.n_ctx = context
    # On a CPU, turns gain little from being written together. Other conversations wait in the cache.
    options.n_parallel, options.cache_ram_mib = 1, 1024
    return xllamacpp.Server(options)


def _end_with_the_parent(folder: str) -> None:
    sys.stdin.buffer.read()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # without waiting for the server's threads


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    watcher = threading.Thread(target=_end_with_the_parent, args=[os.getcwd()], daemon=True)  # noqa: PTH109
    watcher.start()
    try:
        server = _start(**json.loads(sys.argv[1]))
    except (RuntimeError, SystemExit) as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os.write(1, READY)
    os.dup2(2, 1)
    watcher.join()
