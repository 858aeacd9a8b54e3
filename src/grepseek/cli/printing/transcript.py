"""Showing an episode in a terminal as it happens."""

import json
import sys

from rich.console import Console
from rich.text import Text

from grepseek.agent import AssistantTurn, ToolTurn, Turn
from grepseek.base import printable
from grepseek.cli.printing import write
from grepseek.text import Passage, excerpt

_LINES_SHOWN = 5
_LINE_WIDTH = 300


def _notice(payload: dict[str, str], turn: ToolTurn) -> str:
    """A brief payload spares the model what assisted search changed, but a person is always told."""
    told = payload.get("notice", "")
    changed = turn.result.notice if turn.result else ""
    return told if changed in told else f"{changed} {told}".strip()


class Transcript:
    """Writes each thought, command and result to stderr."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, soft_wrap=True)
        self._announced: str | None = None

    def show(self, turn: Turn) -> None:
        if isinstance(turn, AssistantTurn):
            self._show_reasoning(turn)
            self._show_action(turn)
        elif turn.command:
            self._show_result(turn)
        elif turn.objection:
            self._announced = None
            self.line(f"  sent back to the model: {turn.objection}", "yellow")

    def line(self, text: str, style: str = "") -> None:
        # A `Text` is never read as markup.
        self._console.print(Text(printable(text), style))

    def _show_reasoning(self, turn: AssistantTurn) -> None:
        if turn.parsed.reasoning:
            self.line(turn.parsed.reasoning, "italic")

    def _show_action(self, turn: AssistantTurn) -> None:
        self._announced = turn.parsed.command
        if turn.parsed.command is not None:
            self.line(f"$ {turn.parsed.command}", "bold cyan")
        if turn.parsed.error is not None:
            self.line(f"  malformed turn: {turn.parsed.error}", "yellow")

    def _show_result(self, turn: ToolTurn) -> None:
        # Of a turn's several calls, only the first was shown before it ran.
        if self._announced is None:
            self.line(f"$ {turn.command}", "bold cyan")
        self._announced = None
        payload = json.loads(turn.content)
        # A brief payload lacks it, and a turn that was read from a file has no result.
        if absence := turn.result.absence if turn.result else payload.get("absence"):
            self.line(f"  {absence}", "yellow")
        lines = [line for line in payload["stdout"].split("\n") if line.strip()]
        for line in lines[:_LINES_SHOWN]:
            self.line(f"  {excerpt(Passage.parse(line).readable(), 0, _LINE_WIDTH)}", "dim")
        for remark in (payload.get("stderr", "").strip(), _notice(payload, turn)):
            if remark:
                self.line(f"  {remark}", "yellow")
        summary = {0: "no output", 1: "1 line"}.get(len(lines), f"{len(lines)} lines")
        if len(lines) > _LINES_SHOWN:
            summary += f", {_LINES_SHOWN} shown"
        route = f", {turn.route}" if turn.route else ""
        self.line(f"  ({summary}; {turn.elapsed_s * 1000:.0f} ms{route})", "dim")


class LiveTranscript(Transcript):
    """Also shows text as the model writes it: reasoning on stderr, and the answer on stdout."""

    def __init__(self) -> None:
        super().__init__()
        self._is_reasoning: bool | None = None
        """None at the start of a line."""
        self._has_streamed = False
        self._said = self._space = ""
        self._answer_shown: str | None = None
        self.shows_answers = True

    def show(self, turn: Turn) -> None:
        if isinstance(turn, ToolTurn) and turn.objection and self._answer_shown is not None:
            # It goes where the answer went, which may be a file.
            write("(That answer is withdrawn.)\n\n")
            self._answer_shown = None
        super().show(turn)

    def show_answer(self, answer: str) -> None:
        """The one that stands, which is not what was shown if it has since been given citations."""
        if self._answer_shown != answer:
            if self._answer_shown is not None:
                write("\nAs it was checked:\n")
            write(f"{answer}\n")
        self._answer_shown = None

    def show_text(self, text: str, is_reasoning: bool) -> None:
        if is_reasoning != self._is_reasoning:
            if not (text := text.lstrip()):
                return
            self._end_line()
        self._is_reasoning, self._has_streamed = is_reasoning, True
        # Space is held back until words follow it, since a turn often ends with blank lines.
        text = self._space + text
        words, self._space = text.rstrip(), text[len(text.rstrip()) :]
        if is_reasoning:
            self._console.print(Text(printable(words), "italic"), end="")
        else:
            self._said += words
            write(words)

    def end_turn(self) -> None:
        self._end_line()
        self._has_streamed, self._said = False, ""

    def _show_reasoning(self, turn: AssistantTurn) -> None:
        has_streamed, said = self._has_streamed, self._said
        self.end_turn()
        if not has_streamed:
            super()._show_reasoning(turn)
        self._answer_shown = turn.parsed.answer if self.shows_answers else None
        if self.shows_answers and turn.parsed.answer and not said.endswith(turn.parsed.answer):
            write(f"{turn.parsed.answer}\n")

    def _end_line(self) -> None:
        if self._is_reasoning is not None:
            print(file=sys.stderr if self._is_reasoning else sys.stdout, flush=True)
        self._is_reasoning, self._space = None, ""
