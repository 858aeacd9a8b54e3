"""The program that runs one GGUF file in llama.cpp, for a `HostProcess`.

It is a process of its own because llama.cpp's server takes over SIGINT and SIGTERM, does not survive
a fork, and dies outright on a processor that lacks its instructions.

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
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any


def _load_chat_model(options: Any, *, address: str, device: str | None, context: int) -> Any:
    """It is asked over HTTP at `address`, a Unix socket."""
    import xllamacpp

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
    return xllamacpp.Server(options)


def _load_reranker(options: Any, *, tokenizer: str) -> Callable[[str, list[str], int], list[float]]:
    import xllamacpp

    from grepseek.runtime.reranker.pairs import MOST_TOKENS, PairEncoder

    pairs = PairEncoder(tokenizer)
    options.embedding = True
    options.n_ctx = options.n_batch = options.n_ubatch = MOST_TOKENS
    options.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    options.n_gpu_layers = options.cache_ram_mib = options.verbosity = 0
    # It must listen somewhere, though it is only ever called from here.
    options.hostnames = ["unused.sock"]
    options.n_threads_http = 1
    server = xllamacpp.Server(options)
    # Now nothing can connect to the server, and no way of ending leaves the folder behind.
    shutil.rmtree(Path.cwd(), ignore_errors=True)

    def score(question: str, passages: list[str], tokens: int) -> list[float]:
        ids = pairs.encode(question, passages, tokens)
        reply = server.handle_embeddings({"input": ids, "embd_normalize": -1})
        if "data" not in reply:
            raise RuntimeError(f"llama.cpp answered {reply}")
        return [row["embedding"][0] for row in sorted(reply["data"], key=lambda row: row["index"])]

    score("ready", ["ready"], 8)  # A processor that cannot run the model shows here.
    return score


def _load(role: str, weights: str, threads: int, **details: Any) -> Any:
    import xllamacpp

    options = xllamacpp.CommonParams()
    options.model.path = weights
    options.ui = options.warmup = options.fit_params = False
    options.offline = True
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = threads
    # On a CPU, turns gain little from being written together. Pairs are slower in a batch, where
    # attention is computed across all of them and then masked.
    options.n_parallel = 1
    model = _load_chat_model(options, **details) if role == "chat" else _load_reranker(options, **details)
    # The server's own handlers would stop it and leave this process, which then never answers.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    return model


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
        model = _load(role, **json.loads(arguments))
        parent.sendall(b'"ready"\n')
        while True:
            request = json.loads(requests.get())
            parent.sendall(json.dumps(model(*request)).encode() + b"\n")
    except ImportError as error:
        print(f"ImportError: {error}", file=sys.stderr, flush=True)
    except Exception as error:  # Neither library raises anything narrower.
        print(str(error) or type(error).__name__, file=sys.stderr, flush=True)
    finally:
        _exit(1, folder)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
