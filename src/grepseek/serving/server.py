"""Runs the search server until it is told to stop."""

import asyncio
import logging
import resource
import signal
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web

from grepseek.serving.listener import Listener
from grepseek.serving.routes import make_app
from grepseek.serving.service import SearchService

log = logging.getLogger(__name__)

DRAIN_SECONDS = 25
"""Within the 30 seconds that Kubernetes and Slurm allow between SIGTERM and SIGKILL."""
_BACKLOG = 4096
_OPEN_FILES = 65536


def serve(service: SearchService, listener: Listener, token: str | None, ready: Callable[[], object]) -> None:
    """SIGTERM or Ctrl-C lets the searches that were admitted finish. A second one stops them."""
    _allow_many_connections()
    asyncio.run(_serve(service, listener, token, ready))


async def _serve(
    service: SearchService, listener: Listener, token: str | None, ready: Callable[[], object]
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
    ready()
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


def _allow_many_connections() -> None:
    """The usual limit of 1,024 open files is fewer than the clients of one training run."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if 0 <= soft < wanted:
        with suppress(ValueError):  # macOS has a lower ceiling than it reports
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
