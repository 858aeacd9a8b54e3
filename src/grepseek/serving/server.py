"""Runs the search server until it is told to stop."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Callable
from typing import cast

from aiohttp import web

from grepseek.base import GrepSeekError, allow_many_connections
from grepseek.corpus import Client, open_corpus, read_token
from grepseek.search import Globs, Locations
from grepseek.serving.listener import Listener, bind
from grepseek.serving.search.routes import make_app
from grepseek.serving.search.service import SearchService, Servable

log = logging.getLogger(__name__)

DEFAULT_WORKERS, DEFAULT_MAX_PENDING, DEFAULT_CACHE_MB = 32, 2048, 256
DRAIN_SECONDS = 25
"""Within the 30 seconds that Kubernetes and Slurm allow between SIGTERM and SIGKILL."""
_BACKLOG = 4096


def serve(
    corpus: Locations,
    *,
    raw: bool = False,
    encoding: str | None = None,
    exclude: Globs = (),
    include: Globs = (),
    sketch: bool = True,
    host: str | None = None,
    port: int | None = None,
    socket: str | os.PathLike[str] | None = None,
    token: str | None = None,
    workers: int = DEFAULT_WORKERS,
    max_pending: int = DEFAULT_MAX_PENDING,
    cache_mb: int = DEFAULT_CACHE_MB,
    ready: Callable[[str], object] | None = None,
) -> None:
    """Keep a corpus warm for many clients, until SIGTERM or Ctrl-C. Call it from the main thread.

    The first signal lets the searches that were admitted finish. A second one stops them.

    Args:
        corpus: Documents, a file or shards, as for `open_corpus`. Changes to documents are followed.
        raw: Run commands on a folder's own files.
        encoding: That of the documents that are not UTF-8 and have no byte-order mark.
        exclude, include: As for `open_corpus`.
        sketch: Use the sketch, and build it in the background if it is missing or stale.
        host: 127.0.0.1 by default. Any address but loopback needs a token.
        port: 8700 by default. 0 takes any free one.
        socket: The path of a Unix socket, in place of a host and a port.
        token: What clients must send. `GREPSEEK_TOKEN` by default.
        workers: How many searches run at once. While slow ones hold them all, quick ones run beside them.
        max_pending: How many may be running or waiting before requests are refused.
        cache_mb: Memory for the results of repeated commands. 0 keeps none.
        ready: Called with the address for `connect`, once the server answers.

    Example:
        serve("corpus.jsonl", port=8700, ready=print)
    """
    if threading.current_thread() is not threading.main_thread():
        raise GrepSeekError("the search server stops on a signal, so it must run in the main thread")
    token = read_token(token)
    with (
        bind(host, port, socket, has_token=token is not None) as listener,
        open_corpus(
            corpus,
            raw=raw,
            sketch=sketch,
            build_sketch=True,
            encoding=encoding,
            exclude=exclude,
            include=include,
            watch=True,
        ) as opened,
    ):
        if isinstance(opened, Client):
            raise GrepSeekError(f"{opened.url} is already a server; serve a file, a folder or shards")
        service = SearchService(
            cast("Servable", opened), workers=workers, max_pending=max_pending, cache_bytes=cache_mb << 20
        )
        log.info("serving %r; give clients this address as their corpus:", opened)
        allow_many_connections()
        asyncio.run(_serve(service, listener, token, ready))


async def _serve(
    service: SearchService, listener: Listener, token: str | None, ready: Callable[[str], object] | None
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    runner = web.AppRunner(
        make_app(service, token),
        handler_cancellation=True,
        access_log=None,
        auto_decompress=False,
        shutdown_timeout=DRAIN_SECONDS + 1,
    )
    await runner.setup()
    await web.SockSite(runner, listener.socket, backlog=_BACKLOG).start()
    if ready is not None:
        ready(listener.url)
    await stop.wait()
    stop.clear()
    log.info("finishing the searches in progress; signal again to stop them")
    transports = [one.transport for one in runner.server.connections] if runner.server else []
    drained, told_again = asyncio.create_task(runner.cleanup()), asyncio.create_task(stop.wait())
    await asyncio.wait([drained, told_again], timeout=DRAIN_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    # Hanging up cancels what is left, and tells its clients to try again.
    for transport in filter(None, transports):
        transport.abort()
    await drained
    # While the signals are still ours: a third must not end us before the workers have killed their programs.
    service.close()
