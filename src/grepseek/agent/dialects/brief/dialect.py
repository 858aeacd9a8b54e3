"""How a small trained model is shown results, and when its answer is withheld."""

from collections.abc import Sequence
from dataclasses import replace

from grepseek.agent.dialects.brief.support import is_supported, not_in, telling_words, without_verdict
from grepseek.agent.dialects.paper import PaperDialect
from grepseek.agent.tool_message import ToolMessage
from grepseek.agent.trajectory import Trajectory
from grepseek.corpus import read_find
from grepseek.models import Ruler, Settings
from grepseek.search import Result
from grepseek.text import Passage


class BriefDialect(PaperDialect):
    """Tool messages list the question's words that no output has had.

    With the setting `checks_support`, an answer is withheld if the passages have too little of the question.
    """

    def __init__(
        self, question: str, settings: Settings, ruler: Ruler, history: Sequence[Trajectory]
    ) -> None:
        super().__init__(question, settings, ruler, history)
        self._unseen = telling_words(question)
        self._has_used_find = False
        self._lines_read: list[str] = []

    @staticmethod
    def streams_answer(settings: Settings) -> bool:
        return not settings.checks_support

    def tool_message(self, command: str, result: Result) -> ToolMessage:
        message = super().tool_message(command, result)
        lines = filter(None, message.stdout.split("\n"))
        self._lines_read += lines if message.assisted else (Passage.parse(each).readable() for each in lines)
        self._unseen = not_in(message.stdout, self._unseen)
        # A model that writes no `find` was trained without the field, and must not meet it now.
        self._has_used_find |= read_find(command) is not None
        if self.settings.brief and self._has_used_find:
            return replace(message, unseen=" ".join(self._unseen))
        return message

    def withholds(self, answer: str) -> bool:
        return self.settings.checks_support and not is_supported(self.question, answer, self._lines_read)

    def sought(self, answer: str) -> str:
        return without_verdict(answer)
