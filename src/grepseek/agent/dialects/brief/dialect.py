"""How a small trained model opens, is shown results and ends a quotation."""

import re
from collections.abc import Sequence
from dataclasses import replace

from grepseek.agent.dialects.brief.unseen import not_in, telling_words
from grepseek.agent.dialects.paper import PaperDialect
from grepseek.agent.tool_message import ToolMessage
from grepseek.agent.trajectory import Trajectory
from grepseek.corpus import read_find
from grepseek.models import Ruler, Settings, find_command, render_call
from grepseek.search import Result

_OPENING_PASSAGES = 2
_LONGEST_OPENING = 600
"""Characters. More would leave a small model no room to read."""
_VERDICT = re.compile(r"(?<=\S) So (yes|no)\.$")


class BriefDialect(PaperDialect):
    """Tool messages list the question's words that no output has had."""

    def __init__(
        self, question: str, settings: Settings, ruler: Ruler, history: Sequence[Trajectory]
    ) -> None:
        super().__init__(question, settings, ruler, history)
        self._unseen = telling_words(question)
        self._has_used_find = False

    def opening_turn(self) -> str | None:
        if not self.settings.opens_with_find:
            return None
        words = " ".join(self.question[:_LONGEST_OPENING].split()).rstrip("?")
        return render_call("Search.", find_command(words, top=_OPENING_PASSAGES))

    def tool_message(self, command: str, result: Result) -> ToolMessage:
        message = super().tool_message(command, result)
        self._unseen = not_in(message.stdout, self._unseen)
        # A model that writes no `find` was trained without the field, and must not meet it now.
        self._has_used_find |= read_find(command) is not None
        if self.settings.brief and self._has_used_find:
            return replace(message, unseen=" ".join(self._unseen))
        return message

    def sought(self, answer: str) -> str:
        return without_verdict(answer)


def without_verdict(answer: str) -> str:
    """An answer may quote a sentence, and end with "So yes." or "So no."."""
    return _VERDICT.sub("", answer)


def verdict_in(answer: str) -> bool | None:
    """Whether it says yes, if it says either."""
    said = found[1] if (found := _VERDICT.search(answer)) else answer.lower().rstrip(".")
    return {"yes": True, "no": False}.get(said)
