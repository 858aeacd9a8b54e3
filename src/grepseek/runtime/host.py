"""The program that runs a chat model in llama.cpp or encoders in CTranslate2, for a `HostProcess`.

It is a process of its own because neither library's threads survive a fork. llama.cpp's server also takes
over SIGINT and SIGTERM, and dies outright on a processor that lacks its instructions.

Its stdin is a socket. It writes a line there once the model is loaded, answers each line of JSON with
one, and ends when the socket closes. After a failure it says why on stderr, and exits.
"""

import json
import os
import resource
import shutil
import signal
import socket
import sys
import threading
from pathlib import Path
from queue import SimpleQueue
from typing import Any


def _load_chat_model(*, weights: str, threads: int, address: str, device: str | None, context: int) -> Any:
    """It is asked over HTTP at `address`, a Unix socket."""
    import xllamacpp

    options = xllamacpp.CommonParams()
    options.model.path = weights
    options.ui = options.warmup = options.fit_params = False
    options.offline = True
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = threads
    # On a CPU, turns gain little from being written together.
    options.n_parallel = 1
    options.hostnames = [address]
    options.verbosity = 1
    if device == "cpu":
        options.n_gpu_layers = 0
    elif device and all(each["name"] in ("CPU", "BLAS") for each in xllamacpp.get_device_info()):
        raise RuntimeError(f"cannot use the device {device!r}: this build of xllamacpp has no GPU")
    # The server lowers this to what the model was trained for, but only after taking the memory.
    options.n_ctx = context
    # Other conversations wait in the cache for their turns.
    options.cache_ram_mib = 1024
    server = xllamacpp.Server(options)
    # The server's own handlers would stop it and leave this process, which then never answers.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    return server


def _load_encoders(role: str, **details: Any) -> Any:
    # CTranslate2 would spend seconds loading these for its converters, wherever they are installed.
    sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
    from grepseek.runtime.encoders.scorer import PairScorer, TokenScorer

    scorer = (TokenScorer if role == "reader" else PairScorer)(**details)
    # It has no use for its folder, and so no way of ending leaves that behind.
    shutil.rmtree(Path.cwd(), ignore_errors=True)
    return scorer


def _listen(parent: socket.socket, requests: SimpleQueue[bytes], folder: str) -> None:
    """It has a thread of its own, so that the parent's end is noticed while a large model loads."""
    try:
        for line in parent.makefile("rb"):
            requests.put(line)
    finally:
        _exit(0, folder)


def _exit(status: int, folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(status)  # A normal exit would wait for the server's threads.


def _serve(role: str, folder: str, arguments: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    parent, requests = socket.socket(fileno=0), SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=[parent, requests, folder], daemon=True).start()
    try:
        # The server is given its socket by a relative path, since such a path may have only 104 bytes.
        os.chdir(folder)
        details = json.loads(arguments)
        model = _load_chat_model(**details) if role == "chat" else _load_encoders(role, **details)
        parent.sendall(b'"ready"\n')
        while True:
            request = json.loads(requests.get())
            parent.sendall(json.dumps(model(*request)).encode() + b"\n")
    except ImportError as error:
        print(f"ImportError: {error}", file=sys.stderr, flush=True)
    except Exception as error:  # The libraries raise nothing narrower.
        print(str(error) or type(error).__name__, file=sys.stderr, flush=True)
    finally:
        _exit(1, folder)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
