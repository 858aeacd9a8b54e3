"""Showing an episode in a terminal as it happens."""

import json
import re

from rich.console import Console
from rich.text import Text

from grepseek.agent.trajectory import AssistantTurn, ToolTurn, Turn
from grepseek.search.passage import Passage

_LINES_SHOWN = 5
_LINE_WIDTH = 300
# Control characters but tab and newline, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with whatever could drive a terminal written out as an escape."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def _notice(payload: dict[str, str], turn: ToolTurn) -> str:
    """A brief payload spares the model what assisted search changed, but a person is always told."""
    told = payload.get("notice", "")
    changed = turn.result.notice if turn.result else ""
    return told if changed in told else f"{changed} {told}".strip()


class Transcript:
    """Writes each thought, command and result to stderr."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, soft_wrap=True)

    def show(self, turn: Turn) -> None:
        if isinstance(turn, AssistantTurn):
            self._show_assistant(turn)
        elif turn.command:
            self._show_result(turn)

    def line(self, text: str, style: str = "") -> None:
        # A `Text` is never read as markup.
        self._console.print(Text(printable(text), style))

    def _show_assistant(self, turn: AssistantTurn) -> None:
        if turn.parsed.reasoning:
            self.line(turn.parsed.reasoning, "italic")
        if turn.parsed.command is not None:
            self.line(f"$ {turn.parsed.command}", "bold cyan")
        if turn.parsed.error is not None:
            self.line(f"  malformed turn: {turn.parsed.error}", "yellow")

    def _show_result(self, turn: ToolTurn) -> None:
        payload = json.loads(turn.content)
        lines = [line for line in payload["stdout"].split("\n") if line.strip()]
        for line in lines[:_LINES_SHOWN]:
            text = Passage.parse(line).readable()
            self.line(f"  {text[:_LINE_WIDTH]}{'...' if len(text) > _LINE_WIDTH else ''}", "dim")
        for remark in (payload.get("stderr", "").strip(), _notice(payload, turn)):
            if remark:
                self.line(f"  {remark}", "yellow")
        summary = {0: "no output", 1: "1 line"}.get(len(lines), f"{len(lines)} lines")
        if len(lines) > _LINES_SHOWN:
            summary += f", {_LINES_SHOWN} shown"
        route = f", {turn.route}" if turn.route else ""
        self.line(f"  ({summary}; {turn.elapsed_s * 1000:.0f} ms{route})", "dim")
