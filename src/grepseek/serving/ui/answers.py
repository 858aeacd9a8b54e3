"""A question as the page follows it: each event while it runs, and then how it came out."""

import secrets
import threading
from collections.abc import Callable, Iterator
from typing import Any

import pyromark
from cachetools import LRUCache

from grepseek.agent import (
    Agent,
    AssistantTurn,
    StopReason,
    Trajectory,
    Turn,
    advice_on,
    citations_in,
    doubts,
    result_step,
    why_no_answer,
)
from grepseek.base import GrepSeekError
from grepseek.models import STARTING_AGAIN
from grepseek.serving.ui.passages import labelled

Event = dict[str, Any]
Node = str | int | list[Any]
"""Text, the number of a cited passage, or a tag and then the nodes within it.
The tag of a numbered list has its first number, as in "ol 3"."""

_QUESTIONS_KEPT = 256
_DEEPEST = 24
_TAGS = {
    **{"Paragraph": "p", "HtmlBlock": "p", "Heading": "h4", "BlockQuote": "blockquote", "CodeBlock": "pre"},
    **{"Item": "li", "Strong": "strong", "Emphasis": "em"},
    **{"Table": "table", "TableHead": "tr", "TableRow": "tr", "TableCell": "td"},
}


class Conversations:
    """Each is known by the key of its last answer, so that tabs do not get in each other's way."""

    def __init__(self) -> None:
        self._kept: LRUCache[str, list[Trajectory]] = LRUCache(_QUESTIONS_KEPT)
        self._lock = threading.Lock()

    def until(self, key: str) -> list[Trajectory]:
        with self._lock:
            if key and key not in self._kept:
                raise GrepSeekError("this conversation is no longer kept. Start a new one")
            return self._kept[key] if key else []

    def ask(
        self, agent: Agent, question: str, after: str, send: Callable[[Event], None], cancel: threading.Event
    ) -> Event:
        def on_text(text: str, is_reasoning: bool) -> None:
            send(
                {
                    "kind": "again" if text is STARTING_AGAIN else "thought" if is_reasoning else "text",
                    "text": text,
                }
            )

        earlier = self.until(after)
        trajectory = agent.ask(
            question,
            history=earlier if agent.follows_up else [],
            on_turn=lambda turn: send(_turn_event(turn)),
            on_text=on_text,
            cancel=cancel,
        )
        if not (said := trajectory.answer or trajectory.doubt):
            return {"kind": "failure", "error": why_no_answer(trajectory)}
        with self._lock:
            self._kept[key := secrets.token_hex(8)] = [*earlier, trajectory]
        citable = {each["number"]: each for one in (*earlier, trajectory) for each in one.passages}
        flagged = {number for fault in trajectory.citation_faults for number in fault["numbers"]}
        sources = trajectory.sources or []
        return {
            "kind": "answer",
            "key": key,
            "answer": nodes_of(said) if agent.settings.cite else [["p", said]],
            "isNotFound": trajectory.stop_reason is StopReason.NOT_FOUND,
            "isWithheld": bool(trajectory.doubt),
            "sources": list(map(labelled, sources)),
            "closest": list(map(labelled, trajectory.closest)),
            "flagged": sorted(flagged),
            "flaggedSources": [labelled(citable[number]) for number in flagged if number in citable],
            "doubts": doubts(trajectory, cited=agent.settings.cite),
            "advice": advice_on(trajectory, agent.settings.model),
            "unread": trajectory.unread.lines(),
            "seconds": trajectory.total_time_s,
        }


def _turn_event(turn: Turn) -> Event:
    if isinstance(turn, AssistantTurn):
        said = turn.parsed
        return {"kind": "turn", "thought": said.reasoning, "command": said.command, "malformed": said.error}
    if turn.objection:
        return {"kind": "objection", "remarks": [f"Sent back to the model: {turn.objection}"]}
    return {"kind": "result", **result_step(turn.command, turn.content)} if turn.command else {"kind": "none"}


def nodes_of(markdown: str) -> list[Node]:
    """Only the tags that shape text. HTML, links and images stay the text that they were written as."""
    source, depth_in_link = markdown.encode(errors="replace"), 0
    open_nodes: list[list[Node]] = [[]]
    options = pyromark.Options.ENABLE_TABLES
    for event, span in pyromark.events_with_range(source.decode(), options=options, merge_text=True):
        nodes, (kind, detail) = open_nodes[-1], _parts(event)
        name, about = _parts(detail) if kind == "Start" else ("", None)
        if depth_in_link:
            depth_in_link += (kind == "Start") - (kind == "End")
        elif name in ("Link", "Image"):
            nodes.extend(_with_citations(source[span["start"] : span["end"]].decode()))
            depth_in_link = 1
        elif kind == "Start":
            tag = ("ul" if about is None else f"ol {about}") if name == "List" else _TAGS.get(name)
            if tag and len(open_nodes) < _DEEPEST:
                inner: list[Node] = [tag]
                nodes.append(inner)
                nodes = inner
            open_nodes.append(nodes)
        elif kind == "End":
            open_nodes.pop()
        elif kind == "Code":
            nodes.append(["code", detail])
        elif isinstance(detail, str):
            nodes.extend([detail] if nodes[:1] == ["pre"] else _with_citations(detail))
        else:
            nodes.append("\n")
    return open_nodes[0]


def _parts(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _with_citations(text: str) -> Iterator[Node]:
    done = 0
    for start, end, numbers in citations_in(text):
        yield text[done:start]
        yield from numbers
        done = end
    yield text[done:]
