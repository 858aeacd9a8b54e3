"""The page's files, and the requests that it makes."""

import asyncio
import json
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from importlib.resources import files
from typing import Any, TypeVar

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from grepseek.agent import as_markdown, with_steps
from grepseek.base import GrepSeekError, in_background
from grepseek.search import LONGEST_QUESTION
from grepseek.serving.access import PageGuard, Rejected
from grepseek.serving.ui import passages
from grepseek.serving.ui.answers import Conversations, Event
from grepseek.serving.ui.backend import PageBackend

Outcome = TypeVar("Outcome")
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_SCRIPTS = ("requests.js", "evidence.js", "results.js", "conversation.js", "page.js")


class _Asked(BaseModel, extra="forbid"):
    """Each request has those that it needs."""

    words: str = Field("", max_length=LONGEST_QUESTION)
    rerank: bool = False
    after: str = ""
    """The key of a conversation's last answer."""
    file: str = Field("", max_length=4096)
    id: str = ""
    text: str = ""
    page: int = Field(1, ge=1, le=1 << 30)
    shift: int = 0


def make_app(backend: PageBackend, guard: PageGuard) -> web.Application:
    conversations = Conversations()

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            guard.check_site(request.headers)
            if request.method == "POST":
                guard.check_secret(request.headers, takes_ticket=request.path == "/enter")
            return await handler(request)
        except Rejected as rejected:
            return web.json_response({"error": str(rejected)}, status=rejected.status)
        except (GrepSeekError, OSError) as error:
            return web.json_response({"error": str(error)}, status=HTTPStatus.BAD_REQUEST)

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    def picture(asked: _Asked, cancel: threading.Event) -> web.Response:
        corpus = backend.corpus(cancel)
        drawn = passages.page_picture(
            corpus, backend.roots(), asked.file, asked.page, asked.id, asked.text, backend.encoding
        )
        about = {"Page-Count": str(drawn.pages), "Mark-Top": str(drawn.top_of_mark)}
        return web.Response(body=drawn.png, content_type="image/png", headers=about)

    works: dict[str, Callable[[_Asked, threading.Event], Any]] = {
        "enter": lambda asked, cancel: {"secret": guard.secret},
        "status": lambda asked, cancel: backend.status(),
        "files": lambda asked, cancel: backend.files(cancel, asked.words),
        "find": lambda asked, cancel: passages.results_for(
            backend.corpus(cancel), asked.words, asked.rerank and backend.rerank, cancel
        ),
        "typing": lambda asked, cancel: passages.results_while_typing(
            backend.corpus(cancel), asked.words, cancel
        ),
        "evidence": lambda asked, cancel: passages.evidence(
            backend.corpus(cancel), asked.file, asked.id, asked.text, asked.shift
        ),
        "picture": picture,
        "markdown": lambda asked, cancel: {"markdown": as_markdown(conversations.until(asked.after))},
    }
    app = web.Application(middlewares=[guarded])
    app.on_response_prepare.append(add_headers)
    app.add_routes([web.post(f"/{name}", _answering(work)) for name, work in works.items()])
    app.add_routes([web.post("/ask", _asking(backend, conversations))])
    for path, kind, text in (
        ("/", "text/html", (files(__package__) / "page.html").read_text(encoding="utf-8")),
        ("/page.css", "text/css", with_steps(__package__, "page.css")),
        ("/page.js", "text/javascript", with_steps(__package__, *_SCRIPTS)),
    ):
        app.router.add_get(path, _sending(text, kind))
    return app


def _sending(text: str, kind: str) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        return web.Response(text=text, content_type=kind)

    return handle


def _answering(work: Callable[[_Asked, threading.Event], Any]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        outcome = await _until_hung_up(partial(work, await _read(request)))
        return outcome if isinstance(outcome, web.Response) else web.json_response(outcome)

    return handle


def _asking(backend: PageBackend, conversations: Conversations) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        """Answers with a line of JSON for each event."""
        asked, events = await _read(request), asyncio.Queue[Event | None]()
        if not asked.words.strip():
            raise GrepSeekError("the question is empty")
        loop = asyncio.get_running_loop()

        def send(event: Event | None) -> None:
            loop.call_soon_threadsafe(events.put_nowait, event)

        def ask(cancel: threading.Event) -> None:
            try:
                send(conversations.ask(backend.agent(cancel), asked.words.strip(), asked.after, send, cancel))
            except GrepSeekError as error:
                send({"kind": "failure", "error": str(error)})
            finally:
                send(None)

        response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
        await response.prepare(request)
        asking = asyncio.create_task(_until_hung_up(ask))
        try:
            while event := await events.get():
                await response.write(json.dumps(event).encode() + b"\n")
            await asking
        finally:
            asking.cancel()
        return response

    return handle


async def _read(request: web.Request) -> _Asked:
    try:
        return _Asked.model_validate_json(await request.read())
    except ValidationError as error:
        first = error.errors()[0]
        raise GrepSeekError(f"{' '.join(map(str, first['loc'])) or 'the request'}: {first['msg']}") from None


async def _until_hung_up(work: Callable[[threading.Event], Outcome]) -> Outcome:
    """Runs it on a thread, and sets its event if the page stops waiting."""
    cancel = threading.Event()
    try:
        return await asyncio.wrap_future(in_background(partial(work, cancel)))
    finally:
        cancel.set()
