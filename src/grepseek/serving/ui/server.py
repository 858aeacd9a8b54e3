"""Serves the page until it is told to stop."""

import asyncio
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

from aiohttp import web

from grepseek.agent import Agent
from grepseek.base import GrepSeekError, in_background
from grepseek.corpus import read_token
from grepseek.models import Settings
from grepseek.search import Globs, Locations, OpenCorpus
from grepseek.serving.access import PageGuard
from grepseek.serving.listener import DEFAULT_HOST, Listener, bind_port
from grepseek.serving.ui.backend import PageBackend
from grepseek.serving.ui.routes import make_app

AGENT_DEFAULTS = Settings(assist=True, rerank=True, cite=True)
_SECONDS_FOR_A_QUICK_FAILURE = 0.5


def serve_ui(
    corpus: Locations,
    model: str | Callable[[OpenCorpus], Agent] | None = None,
    *,
    encoding: str | None = None,
    exclude: Globs = (),
    include: Globs = (),
    sketch: bool = True,
    rerank: bool = True,
    host: str | None = None,
    port: int = 0,
    token: str | None = None,
    browser: bool = True,
    ready: Callable[[str], object] = print,
) -> None:
    """Serve the page for searching and asking, until SIGTERM or Ctrl-C. Call it from the main thread.

    Args:
        corpus: As for `open_corpus`. Changes to documents are followed.
        model: A name as for `open_model`, or a function that makes an `Agent` for the open corpus.
        encoding: That of the documents that are not UTF-8 and have no byte-order mark.
        exclude, include: As for `open_corpus`.
        sketch: Use the sketch, and build it in the background if it is missing or stale.
        rerank: Have a small cross-encoder reorder the passages once typing pauses.
        host: 127.0.0.1 by default. Any address but loopback needs a token.
        port: Any free one by default.
        token: A lasting secret that opens the page too. `GREPSEEK_TOKEN` by default.
        browser: Open the page, if there is a desktop to open it on.
        ready: Called with the page's address, which holds its secret.

    Example:
        serve_ui("notes", "ollama:qwen3.5")
    """
    if threading.current_thread() is not threading.main_thread():
        raise GrepSeekError("the page's server stops on a signal, so it must run in the main thread")
    token, host = read_token(token), host or DEFAULT_HOST
    defaults = AGENT_DEFAULTS.but(rerank=rerank)
    make_agent = model if callable(model) else partial(Agent, model=model, defaults=defaults)
    options = {"encoding": encoding, "exclude": exclude, "include": include, "sketch": sketch}
    with (
        bind_port(host, port, has_token=token is not None) as listener,
        closing(PageBackend(corpus, make_agent, rerank=rerank, **options)) as backend,
    ):
        asyncio.run(_serve(backend, listener, PageGuard(host, token), browser, ready))


async def _serve(
    backend: PageBackend, listener: Listener, guard: PageGuard, browser: bool, ready: Callable[[str], object]
) -> None:
    loop = asyncio.get_running_loop()
    ended: asyncio.Queue[BaseException | None] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, ended.put_nowait, None)
    opening = asyncio.wrap_future(backend.opening)
    opening.add_done_callback(
        lambda _: ended.put_nowait(opening.exception()) if opening.exception() else None
    )
    await asyncio.wait([opening], timeout=_SECONDS_FOR_A_QUICK_FAILURE)
    runner = web.AppRunner(
        make_app(backend, guard), handler_cancellation=True, access_log=None, shutdown_timeout=0.2
    )
    await runner.setup()
    try:
        if not (opening.done() and opening.exception()):
            await web.SockSite(runner, listener.socket).start()
            url = _openable(listener.url)
            ready(f"{url}/#{guard.secret}")
            if browser and _has_a_desktop():
                in_background(partial(webbrowser.open, f"{url}/#{guard.new_ticket()}"))
        if error := await ended.get():
            raise error
    finally:
        await runner.cleanup()


def _openable(url: str) -> str:
    parts = urlsplit(url)
    return f"http://localhost:{parts.port}" if parts.hostname in ("0.0.0.0", "::") else url


def _has_a_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in the terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
