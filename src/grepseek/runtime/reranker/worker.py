"""The program that runs the model. It answers each line of JSON on stdin, a socket, with one.

It is a process of its own because llama.cpp's server takes over SIGINT and SIGTERM, does not survive
a fork, and dies outright on a processor that lacks its instructions.
"""

import json
import os
import resource
import shutil
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from grepseek.runtime.reranker.pairs import MOST_TOKENS, PairEncoder

Scorer = Callable[[str, list[str], int], list[float]]


def _start_server(weights: str, threads: int) -> Any:
    import xllamacpp

    options = xllamacpp.CommonParams()
    options.model.path = weights
    options.embedding = True
    # One pair at a time is the fastest: in a batch, attention is computed across the pairs, then masked.
    options.n_parallel = 1
    options.n_ctx = options.n_batch = options.n_ubatch = MOST_TOKENS
    options.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = threads
    options.n_gpu_layers = options.cache_ram_mib = options.verbosity = 0
    options.warmup = options.fit_params = False
    # It must listen somewhere. The path is relative because a socket's may have only 104 bytes.
    options.hostnames = ["unused.sock"]
    options.n_threads_http = 1
    return xllamacpp.Server(options)


def _load(weights: str, tokenizer: str, folder: str, threads: str) -> Scorer:
    try:
        os.chdir(folder)
        pairs = PairEncoder(tokenizer)
        server = _start_server(weights, int(threads))
    except ImportError as error:
        raise RuntimeError(f"xllamacpp does not load ({error})") from error
    except Exception as error:  # Neither library raises anything narrower.
        raise RuntimeError(f"its files do not load; delete {Path(weights).parent} to renew them") from error
    finally:
        # Now nothing can connect to the server, and no way of ending leaves the folder behind.
        shutil.rmtree(folder, ignore_errors=True)
    # The server's own handlers would stop it and leave this process, which then never answers.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)

    def score(question: str, passages: list[str], tokens: int) -> list[float]:
        ids = pairs.encode(question, passages, tokens)
        reply = server.handle_embeddings({"input": ids, "embd_normalize": -1})
        if "data" not in reply:
            raise RuntimeError(f"llama.cpp answered {reply}")
        return [row["embedding"][0] for row in sorted(reply["data"], key=lambda row: row["index"])]

    return score


def _serve(parent: socket.socket) -> None:
    def reply(**message: Any) -> None:
        parent.sendall(json.dumps(message).encode() + b"\n")

    try:
        score = _load(*sys.argv[1:])
        for line in parent.makefile("rb"):
            reply(scores=score(*json.loads(line)))
    except Exception as error:
        reply(error=str(error) or type(error).__name__)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        _serve(socket.socket(fileno=0))
    finally:
        os._exit(0)  # without waiting for the server's threads
