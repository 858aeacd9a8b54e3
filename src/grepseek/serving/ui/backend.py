"""What the page works with: a corpus and an agent, each of which may still be on its way."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from grepseek.agent import Agent
from grepseek.base import GrepSeekError, check_cancelled, in_background
from grepseek.corpus import Build, DocumentCorpus, is_server, open_corpus
from grepseek.models import DEFAULT_MODEL, LocalModel, as_model, is_this_machine
from grepseek.search import Locations, OpenCorpus, Root, as_list, roots_of, unasked

Outcome = TypeVar("Outcome")
_log = logging.getLogger(__name__)
_NAMES_LISTED = 200


class PageBackend:
    def __init__(
        self,
        corpus: Locations,
        make_agent: Callable[[OpenCorpus], Agent],
        *,
        rerank: bool,
        **options: Any,
    ) -> None:
        """The `options` are those of `open_corpus`."""
        self.rerank = rerank
        self.encoding: str | None = options.get("encoding")
        self._locations, self._make_agent = as_list(corpus), make_agent
        self._name = ", ".join(
            each if is_server(each) else Path(each).expanduser().resolve().name for each in self._locations
        )
        self._progress = {"done": 0, "total": 0}
        self._documents: DocumentCorpus | None = None
        self._lock = threading.Lock()
        self._searchable = in_background(partial(self._open, options))
        self.opening = in_background(self._finish_opening)
        self._loading = in_background(self._load)

    def corpus(self, cancel: threading.Event) -> OpenCorpus:
        return _result(self._searchable, cancel)

    def agent(self, cancel: threading.Event) -> Agent:
        """One that could not be made is tried again, since its server may have been started since."""
        with self._lock:
            if self._loading.done() and self._loading.exception():
                self._loading = in_background(self._load)
        return _result(self._loading, cancel)[0]

    def roots(self) -> list[Root]:
        return roots_of(self._locations) if self._documents else []

    def status(self) -> dict[str, Any]:
        """It never waits."""
        is_reading = self._documents.is_reading if self._documents else not self.opening.done()
        build = self._build()
        model: dict[str, Any] | None = None
        if self._loading.done():
            model = (
                {"error": str(error)} if (error := self._loading.exception()) else self._loading.result()[1]
            )
        return {
            "corpus": self._name,
            "reading": self._progress if is_reading else None,
            "files": build
            and {"read": build.files, "problems": len(build.problems) + len(unasked(build.left_out))},
            "model": model,
            "rerank": self.rerank,
        }

    def files(self, cancel: threading.Event, containing: str) -> dict[str, Any]:
        """Those that were read and those that were not, if their names have some text."""
        wanted = containing.casefold()
        read = self.corpus(cancel).files()
        corpus, build = self.corpus(cancel).describe(), self._build()
        problems = [*(build.problems if build else corpus.unread), *unasked(corpus.left_out)]
        partly = {name for name, _ in problems}.intersection(read)
        lists = {
            "read": [[name, ""] for name in read if name not in partly],
            "partly": [[name, cause] for name, cause in problems if name in partly],
            "unread": [[name, cause] for name, cause in problems if name not in partly],
        }
        chosen = {kind: [row for row in rows if wanted in row[0].casefold()] for kind, rows in lists.items()}
        return {kind: {"count": len(rows), "first": rows[:_NAMES_LISTED]} for kind, rows in chosen.items()}

    def close(self) -> None:
        if self._searchable.done() and not self._searchable.exception():
            self._searchable.result().close()

    def _build(self) -> Build | None:
        return self._documents.build if self._documents and self.opening.done() else None

    def _open(self, options: dict[str, Any]) -> OpenCorpus:
        def note(done: int, total: int) -> None:
            self._progress = {"done": done, "total": total}

        corpus = open_corpus(
            self._locations, build_sketch=True, watch=True, wait=False, on_progress=note, **options
        )
        if not corpus.holds_texts() and corpus.describe().raw:
            corpus.close()
            raise GrepSeekError("the page shows passages, and that server has raw files")
        self._documents = corpus if isinstance(corpus, DocumentCorpus) else None
        return corpus

    def _finish_opening(self) -> OpenCorpus:
        corpus = self._searchable.result()
        if self._documents is not None:
            self._documents.finish_reading()
        return corpus

    def _load(self) -> tuple[Agent, dict[str, Any]]:
        corpus = self.opening.result()
        try:
            agent = self._make_agent(corpus)
        except GrepSeekError as error:
            _log.warning("%s", error)
            raise
        leaves, route = _where_text_goes(agent, self._locations[0])
        name, follows_up = agent.settings.model or "Your own model", agent.follows_up
        about = {"name": name, "leaves": leaves, "route": route, "followsUp": follows_up}
        return agent, about | {"isTiny": name == DEFAULT_MODEL}


def _result(future: Future[Outcome], cancel: threading.Event) -> Outcome:
    while not wait([future], 0.05).done:
        check_cancelled(cancel)
    return future.result()


def _where_text_goes(agent: Agent, location: str) -> tuple[bool, str]:
    """Whether it may leave this machine, and a sentence that says where to."""
    model = as_model(agent.model).describe()
    hosts = [urlsplit(server).hostname or "" for server in model.servers]
    away = [host for host in hosts if not is_this_machine(host)]
    # Ollama passes requests for such a model on to its makers' servers.
    if hosts and model.name.endswith((":cloud", "-cloud")):
        away.append("Ollama's cloud")
    said = (
        [f"Questions, and the passages that the model reads, are sent to {', '.join(away)}."] if away else []
    )
    if (
        location.startswith("http")
        and is_server(location)
        and not is_this_machine(host := urlsplit(location).hostname)
    ):
        said.append(f"What you type is sent to the search server at {host}.")
    if not (hosts or isinstance(agent.model, LocalModel)):
        said.append("GrepSeek cannot tell where this model sends text.")
    if said:
        return True, " ".join(said)
    if hosts:
        return False, f"Text goes only to the server at {urlsplit(model.servers[0]).netloc}, on this machine."
    return False, "No text leaves this machine."
